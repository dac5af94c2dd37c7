package yamlfile

import (
	"bytes"
	"iter"
)

// Outline is a file's text, for a quick look that needs no parser and so works
// on what is large, cut short, templated or broken.
type Outline struct{ text []byte }

// NewOutline takes a file, or its beginning, in any encoding that [Parse] reads.
func NewOutline(data []byte) Outline {
	text, _ := normalize(data)
	return Outline{text}
}

// Contains reports whether s occurs anywhere.
func (o Outline) Contains(s string) bool { return bytes.Contains(o.text, []byte(s)) }

// Values yields the first word of each value that seems to belong to key at the
// top level of a document.
func (o Outline) Values(key string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !o.Contains(key) {
			return
		}
		for _, document := range splitDocuments(o.text) {
			starts := blockKeys
			if body := bytes.TrimLeft(bytes.TrimPrefix(document, []byte("---")), " \t\n"); bytes.HasPrefix(body, []byte("{")) && !bytes.HasPrefix(body, []byte("{{")) {
				starts, document = flowKeys, body
			}
			for rest := range starts(document) {
				if value, ok := valueOf(rest, key); ok && !yield(value) {
					return
				}
			}
		}
	}
}

// blockKeys yields each line that is indented no more than any before it.
func blockKeys(document []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		top := len(document)
		for line := range bytes.Lines(document) {
			content := bytes.TrimLeft(line, " \t")
			if indent := len(line) - len(content); indent <= top && !isBlank(content) && !isMarker(line) {
				top = indent
				if !yield(content) {
					return
				}
			}
		}
	}
}

// flowKeys yields the text after each brace or comma of the outermost maps.
func flowKeys(document []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		depth, quoted := 0, false
		for i := 0; i < len(document); i++ {
			c := document[i]
			switch {
			case quoted && c == '\\':
				i++
			case quoted:
				quoted = c != '"' && c != '\n'
				continue
			case c == '"':
				quoted = true
			case c == '{' || c == '[':
				depth++
			case c == '}' || c == ']':
				depth--
			}
			if depth == 1 && (c == '{' || c == ',') && !yield(bytes.TrimLeft(document[i+1:], " \t\n")) {
				return
			}
		}
	}
}

// valueOf returns the first word of the value, if text starts with key and a colon.
func valueOf(text []byte, key string) (string, bool) {
	const padding = " \t\"'"
	text = text[:min(len(text), 256)]
	text, ok := bytes.CutPrefix(bytes.TrimLeft(text, padding), []byte(key))
	if !ok {
		return "", false
	}
	if text, ok = bytes.CutPrefix(bytes.TrimLeft(text, padding), []byte(":")); !ok {
		return "", false
	}
	text = bytes.TrimLeft(text, padding)
	if end := bytes.IndexAny(text, padding+",}\n"); end >= 0 {
		text = text[:end]
	}
	return string(text), true
}
