package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

const sensitiveText = "(sensitive value)"

// side is a value before or after a change. The zero side is absent.
type side struct {
	value  cty.Value
	secret *sensitivity
}

func (s side) absent() bool { return s.value.IsNull() }

func (s side) attributes() map[string]cty.Value {
	if !isMapping(s.value) {
		return nil
	}
	return s.value.AsValueMap()
}

func (s side) items() []side {
	if !isSequence(s.value) {
		return nil
	}
	var items []side
	for i, v := range s.value.AsValueSlice() {
		items = append(items, side{v, s.secret.part(strconv.Itoa(i))})
	}
	return items
}

func (s side) isText() bool { return present(s.value) && s.value.Type() == cty.String }

func (s side) isMultiline() bool {
	return s.isText() && strings.Contains(strings.TrimSuffix(s.value.AsString(), "\n"), "\n")
}

func same(a, b side) bool {
	if a.absent() || b.absent() {
		return a.absent() == b.absent()
	}
	return a.secret.covers() == b.secret.covers() && a.value.RawEquals(b.value)
}

// entry writes one attribute or element, between label and end.
func (d *differ) entry(depth int, label, path, end string, before, after side) {
	symbol := "~"
	switch {
	case before.absent():
		symbol = "+"
	case after.absent():
		symbol = "-"
	}
	note := ""
	if slices.Contains(d.forcing, path) {
		note = " # forces replacement"
	}
	both := func(is func(cty.Value) bool) bool {
		return (is(before.value) || before.absent()) && (is(after.value) || after.absent()) &&
			(size(before.value) > 0 || size(after.value) > 0)
	}
	switch {
	case before.secret.covers() || after.secret.covers():
		d.line(depth, symbol, label+sensitiveText+end+note)
	case both(isMapping):
		d.line(depth, symbol, label+"{"+note)
		d.mapping(depth+1, path, before, after)
		d.line(depth, "", "}"+end)
	case both(isSequence):
		d.line(depth, symbol, label+"["+note)
		d.sequence(depth+1, path, before.items(), after.items())
		d.line(depth, "", "]"+end)
	case (before.isMultiline() || after.isMultiline()) && (before.isText() || before.absent()) && (after.isText() || after.absent()):
		d.line(depth, symbol, label+"<<-EOT"+note)
		d.text(depth+1, before, after)
		d.line(depth, "", "EOT"+end)
	case before.absent():
		d.line(depth, symbol, label+d.scalar(after.value)+end+note)
	case after.absent():
		d.line(depth, symbol, label+d.scalar(before.value)+end+note)
	case size(before.value) > 0 || size(after.value) > 0 || before.isMultiline():
		d.entry(depth, label, "", end, before, side{})
		d.entry(depth, label, path, end, side{}, after)
	default:
		d.line(depth, symbol, label+d.scalar(before.value)+" -> "+d.scalar(after.value)+end+note)
	}
}

func size(v cty.Value) int {
	if isMapping(v) || isSequence(v) {
		return v.LengthInt()
	}
	return 0
}

func (d *differ) mapping(depth int, path string, before, after side) {
	old, next := before.attributes(), after.attributes()
	keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next))
	slices.Sort(keys)

	type row struct {
		key, label    string
		before, after side
	}
	var rows []row
	width, unchanged := 0, 0
	for _, key := range slices.Compact(keys) {
		r := row{key, d.hide(key), side{old[key], before.secret.part(key)}, side{next[key], after.secret.part(key)}}
		if r.before.absent() && r.after.absent() {
			continue
		}
		identifies := path == "" && (key == "id" || key == "name") && r.before.isText() && !r.before.secret.covers()
		if same(r.before, r.after) && !identifies {
			unchanged++
			continue
		}
		if !isIdentifier(r.label) {
			r.label = strconv.Quote(r.label)
		}
		rows, width = append(rows, r), max(width, min(len(r.label), 40))
	}
	for _, r := range rows {
		label := fmt.Sprintf("%-*s = ", width, r.label)
		if same(r.before, r.after) {
			d.line(depth, "", label+d.scalar(r.before.value))
		} else {
			d.entry(depth, label, withKey(path, r.key), "", r.before, r.after)
		}
	}
	d.skipped(depth, unchanged, "attribute")
}

func (d *differ) sequence(depth int, path string, before, after []side) {
	at := func(i int) string { return path + "[" + strconv.Itoa(i) + "]" }
	for _, h := range align(len(before), len(after), func(i, j int) bool { return same(before[i], after[j]) }) {
		d.skipped(depth, h.kept, "element")
		i, j := h.from, h.to
		for ; i < h.from+h.removed && j < h.to+h.added && !before[i].absent() && !after[j].absent(); i, j = i+1, j+1 {
			d.entry(depth, "", at(j), ",", before[i], after[j])
		}
		for ; i < h.from+h.removed; i++ {
			if before[i].absent() {
				d.line(depth, "-", "null,")
			} else {
				d.entry(depth, "", at(i), ",", before[i], side{})
			}
		}
		for ; j < h.to+h.added; j++ {
			d.entry(depth, "", at(j), ",", side{}, after[j])
		}
	}
}

// text writes a string line by line, with the lines next to each change.
func (d *differ) text(depth int, before, after side) {
	const context = 2
	lines := func(s side) []string {
		if s.absent() {
			return nil
		}
		return strings.Split(strings.TrimSuffix(d.hide(s.value.AsString()), "\n"), "\n")
	}
	old, next := lines(before), lines(after)
	write := func(symbol string, lines []string) {
		for _, line := range lines {
			d.line(depth, symbol, line)
		}
	}
	if slices.Equal(old, next) {
		d.line(depth, "", "# (only a sensitive part or the final newline differs)")
		return
	}
	for _, h := range align(len(old), len(next), func(i, j int) bool { return old[i] == next[j] }) {
		kept := old[h.from-h.kept : h.from]
		if len(kept) > 2*context+1 {
			write("", kept[:context])
			d.skipped(depth, len(kept)-2*context, "line")
			kept = kept[len(kept)-context:]
		}
		write("", kept)
		write("-", old[h.from:h.from+h.removed])
		write("+", next[h.to:h.to+h.added])
	}
}

func (d *differ) skipped(depth, n int, what string) {
	if n > 1 {
		what += "s"
	}
	if n > 0 {
		d.line(depth, "", fmt.Sprintf("# (%d unchanged %s hidden)", n, what))
	}
}

// scalar writes a value that has no parts.
func (d *differ) scalar(v cty.Value) string {
	switch {
	case v.IsNull():
		return "null"
	case !v.IsKnown():
		return "(known after apply)"
	case v.Type() == cty.String:
		return strconv.Quote(d.hide(v.AsString()))
	case v.Type() == cty.Number:
		return d.hide(v.AsBigFloat().Text('f', -1))
	case v.Type() == cty.Bool:
		return strconv.FormatBool(v.True())
	case isMapping(v):
		return "{}"
	}
	return "[]"
}
