package tofu

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/nearest"
)

const (
	maxProblems = 50
	maxValues   = 1 << 20
	maxJSON     = 16 << 20
)

// Conform makes a whole configuration of a partial one, as OpenTofu does of a block of HCL.
// Absent attributes become null and absent blocks empty. Values are converted to their
// types, and lose their marks. One object may stand for a list of one block, and the reverse.
//
// It refuses an unknown name or value, a missing required attribute, a value for one that
// only the provider sets, a wrong type or number of blocks, and more than 1,048,576 values.
// The error is an [*Error] with the path of each of the first 50 problems, and quotes no
// value. A path into a set holds the element's place in v.
func (b *Block) Conform(v cty.Value) (cty.Value, error) {
	v, problems := conformBlock(b, v)
	if len(problems) > 0 {
		return cty.NilVal, &Error{Step: StepConform, Diagnostics: problems}
	}
	return v, nil
}

// ConformJSON is [Block.Conform] for a plain JSON object of up to 16 MiB. Numbers keep
// their digits. An empty document is an empty object; a repeated key is refused.
func (b *Block) ConformJSON(data []byte) (cty.Value, error) {
	refuse := func(why string) (cty.Value, error) {
		return cty.NilVal, &Error{Step: StepConform, Diagnostics: []Diagnostic{{Summary: "invalid JSON", Detail: why}}}
	}
	if len(data) > maxJSON {
		return refuse("it is larger than 16 MiB")
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if len(bytes.TrimSpace(data)) == 0 {
		return b.Conform(cty.NilVal)
	}
	v, err := ctyjson.Unmarshal(data)
	if err != nil {
		return refuse(err.Error())
	}
	return b.Conform(v)
}

// A conformer collects problems. What it returns is of use only if there are none.
type conformer struct {
	problems   []Diagnostic
	values     int
	collisions int
}

func conformBlock(b *Block, v cty.Value) (cty.Value, []Diagnostic) {
	var c conformer
	v, _ = v.Unmark()
	if v.IsNull() {
		v = cty.EmptyObjectVal
	}
	v = c.block(b, v, nil)
	return v, c.problems
}

func (c *conformer) refuse(path cty.Path, format string, args ...any) cty.Value {
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, Diagnostic{Summary: fmt.Sprintf(format, args...), Path: path})
	}
	return cty.DynamicVal
}

func (c *conformer) exhausted() bool { return len(c.problems) >= maxProblems || c.values > maxValues }

// admit unmarks v, and reports whether to look into it.
func (c *conformer) admit(v cty.Value, path cty.Path) (cty.Value, bool) {
	if !c.spend(1, path) {
		return cty.DynamicVal, false
	}
	v, _ = v.Unmark()
	if !v.IsKnown() {
		return c.refuse(path, "the value is not known yet"), false
	}
	if len(path) > ctyjson.MaxDepth {
		return c.refuse(path[:1], "nested more than %d levels deep", ctyjson.MaxDepth), false
	}
	return v, true
}

func (c *conformer) spend(values int, path cty.Path) bool {
	if c.exhausted() {
		return false
	}
	c.values += values
	if c.values > maxValues {
		c.refuse(path, "the configuration has more than %d values", maxValues)
	}
	return !c.exhausted()
}

// members returns what v holds under each name, and refuses names that t lacks.
func (c *conformer) members(v cty.Value, t cty.Type, path cty.Path) (map[string]cty.Value, bool) {
	if v.IsNull() || !isMapping(v.Type()) {
		c.mismatch(path, "an object", v)
		return nil, false
	}
	given := v.AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !t.HasAttribute(name) && !c.exhausted() {
			c.refuse(path.GetAttr(name), "unknown attribute%s", nearest.Hint(name, slices.Collect(maps.Keys(t.AttributeTypes()))))
		}
	}
	return given, c.spend(len(t.AttributeTypes()), path)
}

func (c *conformer) block(b *Block, v cty.Value, path cty.Path) cty.Value {
	v, ok := c.admit(v, path)
	if !ok {
		return v
	}
	given, ok := c.members(v, b.ImpliedType(), path)
	if !ok {
		return cty.DynamicVal
	}
	values := make(map[string]cty.Value, len(b.Attributes)+len(b.Blocks))
	for _, name := range slices.Sorted(maps.Keys(b.Attributes)) {
		values[name] = c.attribute(b.Attributes[name], given[name], path.GetAttr(name))
	}
	for _, name := range slices.Sorted(maps.Keys(b.Blocks)) {
		values[name] = c.blocks(b.Blocks[name], given[name], path.GetAttr(name))
	}
	return cty.ObjectVal(values)
}

func (c *conformer) attribute(a *Attribute, v cty.Value, path cty.Path) cty.Value {
	switch {
	case v.IsNull() && a.Required:
		return c.refuse(path, "a value is required")
	case v.IsNull():
		return cty.NullVal(a.Type)
	case !a.Required && !a.Optional:
		return c.refuse(path, "only the provider sets this attribute")
	case a.Nested == nil:
		return c.value(v, a.Type, path)
	case a.Nested.single():
		return c.block(a.Nested.Block, v, path)
	}
	return c.collection(v, a.Type, path, func(v cty.Value, path cty.Path) cty.Value {
		if v.IsNull() {
			return cty.NullVal(a.Nested.ImpliedType())
		}
		return c.block(a.Nested.Block, v, path)
	})
}

func (c *conformer) blocks(n *Nested, v cty.Value, path cty.Path) cty.Value {
	v, ok := c.admit(v, path)
	if !ok {
		return v
	}
	each := func(v cty.Value, path cty.Path) cty.Value { return c.block(n.Block, v, path) }
	count := 1
	switch {
	case v.IsNull():
		count = 0
	case isSequence(v.Type()), n.Nesting == NestingMap && isMapping(v.Type()):
		count = v.LengthInt()
	}
	switch {
	case count < n.MinItems:
		return c.refuse(path, "too few blocks: %d, where the least is %d", count, n.MinItems)
	case count == 0:
		return n.absent()
	case n.single() && count > 1:
		return c.refuse(path, "too many blocks: %d, where the most is 1", count)
	case n.MaxItems > 0 && count > n.MaxItems:
		return c.refuse(path, "too many blocks: %d, where the most is %d", count, n.MaxItems)
	case n.single() && isSequence(v.Type()):
		return each(v.AsValueSlice()[0], path)
	case n.single():
		return each(v, path)
	case n.Nesting != NestingMap && isMapping(v.Type()):
		v = cty.TupleVal([]cty.Value{v})
	}
	if n.blockType() == cty.DynamicPseudoType && (n.Nesting == NestingMap && isMapping(v.Type()) || n.Nesting == NestingList && isSequence(v.Type())) {
		return c.structure(v, path, each)
	}
	return c.collection(v, n.attributeType(), path, each)
}

// absent returns the value of a nested block that is not written.
func (n *Nested) absent() cty.Value {
	dynamic := n.blockType() == cty.DynamicPseudoType
	switch {
	case n.Nesting == NestingSingle:
		return cty.NullVal(n.ImpliedType())
	case n.Nesting == NestingGroup:
		return n.mapMembers(cty.NullVal(n.ImpliedType()),
			func(_ string, _ *Attribute, v cty.Value) cty.Value { return v },
			func(_ string, n *Nested, _ cty.Value) cty.Value { return n.absent() })
	case dynamic && n.Nesting == NestingList:
		return cty.EmptyTupleVal
	case dynamic:
		return cty.EmptyObjectVal
	}
	return empty(n.attributeType())
}
