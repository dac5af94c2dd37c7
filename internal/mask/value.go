package mask

import "github.com/zclconf/go-cty/cty"

// Texts returns what to hide of a sensitive value: its strings, and its numbers
// of eight or more characters. Keys, booleans and small numbers stand in too
// many places to be hidden by value.
func Texts(v cty.Value) []string {
	var texts []string
	v, _ = v.UnmarkDeep()
	for _, part := range cty.DeepValues(v) {
		switch {
		case !part.IsKnown() || part.IsNull():
		case part.Type() == cty.String && part.AsString() != "":
			texts = append(texts, part.AsString())
		case part.Type() == cty.Number:
			if text := part.AsBigFloat().Text('f', -1); len(text) >= minAnywhere {
				texts = append(texts, text)
			}
		}
	}
	return texts
}
