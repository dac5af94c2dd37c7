// Package diffmarks says which lines of a rendered plan are changes.
//
// A line's first character does not tell: an unchanged line of a multi-line string may start with
// "- ". OpenTofu's layout does. Such a string runs from "<<-EOT" to "EOT", its text stands four
// columns to the right of its attribute, and the symbol of a change two to the left of that.
package diffmarks

import (
	"iter"
	"regexp"
	"strings"
)

// The marks. A line that is no change has a space.
const (
	Added    = '+'
	Removed  = '-'
	Changed  = '~'
	Replaced = '!'
	Read     = '<'
	// Heading marks the line that names a resource, and the line of totals.
	Heading = '#'
)

var (
	symbol = regexp.MustCompile(`^ *(?:([-+~]|-/\+|\+/-|\./\+|<=) +)?`)
	opener = regexp.MustCompile(`<<-EOT(?: # [a-z ]+)?$`)
)

// Lines yields each line of a plan, without its end. For a line within a multi-line string it also
// yields where the string's own text starts, and otherwise 0.
func Lines(diff string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		column := 0 // of the text of the string that is open
		for line := range strings.Lines(diff) {
			line = strings.TrimSuffix(line, "\n")
			if column > 0 && strings.HasPrefix(line[min(len(line), column-4):], "EOT") {
				column = 0
			}
			if !yield(line, min(column, len(line))) {
				return
			}
			if column == 0 && strings.Contains(line, "<<-EOT") && opener.MatchString(line) {
				column = len(symbol.FindString(line)) + 4
			}
		}
	}
}

// Of returns one mark for each line of a plan.
func Of(diff string) string {
	var marks []byte
	for line, content := range Lines(diff) {
		if content > 0 {
			line = line[:content] + " "
		}
		marks = append(marks, markOf(line))
	}
	return string(marks)
}

func markOf(line string) byte {
	switch s := symbol.FindStringSubmatch(line)[1]; {
	case strings.HasPrefix(line, "  # ") && !strings.HasPrefix(line, "  # ("), strings.HasPrefix(line, "Plan: "), strings.EqualFold(line, "Changes to Outputs:"):
		return Heading
	case s == "":
		return ' '
	case len(s) == 3:
		return Replaced
	default:
		return s[0]
	}
}
