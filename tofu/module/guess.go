package module

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Marks stand in a guessed text for what only a run knows.
const (
	// unknown is any text. A root module's variable adds its name and nameEnd.
	unknown = "\x00"
	nameEnd = "\x02"
	// rootDir is the root module's absolute path.
	rootDir = "\x01"
)

const (
	maxGuesses    = 64
	maxGuessBytes = 16 << 10
	// maxGuessWork bounds the bytes that the guesses for one root module go through, since a few
	// locals that double each other would take any time. Past it, all is unknown.
	maxGuessWork = 256 << 20
)

// A guess is what an expression may evaluate to.
type guess struct {
	// texts are the strings that it may be, or hold at any depth.
	texts []string
	// fields are an object's members. A list has one, under the empty name, for all its elements.
	fields map[string]guess
}

func exactly(texts ...string) guess { return guess{texts: texts} }

var anything = exactly(unknown)

func listOf(element guess) guess {
	return guess{texts: element.texts, fields: map[string]guess{"": element}}
}

// guesser combines guesses, and counts the work.
type guesser struct{ work int }

func (g *guesser) affords(bytes int) bool {
	g.work += bytes + 64
	return g.work <= maxGuessWork
}

// either returns a guess that covers all the given ones.
func (g *guesser) either(all ...guess) guess {
	if len(all) == 1 {
		return all[0]
	}
	var texts, plain []string
	members := map[string][]guess{}
	for _, one := range all {
		if !g.affords(64 * (len(one.texts) + len(one.fields))) {
			return anything
		}
		texts = append(texts, one.texts...)
		if one.fields == nil {
			plain = append(plain, one.texts...)
		}
		for name, member := range one.fields {
			members[name] = append(members[name], member)
		}
	}
	result := guess{texts: fewer(texts)}
	if len(members) > 0 {
		result.fields = map[string]guess{}
		shapeless := guess{texts: fewer(plain)}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			result.fields[name] = g.either(append(members[name], shapeless)...)
		}
	}
	return result
}

// fewer drops repeats and, of too many texts, all but the folders of those that climb.
func fewer(texts []string) []string {
	slices.Sort(texts)
	texts = slices.Compact(texts)
	if len(texts) <= maxGuesses {
		return texts
	}
	folders := []string{unknown}
	for _, text := range texts {
		if climbs(text) {
			folders = append(folders, path.Dir(text)+"/"+unknown)
		}
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	return folders[:min(len(folders), maxGuesses)]
}

func climbs(text string) bool { return strings.Contains(text, "..") }

// element returns any member of a collection.
func (g *guesser) element(of guess) guess {
	if of.fields == nil {
		return of
	}
	var members []guess
	for _, name := range slices.Sorted(maps.Keys(of.fields)) {
		members = append(members, of.fields[name])
	}
	return g.either(members...)
}

func (g *guesser) member(of guess, name string) guess {
	if member, ok := of.fields[name]; ok {
		return member
	}
	return g.element(of)
}

// key returns any key of a collection. Those of a set are its elements.
func (g *guesser) key(of guess) guess {
	if _, isList := of.fields[""]; isList || of.fields == nil {
		return exactly(of.texts...)
	}
	if !g.affords(64 * len(of.fields)) {
		return anything
	}
	return guess{texts: fewer(slices.Collect(maps.Keys(of.fields)))}
}

// joined returns each text that the parts can make, one after the other.
func (g *guesser) joined(parts ...guess) guess {
	texts := []string{""}
	for _, part := range parts {
		var longer []string
		for _, start := range texts {
			for _, end := range part.texts {
				if !g.affords(len(start) + len(end)) {
					return anything
				}
				text := start + end
				if len(text) > maxGuessBytes {
					text = text[:maxGuessBytes] + unknown
				}
				longer = append(longer, text)
			}
		}
		texts = fewer(longer)
	}
	return guess{texts: texts}
}

// mapped returns what a function makes of each text.
func (g *guesser) mapped(from guess, f func(string) string) guess {
	texts := make([]string, len(from.texts))
	for i, text := range from.texts {
		texts[i] = f(text)
		if !g.affords(len(text)) {
			return anything
		}
	}
	return guess{texts: fewer(texts)}
}
