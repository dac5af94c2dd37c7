package yamlfile

import "go.yaml.in/yaml/v4"

const badTag = "a tag is unknown or does not fit its value; quote a value that starts with !"

// builder turns the library's nodes into ours. It resolves aliases and merge
// keys without copying, and charges the file for what a copy would cost.
type builder struct {
	offset  int                    // lines before the document
	anchors map[*yaml.Node]*anchor // those whose values are complete
	values  int
	bytes   int
}

type anchor struct {
	node                  *Node
	height, values, bytes int
}

func (b *builder) spent() bool { return b.values > maxValues || b.bytes > maxExpanded }

// build also returns how many levels of lists and maps the value has.
func (b *builder) build(y *yaml.Node, depth int) (n *Node, height int, err *Error) {
	line := b.offset + y.Line
	values, bytes := b.values, b.bytes
	if y.Anchor != "" && y.Kind == yaml.ScalarNode && y.Style == 0 && y.Value == "" {
		return nil, 0, errorAt(line, "an anchor has no value; quote a value that starts with &")
	}
	switch y.Kind {
	case yaml.AliasNode:
		a := b.anchors[y.Alias]
		if a == nil {
			return nil, 0, errorAt(line, "an alias lies inside its own anchor")
		}
		n, height = a.node, a.height
		b.values, b.bytes = b.values+a.values, b.bytes+a.bytes
	case yaml.ScalarNode:
		n, err = scalar(y, line)
		b.values, b.bytes = b.values+1, b.bytes+len(y.Value)
	default:
		n, height, err = b.collection(y, depth)
		b.values++
	}
	switch {
	case err != nil:
		return nil, 0, err
	case depth+height > maxDepth:
		return nil, 0, tooDeep(line)
	case b.spent():
		return nil, 0, errorAt(line, "with aliases expanded, the file has more than %d values or %d MiB", maxValues, maxExpanded>>20)
	}
	if y.Anchor != "" {
		if b.anchors == nil {
			b.anchors = map[*yaml.Node]*anchor{}
		}
		b.anchors[y] = &anchor{n, height, b.values - values, b.bytes - bytes}
	}
	return n, height, nil
}

func (b *builder) collection(y *yaml.Node, depth int) (*Node, int, *Error) {
	line := b.offset + y.Line
	if depth >= maxDepth {
		return nil, 0, tooDeep(line)
	}
	if y.Style&yaml.TaggedStyle != 0 && y.Tag != "!!map" && y.Tag != "!!seq" {
		return nil, 0, errorAt(line, badTag)
	}
	children, tallest := make([]*Node, len(y.Content)), 0
	for i, content := range y.Content {
		child, height, err := b.build(content, depth+1)
		if err != nil {
			return nil, 0, err
		}
		children[i], tallest = child, max(tallest, height)
	}
	if y.Kind == yaml.SequenceNode {
		return &Node{Kind: List, Line: line, Items: children}, tallest + 1, nil
	}
	fields, err := b.fields(y, children)
	return &Node{Kind: Map, Line: line, Fields: fields}, tallest + 1, err
}

func (b *builder) fields(y *yaml.Node, children []*Node) ([]Field, *Error) {
	fields := make([]Field, 0, len(children)/2)
	var merged []*Node
	for i := 0; i < len(children); i += 2 {
		key, value, line := children[i], children[i+1], b.offset+y.Content[i].Line
		switch {
		case key.Kind == List || key.Kind == Map:
			return nil, errorAt(line, "a key must be text, not %s; is this a template that was not rendered?", key.Kind)
		case y.Content[i].Tag != "!!merge" || y.Content[i].Style&^yaml.TaggedStyle != 0:
			fields = append(fields, Field{Name: key.Text, Line: line, Value: value})
		case value.Kind == List:
			merged = append(merged, value.Items...)
		default:
			merged = append(merged, value)
		}
	}
	if merged == nil {
		return fields, nil
	}
	// A map's own keys win, and then the earlier of those merged. A key that
	// one source repeats stays repeated, for Decode to report.
	source := make(map[string]int, len(fields))
	for _, f := range fields {
		source[f.Name] = -1
	}
	for i, m := range merged {
		if m.Kind != Map {
			return nil, errorAt(b.offset+y.Line, "the merge key << takes a map or a list of maps, not %s", m.Kind)
		}
		for _, f := range m.Fields {
			if from, taken := source[f.Name]; !taken || from == i {
				source[f.Name] = i
				fields = append(fields, f)
			}
		}
	}
	return fields, nil
}
