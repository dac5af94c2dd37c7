// Package claims turns the claims of an ID token into the texts that rules match.
package claims

import (
	"encoding/json"
	"slices"
)

// Texts returns each top-level claim as a list. A number or a bool becomes text, and an object or
// an empty text is left out.
func Texts(raw map[string]json.RawMessage) map[string][]string {
	texts := map[string][]string{}
	for name, value := range raw {
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil {
			items = []json.RawMessage{value}
		}
		for _, item := range items {
			if text := scalar(item); text != "" {
				texts[name] = append(texts[name], text)
			}
		}
	}
	return texts
}

func scalar(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil || len(value) == 0 || value[0] == '{' || value[0] == '[' {
		return text
	}
	return string(value)
}

// Fit reports whether each of the globs matches an item of the claim that it names.
func Fit(claims map[string][]string, globs map[string]string, match func(glob, text string) bool) bool {
	for name, glob := range globs {
		if !slices.ContainsFunc(claims[name], func(text string) bool { return match(glob, text) }) {
			return false
		}
	}
	return true
}
