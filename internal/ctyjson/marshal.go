package ctyjson

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

// Marshal writes v as plain, compact JSON with sorted keys and every digit. The zero Value is null.
// It refuses what JSON cannot hold: an unknown or marked value, infinity, a capsule, invalid UTF-8.
func Marshal(v cty.Value) ([]byte, error) { return Append(nil, v) }

// Append is [Marshal] onto the end of b.
func Append(b []byte, v cty.Value) ([]byte, error) { return appendValue(b, v, 0) }

func appendValue(b []byte, v cty.Value, depth int) (_ []byte, err error) {
	t := v.Type()
	switch {
	case depth > MaxDepth:
		return nil, tooDeep()
	case v.IsMarked():
		return nil, invalid("a marked value cannot be written as JSON")
	case !v.IsKnown():
		return nil, invalid("the value is not known yet")
	case v.IsNull():
		return append(b, "null"...), nil
	case t == cty.String:
		return AppendString(b, v.AsString())
	case t == cty.Number:
		return appendNumber(b, v.AsBigFloat())
	case t == cty.Bool:
		return strconv.AppendBool(b, v.True()), nil
	case !v.CanIterateElements():
		return nil, invalid("a capsule cannot be written as JSON")
	}
	keyed, brackets := delimiters(t)
	b = append(b, brackets[0])
	for i, it := 0, v.ElementIterator(); it.Next(); i++ {
		key, element := it.Element()
		b = comma(b, i)
		here := step{index: i, keyed: keyed}
		if keyed {
			if b, err = AppendString(b, key.AsString()); err != nil {
				return nil, within(here, err)
			}
			b = append(b, ':')
		}
		if b, err = appendValue(b, element, depth+1); err != nil {
			if t.IsObjectType() {
				here.attribute = key.AsString()
			}
			return nil, within(here, err)
		}
	}
	return append(b, brackets[1]), nil
}

func delimiters(t cty.Type) (keyed bool, brackets string) {
	if t.IsObjectType() || t.IsMapType() {
		return true, "{}"
	}
	return false, "[]"
}

func comma(b []byte, index int) []byte {
	if index > 0 {
		return append(b, ',')
	}
	return b
}

// AppendString writes s as a JSON string, with every control character escaped.
func AppendString(b []byte, s string) ([]byte, error) {
	if !utf8.ValidString(s) {
		return nil, invalid("a string is not valid UTF-8")
	}
	b = append(b, '"')
	for _, r := range s {
		switch escape := shortEscape(r); {
		case escape != "":
			b = append(b, escape...)
		case r < ' ', 0x7f <= r && r <= 0x9f, r == '\u2028', r == '\u2029':
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"'), nil
}

// shortEscape knows the escapes that JSON and HCL have in common.
func shortEscape(r rune) string {
	switch r {
	case '"':
		return `\"`
	case '\\':
		return `\\`
	case '\n':
		return `\n`
	case '\r':
		return `\r`
	case '\t':
		return `\t`
	}
	return ""
}
