package yamlfile

import (
	"bytes"
	"path/filepath"
	"strings"
)

// Parse returns the documents of a file, less the empty ones, and the faults of
// those that it could not read. A file whose name ends in .json must be JSON:
// one value or several. Any other is YAML, in which a document that is valid
// JSON is read as JSON.
func Parse(filename string, data []byte) ([]*Node, []*Error) {
	text, err := Clean(data)
	if err != nil {
		return nil, []*Error{err}
	}
	if crowded(text) {
		return nil, []*Error{errorAt(0, "the file has more than %d lines and values; split it", maxValues)}
	}
	if strings.EqualFold(filepath.Ext(filename), ".json") {
		documents, err := parseJSON(text, 0)
		if err != nil {
			return documents, []*Error{err}
		}
		return documents, nil
	}
	return parseYAML(text)
}

// crowded estimates the number of values before anything is built, because the
// YAML library takes some hundred bytes for each, and a value can take two to write.
func crowded(text []byte) bool {
	count := 0
	for _, separator := range []string{"\n", ",", "[", "{", "- ", "? "} {
		count += bytes.Count(text, []byte(separator))
	}
	return count > maxValues
}
