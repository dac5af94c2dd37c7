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
//   - a set with more than 256 elements that differ only after a number's tenth digit;
//   - collections whose lengths, times the sizes of their element types, add up to more than 2^26.
//
// Below these limits, time and memory follow the size of the outputs.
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
}

// Set holds outputs by name. OpenTofu leaves an output that is null out of its state.
type Set map[string]Output

// Names returns the names of the outputs, sorted.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }
