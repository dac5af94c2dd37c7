// Package outputs holds the outputs of an OpenTofu module as cty values.
//
// They are read from a state or from `tofu output -json`, and written as JSON,
// text, shell assignments or Go values. A value arrives as it left: with its
// exact type, all 512 bits of a number, its typed nulls and its sensitivity.
//
// No input makes this package panic. An error names the output and the path
// within it, but never a value or a map key, nor an attribute of a sensitive output.
//
// # Limits
//
// A state may be of any size, because its resources are skipped, not kept. The
// outputs of one document are refused with [ErrTooLarge] if they have
//
//   - more than 64 MiB of strings, keys and numbers, or 2,000,000 JSON values, types included;
//   - a value nested more than 256 levels deep, or sets nested more than 6 deep;
//   - a number outside 1e-1000 to 1e1000, zero apart, or of more than 4,096 characters;
//   - sets that cty would take many seconds to sort, such as one of 10,000 fractions
//     or of 3,000 numbers that share their first ten digits (a list has no such limit);
//   - collections whose lengths, times the sizes of their element types, add up to more than 2^26.
//
// Below these limits, time and memory follow the size of the outputs, but for the sorting of sets.
package outputs

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Output is one output of a root module.
type Output struct {
	// Value must be wholly known and unmarked to be written as JSON. The zero Value stands for null.
	Value cty.Value
	// Sensitive covers the whole of Value.
	Sensitive bool
	// Deprecated is what the module says to use instead, if it has deprecated the output.
	Deprecated string
}

// Set holds outputs by name. OpenTofu leaves an output that is null out of its state.
type Set map[string]Output

// Names returns the names of the outputs, sorted.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }
