package estate

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// width is the longest line on which a whole collection is written.
const width = 110

// order is that of the fields that a reader looks for first. Others follow by name.
var order = []string{"apiVersion", "kind", "metadata", "name", "namespace", "source", "module", "stateFrom", "providers",
	"dependsOn", "varFiles", "vars", "expressions", "placeholders", "beforeInit", "beforePlan", "beforeApply", "afterApply"}

func same(a, b any) bool { return reflect.DeepEqual(a, b) }

func keys(m Map) []string {
	rank := func(key string) uint { return uint(slices.Index(order, key)) } // -1 sorts last
	return slices.SortedFunc(maps.Keys(m), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
}

// A printer writes YAML for a file in its folder. A library's would not choose between the
// flow and the block style by length, nor know which scalars a manifest takes as text.
type printer struct{ folder string }

func (p printer) block(m Map, indent string) string {
	var out strings.Builder
	for _, key := range keys(m) {
		out.WriteString(p.entry(indent+scalar(key, true)+":", key, m[key], indent+"  "))
	}
	return out.String()
}

// entry writes a value after its key or dash.
func (p printer) entry(head, key string, v any, indent string) string {
	line := head + " " + p.flow(v) + "\n"
	fits := len(line) <= width && !strings.Contains(line, `\n`)
	switch v := v.(type) {
	case Map:
		// These are what people edit, so each entry has a line.
		edited := slices.Contains([]string{"spec", "workspace", "expressions"}, key) || key == "vars" && len(v) > 3
		if len(v) > 0 && (!fits || edited) {
			return head + "\n" + p.block(v, indent)
		}
	case []any:
		if len(v) > 0 && !fits {
			line = head + "\n"
			for _, item := range v {
				line += p.entry(indent+"-", "", item, indent+"  ")
			}
		}
	case string:
		return head + " " + text(v, indent) + "\n"
	case Path:
		return head + " " + scalar(p.path(v), false) + "\n"
	}
	return line
}

func (p printer) flow(v any) string {
	var items []string
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		return scalar(v, true)
	case Path:
		return scalar(p.path(v), true)
	case []any:
		for _, item := range v {
			items = append(items, p.flow(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case Map:
		for _, key := range keys(v) {
			items = append(items, scalar(key, true)+": "+p.flow(v[key]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return fmt.Sprint(v)
}

func (p printer) path(absolute Path) string {
	path := Relative(p.folder, string(absolute))
	if first, _, _ := strings.Cut(path, "/"); first == "." || first == ".." || strings.HasSuffix(first, ":") {
		return path
	}
	return "./" + path
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) }

// text writes several lines as a literal block, where that keeps them exactly.
func text(s, indent string) string {
	body, ended := strings.CutSuffix(s, "\n")
	if !strings.Contains(s, "\n") || body == "" || strings.TrimSpace(body) != body ||
		strings.ContainsFunc(strings.NewReplacer("\n", "", "\t", "").Replace(body), unprintable) {
		return scalar(s, false)
	}
	out := "|-"
	if ended {
		out = "|"
	}
	for line := range strings.SplitSeq(body, "\n") {
		out += "\n"
		if line != "" {
			out += indent + line
		}
	}
	return out
}

var (
	plainInFlow  = regexp.MustCompile(`^([\w/]|\.\.?/)[\w./@=+ -]*(:[\w/][\w./@=+-]*)*$`)
	plainInBlock = regexp.MustCompile(`^([\w/]|\.\.?/)[ -~]*$`)
	notPlain     = regexp.MustCompile(`(?i): | #|[: ]$|^(true|false|null|yes|no|on|off|y|n|\d[\d_:-]*(\.[\d_]*)?(e[+-]?\d+)?|0[xob]\w+|\d{4}-\d.*)$`)
)

func scalar(s string, inFlow bool) string {
	switch {
	case (plainInFlow.MatchString(s) || !inFlow && plainInBlock.MatchString(s)) && !notPlain.MatchString(s):
		return s
	case strings.ContainsAny(s, `"\`) && !strings.ContainsFunc(s, unprintable):
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return fmt.Sprintf("%q", strings.ToValidUTF8(s, "\uFFFD")) // Go's escapes are among YAML's
}
