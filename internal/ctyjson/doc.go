// Package ctyjson reads and writes cty values as JSON and as text, exactly.
//
// Numbers keep their 512 bits. No function panics, and no error quotes a value
// or a key, either of which may be a secret. Input that would cost more than
// linear time or memory is refused with [ErrTooLarge].
package ctyjson

const (
	// MaxDepth is how deep collections, objects and tuples may nest in a value.
	MaxDepth = 256

	// MaxExponent bounds numbers to between 1e-1000 and 1e1000, and zero.
	// A number is printed in full, which for 1e999999999 would take minutes.
	MaxExponent = 1000
)
