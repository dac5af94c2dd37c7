package ctyjson

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

// Format writes v for people, much as HCL would, with one element a line.
// What a terminal would act on or hide is escaped. A marked value is not shown.
func Format(v cty.Value) string { return string(formatter{}.value(nil, v, 0)) }

// FormatTyped is [Format] in the manner of `tofu output`, which shows a type
// that the syntax would lose: toset([…]), tomap({…}), tostring(null).
func FormatTyped(v cty.Value) string { return string(formatter{typed: true}.value(nil, v, 0)) }

// FormatName returns an identifier as it is, and quotes any other name.
func FormatName(name string) string {
	if isIdentifier(name) {
		return name
	}
	return string(appendQuoted(nil, name))
}

type formatter struct{ typed bool }

func (f formatter) value(b []byte, v cty.Value, depth int) []byte {
	t := v.Type()
	switch {
	case depth > MaxDepth:
		return append(b, "(nested too deeply)"...)
	case v.IsMarked():
		return append(b, "(sensitive value)"...)
	case !v.IsKnown():
		return append(b, "(known after apply)"...)
	case f.typed && (t.IsCollectionType() || v.IsNull() && t.IsPrimitiveType()):
		return append(f.bare(append(b, "to"+KindOf(t)+"("...), v, depth), ')')
	}
	return f.bare(b, v, depth)
}

func (f formatter) bare(b []byte, v cty.Value, depth int) []byte {
	switch t := v.Type(); {
	case v.IsNull():
		return append(b, "null"...)
	case t == cty.String:
		return appendQuoted(b, v.AsString())
	case t == cty.Bool:
		return strconv.AppendBool(b, v.True())
	case t == cty.Number:
		b, err := appendNumber(b, v.AsBigFloat())
		if err != nil {
			return append(b, "(number out of range)"...)
		}
		return b
	case !v.CanIterateElements():
		return append(b, "(capsule)"...)
	}
	keyed, brackets := delimiters(v.Type())
	if v.LengthInt() == 0 {
		return append(b, brackets...)
	}
	indent := "\n" + strings.Repeat("  ", depth+1)
	b = append(b, brackets[0])
	for key, element := range v.Elements() {
		b = append(b, indent...)
		switch {
		case !keyed:
			b = append(f.value(b, element, depth+1), ',')
			continue
		case f.typed:
			b = appendQuoted(b, key.AsString())
		default:
			b = append(b, FormatName(key.AsString())...)
		}
		b = f.value(append(b, " = "...), element, depth+1)
	}
	return append(append(b, indent[:len(indent)-2]...), brackets[1])
}

func appendQuoted(b []byte, s string) []byte {
	b = append(b, '"')
	for _, r := range s {
		switch escape := shortEscape(r); {
		case escape != "":
			b = append(b, escape...)
		case unicode.IsPrint(r):
			b = utf8.AppendRune(b, r)
		case r <= 0xffff:
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = fmt.Appendf(b, `\U%08x`, r)
		}
	}
	return append(b, '"')
}

func isIdentifier(s string) bool {
	for i, r := range s {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || r != '-' && !unicode.IsDigit(r)) {
			return false
		}
	}
	return s != ""
}
