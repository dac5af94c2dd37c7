package yamlfile

import (
	"encoding"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/nigari-dev/nigari/internal/nearest"
)

// Options adjust [Decode].
type Options struct {
	// Ignore lists the paths of fields that are accepted and dropped.
	Ignore []string
	// Private keeps out of messages each key that may be a piece of a value:
	// one with no value of its own, as in {password:secret} or {password: se,cret}.
	Private bool
}

// Lines gives the line of each field and list item by its path, as in
// "spec.imports[0].id". It does not reach inside free-form values.
type Lines map[string]int

// Decode fills what into points to from n, as far as it can, and returns the
// faults of the rest: unknown fields, repeated keys and wrong types.
//
// Fields are named by their json tags, exactly. A null field is left as it is.
// These types are known:
//
//   - a string takes any scalar as it was typed, and a []byte takes base64;
//   - bools, integers, slices, structs, pointers and maps with string keys;
//   - an [encoding.TextUnmarshaler] takes a scalar and, if it is a struct, also its fields;
//   - a cty.Value, or a struct that only embeds one, takes anything, null included;
//   - a *Node takes anything, unread.
//
// Any other type is a mistake in the program, and Decode panics.
func Decode(n *Node, into any, o Options) (Lines, []*Error) {
	d := decoder{Options: o, lines: Lines{}}
	d.decode(n, reflect.ValueOf(into).Elem(), "")
	return d.lines, d.errs
}

type decoder struct {
	Options
	lines Lines
	errs  []*Error
}

func (d *decoder) failf(line int, path, format string, args ...any) {
	if !d.full() {
		d.errs = append(d.errs, &Error{Line: line, Path: path, Message: fmt.Sprintf(format, args...)})
	}
}

func (d *decoder) full() bool { return len(d.errs) >= MaxErrors }

// is reports whether n has one of the kinds, and records a fault if not.
func (d *decoder) is(n *Node, path string, kinds ...Kind) bool {
	if slices.Contains(kinds, n.Kind) {
		return true
	}
	line, ok := d.lines[path]
	if !ok {
		line, path = n.Line, ""
	}
	d.failf(line, path, "%s must be %s, not %s", display(path), kinds[0], n.Kind)
	return false
}

func (d *decoder) isScalar(n *Node, path string) bool { return d.is(n, path, Text, Number, Bool) }

func (d *decoder) decode(n *Node, v reflect.Value, path string) {
	if target, ok := freeForm(v); ok {
		*target = d.value(n, path)
		return
	}
	switch target := v.Addr().Interface().(type) {
	case **Node:
		*target = n
		return
	case *[]byte:
		d.base64(n, target, path)
		return
	case encoding.TextUnmarshaler:
		if n.Kind != Map || v.Kind() != reflect.Struct {
			d.text(n, target, path)
			return
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), path)
	case reflect.String:
		if d.isScalar(n, path) {
			v.SetString(n.Text)
		}
	case reflect.Bool:
		// Where only a bool will do, True and FALSE can mean nothing else.
		word := strings.ToLower(n.Text)
		v.SetBool((n.unquoted && plainKind(word) == Bool || d.is(n, path, Bool)) && word == "true")
	case reflect.Int, reflect.Int32, reflect.Int64:
		d.integer(n, v, path)
	case reflect.Slice:
		d.list(n, v, path)
	case reflect.Map:
		d.entries(n, v, path)
	case reflect.Struct:
		d.structure(n, v, path)
	default:
		panic("yamlfile: cannot decode into " + v.Type().String())
	}
}

func (d *decoder) text(n *Node, target encoding.TextUnmarshaler, path string) {
	if !d.isScalar(n, path) {
		return
	}
	if err := target.UnmarshalText([]byte(n.Text)); err != nil {
		d.failf(n.Line, path, "%s: %v", display(path), err)
	}
}

func (d *decoder) base64(n *Node, target *[]byte, path string) {
	if !d.isScalar(n, path) {
		return
	}
	data, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(n.Text, " ", ""))
	if err != nil {
		d.failf(n.Line, path, "%s is not base64", display(path))
		return
	}
	*target = data
}

