package yamlfile

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/spelling"
)

// word returns the value of an unquoted True, FALSE, Null or their like.
func (n *Node) word() (cty.Value, bool) {
	if !n.unquoted {
		return cty.NilVal, false
	}
	return spelling.Word(n.Text)
}

// Spelling returns how the words in a free-form value were typed, in the form that package
// spelling takes. It reports false if there is no word in n, which may be nil.
func (n *Node) Spelling() (cty.Value, bool) {
	none := cty.NullVal(cty.DynamicPseudoType)
	if n == nil {
		return none, false
	}
	if _, ok := n.word(); ok {
		return cty.StringVal(n.Text), true
	}
	if attributes := n.Spellings(); len(attributes) > 0 {
		return cty.ObjectVal(attributes), true
	}
	items, found := make([]cty.Value, len(n.Items)), false
	for i, item := range n.Items {
		var ok bool
		items[i], ok = item.Spelling()
		found = found || ok
	}
	if !found {
		return none, false
	}
	return cty.TupleVal(items), true
}

// Spellings returns the [Node.Spelling] of each field that has one.
func (n *Node) Spellings() map[string]cty.Value {
	if n == nil || n.Kind != Map {
		return nil
	}
	spellings := map[string]cty.Value{}
	for _, f := range n.Fields {
		if typed, ok := f.Value.Spelling(); ok {
			spellings[f.Name] = typed
		}
	}
	return spellings
}
