package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v4"
)

func parseYAML(text []byte) (documents []*Node, errs []*Error) {
	var b builder
	for offset, source := range splitDocuments(text) {
		// The library lacks JSON's surrogate pairs, and values one after another.
		if body := bytes.TrimPrefix(source, []byte("---")); mayBeJSON(body) {
			if values, err := parseJSON(body, offset); err == nil {
				documents = append(documents, values...)
				continue
			}
		}
		b.offset, b.anchors = offset, nil
		document, err := b.document(source)
		switch {
		case err != nil:
			errs = append(errs, err)
		case document.Kind != Null:
			documents = append(documents, document)
		}
		if b.spent() || len(errs) >= MaxErrors {
			break
		}
	}
	return documents, errs
}

// splitDocuments yields each document that has content, with the number of
// lines before it. Parsing them apart lets one's syntax error hide nothing of the next.
func splitDocuments(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start, startLine, end, number := -1, 0, 0, 0
		for line := range bytes.Lines(text) {
			content := line
			if isMarker(line) {
				if start >= 0 && !yield(startLine, text[start:end]) {
					return
				}
				start, content = -1, line[3:]
			}
			if start < 0 && !isBlank(content) && !bytes.HasPrefix(line, []byte("%YAML ")) {
				start, startLine = end, number
			}
			end += len(line)
			number++
		}
		if start >= 0 {
			yield(startLine, text[start:])
		}
	}
}

// isMarker reports whether line starts or ends a document.
func isMarker(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) &&
		(len(line) == 3 || line[3] == ' ' || line[3] == '\t' || line[3] == '\n')
}

func isBlank(line []byte) bool {
	line = bytes.TrimLeft(line, " \t\n")
	return len(line) == 0 || line[0] == '#'
}

func (b *builder) document(source []byte) (*Node, *Error) {
	if i := bytes.IndexFunc(source, unprintable); i >= 0 {
		return nil, errorAt(b.offset+1+bytes.Count(source[:i], []byte("\n")),
			"invalid YAML: this line has a control character; remove it, or write it as an escape in double quotes")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	var root, rest yaml.Node
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return &Node{}, nil
	} else if err != nil {
		return nil, b.syntaxError(err, source)
	}
	if err := decoder.Decode(&rest); !errors.Is(err, io.EOF) {
		return nil, b.syntaxError(err, source)
	}
	n, _, err := b.build(root.Content[0], 0)
	return n, err
}

// unprintable reports the characters that YAML forbids. The library names no line for them.
func unprintable(r rune) bool {
	return r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r < 0xa0 && r != 0x85 || r == 0xfffe || r == 0xffff
}

// syntaxError rewords the library's error without the pieces of input that some of them quote.
func (b *builder) syntaxError(err error, source []byte) *Error {
	var cause *yaml.LoadError
	if !errors.As(err, &cause) {
		return errorAt(b.offset+1, "invalid YAML: the document cannot be read")
	}
	line, message := max(cause.Mark.Line, 1), cause.Message
	switch {
	case cause.Stage != yaml.ScannerStage && strings.Contains(message, "anchor"), strings.Contains(cause.ContextMsg, "alias"):
		message = "an alias has no anchor in this document; quote a value that starts with *"
	case strings.Contains(message, "tag"), strings.Contains(cause.ContextMsg, "tag"), cause.Stage == yaml.ResolverStage:
		message = badTag
	case strings.Contains(message, "depth"):
		return tooDeep(b.offset + line)
	case strings.Contains(message, "end of stream"), strings.Contains(message, "expected ':'"), strings.Contains(message, "expected ','"):
		// These show only after the place where something was left open.
		if cause.ContextMark.Line > 0 {
			line, message = cause.ContextMark.Line, message+" "+cause.ContextMsg
		}
	}
	return errorAt(b.offset+line, "invalid YAML: %s%s", message, syntaxHint(source, line))
}

// syntaxHint names a cause that is hard to see on the line of an error, or the one before.
func syntaxHint(source []byte, number int) string {
	var previous []byte
	for line := range bytes.Lines(source) {
		number--
		if number > 0 {
			previous = line
			continue
		}
		switch {
		case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return "; indent with spaces, not tabs"
		case bytes.HasPrefix(line, []byte("```")):
			return "; remove the Markdown fence"
		case bytes.Contains(line, []byte("\u00a0")):
			return "; this line has a no-break space"
		case bytes.Contains(previous, []byte("\u00a0")):
			return "; the line before has a no-break space"
		}
		break
	}
	return ""
}
