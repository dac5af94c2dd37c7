package cli

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/diffmarks"
	"github.com/nigari-dev/nigari/internal/mask"
)

// token matches a quoted string, or a number that stands for a value.
var token = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|(?:^ *[-+~]? |= |-> )-?\d[\d.e+]*`)

// opensJSON matches a line that starts a string which OpenTofu renders part by part. A line that starts
// with a closing bracket ends it.
var opensJSON = regexp.MustCompile(`jsonencode\((?: +# [a-z ]+)?$`)

// maskRendered hides what OpenTofu does not know to be secret, and leaves each line in its place.
func (p *Plan) maskRendered(hideWhole func(string) string) string {
	hideParts := p.hidingParts(hideWhole)
	var out strings.Builder
	var text heredoc
	depth := 0 // of JSON within JSON
	for line, content := range diffmarks.Lines(p.Rendered) {
		if content > 0 || line == "" && len(text) > 0 {
			text = append(text, heredocLine{margin: line[:content], text: line[content:]})
			continue
		}
		// The parts are words such as "port", which elsewhere are no secret.
		hide := hideWhole
		if depth > 0 || strings.Contains(line, "jsonencode(") {
			hide = hideParts
		}
		text.write(&out, hide)
		text = nil
		writeLine(&out, hide(token.ReplaceAllStringFunc(line, func(text string) string { return hideToken(text, hide) })))
		if depth > 0 && strings.HasPrefix(strings.TrimLeft(line, " "), ")") {
			depth--
		}
		if strings.Contains(line, "jsonencode(") && opensJSON.MatchString(line) {
			depth++
		}
	}
	text.write(&out, hideParts)
	return out.String()
}

// hideToken lets hide see a value whole and unquoted, as a short secret needs.
func hideToken(text string, hide func(string) string) string {
	if text[0] != '"' {
		start := strings.LastIndexByte(text, ' ') + 1
		return text[:start] + hide(text[start:])
	}
	if value, err := strconv.Unquote(text); err == nil {
		if hidden := hide(value); hidden != value {
			return strconv.Quote(hidden)
		}
	}
	return text
}

// hidingParts also hides the pieces into which OpenTofu takes a secret apart: the keys and values of
// one that is JSON, or lies within JSON.
func (p *Plan) hidingParts(hide func(string) string) func(string) string {
	parts := mask.New()
	for _, document := range p.documents {
		hidden := hide(document)
		if hidden == document {
			continue
		}
		v, err := ctyjson.Unmarshal([]byte(document))
		if err != nil {
			continue
		}
		for _, text := range textsOf(v) {
			// What hide knows by itself needs no help, and what it has left in the document is no secret.
			if quoted := strconv.Quote(text); hide(text) == text && !strings.Contains(hidden, quoted[1:len(quoted)-1]) {
				parts.Add(text)
			}
		}
	}
	return func(s string) string { return parts.String(hide(s)) }
}

// textsOf returns every string, number and key in a value that was read from JSON.
func textsOf(v cty.Value) (texts []string) {
	for path, part := range cty.DeepValues(v) {
		if len(path) > 0 {
			if key, named := path[len(path)-1].(cty.GetAttrStep); named {
				texts = append(texts, key.Name)
			}
		}
		if present(part) && part.Type() == cty.Number {
			texts = append(texts, part.AsBigFloat().Text('f', -1))
		} else if present(part) && part.Type() == cty.String {
			texts = append(texts, part.AsString())
		}
	}
	return texts
}
