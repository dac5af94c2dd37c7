package model

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/tofu"
)

// Secrets returns a masker of what is sensitive or write-only in specs and objects.
func (t *Type) Secrets(values ...cty.Value) *mask.Masker {
	m := mask.New()
	for _, v := range values {
		m.Add(SensitiveTexts(t.Block, v)...)
	}
	return m
}

// SensitiveTexts returns what to mask of a value of a block.
func SensitiveTexts(b *tofu.Block, v cty.Value) (texts []string) {
	for _, f := range FieldsOf(b) {
		switch value := Attribute(v, f.Name); {
		case !present(value):
		case f.Sensitive || f.WriteOnly:
			texts = append(texts, mask.Texts(cty.UnknownAsNull(value))...)
		case f.Nested != nil && f.Single():
			texts = append(texts, SensitiveTexts(f.Nested.Block, value)...)
		case f.Nested != nil && value.CanIterateElements():
			for _, element := range value.AsValueSlice() {
				texts = append(texts, SensitiveTexts(f.Nested.Block, element)...)
			}
		}
	}
	return texts
}

// Hides reports whether path leads into a hidden attribute.
func (t *Type) Hides(path cty.Path) bool {
	if len(path) == 0 {
		return false
	}
	top, _ := path[0].(cty.GetAttrStep)
	r := t.rules[top.Name]
	return r != nil && r.Hidden
}

// Betrays reports whether a diagnostic concerns or names a hidden attribute, or quotes what
// one holds in any of values. The namespace is no secret from its own callers.
func (t *Type) Betrays(d tofu.Diagnostic, namespace string, values ...cty.Value) bool {
	if t.Hides(d.Path) {
		return true
	}
	text := d.Summary + "\n" + d.Detail
	for name, r := range t.rules {
		if !r.Hidden {
			continue
		}
		words := []string{name}
		for _, v := range values {
			words = append(words, primitives(Attribute(v, name))...)
		}
		for _, word := range words {
			if word != namespace && word != "" && (hasWord(text, word) || mask.New(word).Contains(text)) {
				return true
			}
		}
	}
	return false
}

func primitives(v cty.Value) (texts []string) {
	for _, inner := range cty.DeepValues(v) {
		if !present(inner) || !inner.Type().IsPrimitiveType() {
			continue
		}
		if inner.Type() == cty.String {
			texts = append(texts, inner.AsString())
		} else if text, err := ctyjson.Marshal(inner); err == nil {
			texts = append(texts, string(text))
		}
	}
	return texts
}

func hasWord(text, word string) bool {
	joins := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for from := 0; ; from++ {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return false
		}
		from += i
		if !joins(utf8.DecodeLastRuneInString(text[:from])) && !joins(utf8.DecodeRuneInString(text[from+len(word):])) {
			return true
		}
	}
}