func (d *decoder) integer(n *Node, v reflect.Value, path string) {
	if !d.is(n, path, Number) {
		return
	}
	i, err := strconv.ParseInt(n.Text, 10, v.Type().Bits())
	if err != nil {
		d.failf(n.Line, path, "%s must be a whole number that fits %d bits", display(path), v.Type().Bits())
		return
	}
	v.SetInt(i)
}

func (d *decoder) list(n *Node, v reflect.Value, path string) {
	if !d.is(n, path, List) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)))
	for i, item := range n.Items {
		itemPath := path + "[" + strconv.Itoa(i) + "]"
		d.lines[itemPath] = item.Line
		d.decode(item, v.Index(i), itemPath)
	}
}

func (d *decoder) entries(n *Node, v reflect.Value, path string) {
	if !d.is(n, path, Map) || len(n.Fields) == 0 {
		return
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Fields)))
	for _, f := range d.distinct(n, path) {
		entry, entryPath := reflect.New(v.Type().Elem()).Elem(), join(path, f.Name)
		d.lines[entryPath] = f.Line
		if f.Value.Kind == Null && !takesNull(entry.Type()) {
			if kind := entry.Kind(); kind != reflect.Struct && kind != reflect.Pointer || d.Private {
				d.failf(f.Line, entryPath, `%s in %s has no value; write "" for empty text, and quote null, ~, commas and a leading #`, d.key(f), display(path))
				continue
			}
		} else {
			d.decode(f.Value, entry, entryPath)
		}
		v.SetMapIndex(reflect.ValueOf(f.Name).Convert(v.Type().Key()), entry)
	}
}

func (d *decoder) structure(n *Node, v reflect.Value, path string) {
	if !d.is(n, path, Map) {
		return
	}
	names, targets := structFields(v)
	for _, f := range d.distinct(n, path) {
		fieldPath := join(path, f.Name)
		switch i := slices.Index(names, f.Name); {
		case slices.Contains(d.Ignore, fieldPath):
		case i < 0:
			d.unknown(f, path, names)
		default:
			d.lines[fieldPath] = f.Line
			if f.Value.Kind != Null || takesNull(targets[i].Type()) {
				d.decode(f.Value, targets[i], fieldPath)
			}
		}
	}
}

func (d *decoder) unknown(f Field, path string, known []string) {
	if d.full() {
		return
	}
	if meant, ok := nearest.Name(f.Name, known); ok {
		d.failf(f.Line, join(path, meant), "unknown field %s; did you mean %q?", d.key(f), meant)
		return
	}
	d.failf(f.Line, "", "unknown field %s; %s has %s", d.key(f), display(path), strings.Join(known, ", "))
}

// distinct returns n's fields less those that repeat a name, which are faults.
func (d *decoder) distinct(n *Node, path string) []Field {
	if len(n.Fields) < 2 {
		return n.Fields
	}
	first := make(map[string]int, len(n.Fields))
	fields := make([]Field, 0, len(n.Fields))
	for _, f := range n.Fields {
		if line, repeated := first[f.Name]; repeated {
			d.failf(f.Line, "", "duplicate key %s in %s; the first is on line %d", d.key(f), display(path), line)
			continue
		}
		first[f.Name] = f.Line
		fields = append(fields, f)
	}
	return fields
}

// key returns f's name for a message.
func (d *decoder) key(f Field) string {
	if d.Private && f.Value.Kind == Null {
		return "(name hidden)"
	}
	return fmt.Sprintf("%.80q", f.Name)
}

// structFields lists the fields that have a json name, with those of embedded structs.
func structFields(v reflect.Value) (names []string, targets []reflect.Value) {
	for i := range v.NumField() {
		field := v.Type().Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			moreNames, moreTargets := structFields(v.Field(i))
			names, targets = append(names, moreNames...), append(targets, moreTargets...)
		case name != "" && name != "-":
			names, targets = append(names, name), append(targets, v.Field(i))
		}
	}
	return names, targets
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// display returns a path for a message: on one line, and not much longer than any real one.
func display(path string) string {
	if path == "" {
		return "the document"
	}
	quoted := fmt.Sprintf("%.200q", path)
	return quoted[1 : len(quoted)-1]
}
