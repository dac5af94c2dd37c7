package yamlfile

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// Encode returns v's JSON form as one YAML document, with its fields in the
// same order. Text that any YAML reader might take for something else is quoted.
func Encode(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	n, fault := newJSONReader(data).value(0)
	if fault != nil {
		return nil, fault
	}
	var out bytes.Buffer
	dumper, err := yaml.NewDumper(&out, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		return nil, err
	}
	if err := dumper.Dump(toYAML(n)); err != nil {
		return nil, err
	}
	if err := dumper.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func toYAML(n *Node) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	switch n.Kind {
	case Text:
		y.Style = textStyle(n.Text)
	case Number:
		if !printsBack(n.Text) {
			y.Tag, y.Style = "!!float", yaml.TaggedStyle
		}
	case List:
		y.Kind = yaml.SequenceNode
		for _, item := range n.Items {
			y.Content = append(y.Content, toYAML(item))
		}
	case Map:
		y.Kind = yaml.MappingNode
		for _, f := range n.Fields {
			y.Content = append(y.Content, toYAML(&Node{Kind: Text, Text: f.Name}), toYAML(f.Value))
		}
	}
	return y
}

func textStyle(text string) yaml.Style {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		return yaml.DoubleQuotedStyle
	}
	if strings.Contains(text, "\n") {
		if text[0] == ' ' || text[0] == '\n' || strings.HasSuffix(text, "\n\n") {
			return yaml.DoubleQuotedStyle
		}
		return yaml.LiteralStyle
	}
	words := []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
	isPath := strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../") || text[0] == '/'
	if !isPath && !unicode.IsLetter([]rune(text)[0]) || slices.Contains(words, strings.ToLower(text)) {
		return yaml.DoubleQuotedStyle
	}
	return 0 // the library adds quotes where the syntax needs them
}
