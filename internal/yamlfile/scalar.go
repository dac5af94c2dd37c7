package yamlfile

import (
	"encoding/json"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v4"

	"github.com/nigari-dev/nigari/internal/spelling"
)

const (
	exactDigits = 150 // any number this short survives cty's 512 bits
	maxDigits   = 400 // a longer run of digits is text, with no costly attempt
)

func scalar(y *yaml.Node, line int) (*Node, *Error) {
	n := &Node{Kind: Text, Line: line, Text: y.Value}
	if y.Style == 0 {
		n.Kind, n.unquoted = plainKind(y.Value), true
	}
	if y.Style&yaml.TaggedStyle == 0 {
		return n, nil
	}
	plain := plainKind(y.Value)
	if _, ok := spelling.Word(y.Value); ok {
		plain = plainKind(strings.ToLower(y.Value))
	}
	switch {
	case y.Tag == "!!str", y.Tag == "!!timestamp", y.Tag == "!!merge":
	case y.Tag == "!!null" && plain == Null, y.Tag == "!!bool" && plain == Bool:
		n.Kind = plain
	case (y.Tag == "!!int" || y.Tag == "!!float") && json.Valid([]byte(y.Value)) && strings.Trim(y.Value, "0123456789+-.eE") == "":
		n.Kind = Number
	default:
		return nil, errorAt(line, badTag)
	}
	return n, nil
}

// plainKind returns the kind of an unquoted scalar.
func plainKind(text string) Kind {
	switch {
	case text == "" || text == "~" || text == "null":
		return Null
	case text == "true" || text == "false":
		return Bool
	case printsBack(text):
		return Number
	}
	return Text
}

// printsBack reports whether text is a number as OpenTofu would print it.
func printsBack(text string) bool {
	whole, fraction, dotted := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	switch {
	case len(text) > maxDigits, text == "-0":
		return false
	case !allDigits(whole), whole != "0" && whole[0] == '0':
		return false
	case dotted && (!allDigits(fraction) || strings.HasSuffix(fraction, "0")):
		return false
	case len(text) <= exactDigits:
		return true
	}
	number, err := cty.ParseNumberVal(text)
	return err == nil && number.AsBigFloat().Text('f', -1) == text
}

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
