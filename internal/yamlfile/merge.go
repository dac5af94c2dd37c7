package yamlfile

import "slices"

// Merge lays one value over another, and changes neither. Maps merge, null removes a field that
// under has, and anything else replaces. Either may be nil.
func Merge(under, over *Node) *Node {
	switch {
	case over == nil:
		return under
	case under == nil || under.Kind != Map || over.Kind != Map:
		return over
	}
	merged := &Node{Kind: Map, Line: over.Line, Fields: make([]Field, 0, len(under.Fields)+len(over.Fields))}
	unmatched := make(map[string]*Node, len(under.Fields))
	for _, f := range under.Fields {
		unmatched[f.Name] = f.Value
	}
	for _, f := range over.Fields {
		below := unmatched[f.Name]
		delete(unmatched, f.Name)
		if below == nil || f.Value.Kind != Null {
			merged.Fields = append(merged.Fields, Field{f.Name, f.Line, Merge(below, f.Value)})
		}
	}
	for _, f := range under.Fields {
		if unmatched[f.Name] != nil {
			merged.Fields = append(merged.Fields, f)
		}
	}
	return merged
}

// With returns a map that has a field in the place of n's own, or with a nil value has none. n may be nil.
func (n *Node) With(name string, line int, value *Node) *Node {
	next := Node{Kind: Map, Line: line}
	if n != nil && n.Kind != Null {
		next = *n
	}
	next.Fields = slices.DeleteFunc(slices.Clone(next.Fields), func(f Field) bool { return f.Name == name })
	if value != nil && next.Kind == Map {
		next.Fields = append(next.Fields, Field{name, line, value})
	}
	return &next
}

// Entries returns the fields of n, which may be nil.
func (n *Node) Entries() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// Copy returns n with its lines counted on by some and, unless nulls is set, without the fields that are null.
func (n *Node) Copy(lines int, nulls bool) *Node {
	if n == nil {
		return nil
	}
	c := &Node{Kind: n.Kind, Line: n.Line + lines, Text: n.Text, unquoted: n.unquoted}
	for _, item := range n.Items {
		c.Items = append(c.Items, item.Copy(lines, nulls))
	}
	for _, f := range n.Fields {
		if nulls || f.Value.Kind != Null {
			c.Fields = append(c.Fields, Field{f.Name, f.Line + lines, f.Value.Copy(lines, nulls)})
		}
	}
	return c
}

// Weight counts the values in n, which may be nil, and one more for every 32 bytes of their text.
func (n *Node) Weight() (weight int) {
	if n == nil {
		return 0
	}
	for _, item := range n.Items {
		weight += item.Weight()
	}
	for _, f := range n.Fields {
		weight += len(f.Name)/32 + f.Value.Weight()
	}
	return weight + 1 + len(n.Text)/32
}
