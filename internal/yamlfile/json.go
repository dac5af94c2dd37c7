package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
)

type jsonReader struct {
	text    []byte
	decoder *json.Decoder
	offset  int // of the latest token
	line    int // of offset
}

func newJSONReader(text []byte) *jsonReader {
	r := &jsonReader{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	r.decoder.UseNumber()
	return r
}

// mayBeJSON reports whether text starts like a JSON object or array.
func mayBeJSON(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\n")
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// parseJSON reads any number of values from text, which has offset lines before it.
func parseJSON(text []byte, offset int) ([]*Node, *Error) {
	r := newJSONReader(text)
	r.line += offset
	var documents []*Node
	for len(bytes.TrimLeft(text[r.decoder.InputOffset():], " \t\n")) > 0 {
		document, err := r.value(0)
		if err != nil {
			return documents, err
		}
		if document.Kind != Null {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

func (r *jsonReader) token() (json.Token, *Error) {
	start := len(r.text) - len(bytes.TrimLeft(r.text[r.decoder.InputOffset():], " \t\n,:"))
	r.line += bytes.Count(r.text[r.offset:start], []byte("\n"))
	r.offset = start

	token, err := r.decoder.Token()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errorAt(r.line, "invalid JSON: the file ends in the middle of a value")
	}
	if err != nil {
		return nil, errorAt(r.line, "invalid JSON: %s", describeJSON(err, r.text[start:]))
	}
	// The decoder silently replaces half a surrogate pair.
	if s, ok := token.(string); ok && strings.Contains(s, "\ufffd") {
		raw := strings.ToLower(string(r.text[start:r.decoder.InputOffset()]))
		if strings.Count(s, "\ufffd") > strings.Count(raw, "\ufffd")+strings.Count(raw, `\ufffd`) {
			return nil, errorAt(r.line, `invalid JSON: a \u escape is half of a surrogate pair`)
		}
	}
	return token, nil
}

// describeJSON rewords the decoder's error without the character that it quotes.
func describeJSON(err error, rest []byte) string {
	message := err.Error()
	switch {
	case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("/*")), bytes.HasPrefix(rest, []byte("#")):
		return "JSON has no comments; remove it, or write YAML"
	case bytes.HasPrefix(rest, []byte("}")), bytes.HasPrefix(rest, []byte("]")):
		return "unexpected closing bracket; is there a comma too many before it?"
	case strings.Contains(message, "in string"):
		return `a string has a raw line break or tab, or an unknown escape; write \n, \t and \\`
	case strings.Contains(message, "after object key:value pair"), strings.Contains(message, "after array element"):
		return "expected a comma or a closing bracket"
	case strings.Contains(message, "after object key"):
		return "expected a colon"
	}
	return "unexpected character; keys and text go in straight double quotes"
}

func (r *jsonReader) value(depth int) (*Node, *Error) {
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	n := &Node{Line: r.line}
	switch token := token.(type) {
	case nil:
		n.Text = "null"
	case bool:
		n.Kind, n.Text = Bool, strconv.FormatBool(token)
	case json.Number:
		n.Kind, n.Text = Number, token.String()
	case string:
		n.Kind, n.Text = Text, token
	case json.Delim:
		if depth >= maxDepth {
			return nil, tooDeep(r.line)
		}
		n.Kind = List
		if token == '{' {
			n.Kind = Map
		}
		for r.decoder.More() {
			if err := r.member(n, depth+1); err != nil {
				return nil, err
			}
		}
		_, err = r.token()
	}
	return n, err
}

func (r *jsonReader) member(parent *Node, depth int) *Error {
	if parent.Kind == List {
		item, err := r.value(depth)
		parent.Items = append(parent.Items, item)
		return err
	}
	key, err := r.token()
	if err != nil {
		return err
	}
	field := Field{Line: r.line}
	field.Name, _ = key.(string) // the decoder allows no other key
	field.Value, err = r.value(depth)
	parent.Fields = append(parent.Fields, field)
	return err
}
