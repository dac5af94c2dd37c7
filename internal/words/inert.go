package words

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// acts reports whether a terminal would act on r, or reorder text for it, and not show it.
func acts(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Inert spells out whatever a terminal would act on, but for newlines and tabs.
func Inert(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, acts) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case strings.HasPrefix(text, "\r\n"):
		case size == 1 && (r == utf8.RuneError || acts(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case acts(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// InertJSON is [Inert] for a JSON document, whose meaning it keeps.
func InertJSON(document string) string {
	var out strings.Builder
	for _, r := range document {
		if r >= 0x7f && acts(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line makes text inert and puts it on one line, with single spaces.
func Line(text string) string { return strings.Join(strings.Fields(Inert(text)), " ") }

// Width returns the columns that one line of inert text takes.
func Width(line string) int { return uniseg.StringWidth(line) }

// Clip shortens one line of inert text to a number of columns.
func Clip(line string, columns int) string {
	if Width(line) <= columns {
		return line
	}
	if columns <= 0 {
		return ""
	}
	rest, state := line, -1
	for used := 0; ; {
		_, after, width, next := uniseg.FirstGraphemeClusterInString(rest, state)
		used += width
		if used >= columns {
			return line[:len(line)-len(rest)] + "…"
		}
		rest, state = after, next
	}
}

// InertWriter is [Inert] for a stream. Call Flush at its end.
type InertWriter struct {
	To   io.Writer
	held []byte // the start of a character, or of a line end, that the next write completes
}

func (w *InertWriter) Write(p []byte) (int, error) {
	text := append(w.held, p...)
	whole := len(text)
	for i := whole - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) || text[i] == '\r' && i == len(text)-1 {
				whole = i
			}
			break
		}
	}
	_, err := io.WriteString(w.To, Inert(string(text[:whole])))
	w.held = append(w.held[:0], text[whole:]...)
	return len(p), err
}

// Flush writes what an unfinished character left.
func (w *InertWriter) Flush() error {
	_, err := io.WriteString(w.To, Inert(string(w.held)))
	w.held = nil
	return err
}
