package ctyjson

import (
	"math/bits"

	"github.com/zclconf/go-cty/cty"
)

const (
	fractionWeight  = 512 // cty compares two fractions by printing both
	collisionWeight = 8
)

// set refuses elements, of the given weight in all, that cty would take too long over.
// It compares all that hash alike, as numbers do that share their first ten digits,
// and it sorts a set anew each time that it looks into it.
func (d *Decoder) set(elements []cty.Value, weight int64) (cty.Value, error) {
	rounds := int64(bits.Len(uint(len(elements) - 1)))
	d.weight += 2 * rounds * weight // an outer set sorts this one for each comparison
	err := d.spend(rounds * weight)
	if err == nil && len(elements) > 2 {
		err = d.spend(collisionWeight * mostCollisions(elements) * weight)
	}
	if err != nil {
		return cty.NilVal, tooLarge("a set has too many elements of a kind that is slow to compare; use a list")
	}
	return newSet(elements), nil
}

func mostCollisions(elements []cty.Value) (most int64) {
	alike := make(map[int]int64, len(elements))
	for _, v := range elements {
		hash := v.Hash()
		most = max(most, alike[hash])
		alike[hash]++
	}
	return most
}

// newSet spares the copy of every element that cty.SetVal makes to look for marks.
func newSet(elements []cty.Value) cty.Value {
	set := cty.NewValueSet(elements[0].Type())
	for _, v := range elements {
		set.Add(v)
	}
	return cty.SetValFromValueSet(set)
}
