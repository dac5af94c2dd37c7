package tofu

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// propose lays config over prior: what the configuration leaves to the provider keeps
// its prior value. The provider plans from the result.
func (b *Block) propose(prior, config cty.Value) cty.Value {
	if !present(prior) {
		return config
	}
	return b.mapMembers(config, func(name string, a *Attribute, config cty.Value) cty.Value {
		prior := member(prior, name, a.Type)
		switch {
		case a.Computed && config.IsNull() && a.Optional && a.Nested != nil && a.Nested.wasConfigured(prior):
			return config
		case a.Computed && config.IsNull():
			return prior
		case a.Nested != nil:
			return a.Nested.proposeEach(prior, config)
		}
		return config
	}, func(name string, n *Nested, config cty.Value) cty.Value {
		return n.proposeEach(member(prior, name, cty.DynamicPseudoType), config)
	})
}

// proposeEach pairs objects by index or key or, in a set, by what is configured in them.
func (n *Nested) proposeEach(prior, config cty.Value) cty.Value {
	if !present(prior) {
		return config
	}
	partner := func(key, _ cty.Value) cty.Value { return element(prior, key) }
	switch {
	case n.single():
		partner = func(_, _ cty.Value) cty.Value { return prior }
	case n.Nesting == NestingSet:
		partner = n.setPartners(prior)
	}
	return n.mapObjects(config, func(key, object cty.Value) cty.Value { return n.propose(partner(key, object), object) })
}

// setPartners returns a function that hands out each prior object at most once.
func (n *Nested) setPartners(prior cty.Value) func(_, config cty.Value) cty.Value {
	// Partners agree on all that is not computed, so only those that hash alike are compared.
	hash := func(v cty.Value) int { return n.without(v, isComputed).Hash() }
	unused := map[int][]cty.Value{}
	for _, object := range prior.Elements() {
		h := hash(object)
		unused[h] = append(unused[h], object)
	}
	return func(_, config cty.Value) cty.Value {
		h := hash(config)
		i := slices.IndexFunc(unused[h], func(prior cty.Value) bool { return n.couldYield(config, prior) })
		if i < 0 {
			return cty.NilVal
		}
		found := unused[h][i]
		unused[h] = slices.Delete(unused[h], i, i+1)
		return found
	}
}

// couldYield reports whether prior differs from config only in what config leaves to the provider.
func (b *Block) couldYield(config, prior cty.Value) bool {
	if !present(config) || !present(prior) {
		return same(config, prior)
	}
	for name, a := range b.Attributes {
		config, prior := config.GetAttr(name), member(prior, name, a.Type)
		switch {
		case a.Computed && config.IsNull():
		case a.Nested != nil && a.Nested.couldYieldEach(config, prior):
		case !same(config, prior):
			return false
		}
	}
	for name, n := range b.Blocks {
		if !n.couldYieldEach(config.GetAttr(name), member(prior, name, cty.DynamicPseudoType)) {
			return false
		}
	}
	return true
}

func (n *Nested) couldYieldEach(config, prior cty.Value) bool {
	switch {
	case n.single():
		return n.couldYield(config, prior)
	case !present(config) || !present(prior) || n.Nesting == NestingSet:
		// OpenTofu does not pair the elements of a set within a set.
		return same(config, prior)
	case config.LengthInt() != prior.LengthInt():
		return false
	}
	for key, object := range config.Elements() {
		if !n.couldYield(object, element(prior, key)) {
			return false
		}
	}
	return true
}

// wasConfigured reports whether v holds a value that only a configuration can have set.
// Such a nested attribute was removed from the configuration, not left to the provider.
func (n *Nested) wasConfigured(v cty.Value) bool {
	if !present(v) {
		return false
	}
	objects := []cty.Value{v}
	if !n.single() {
		objects = v.AsValueSlice()
	}
	for _, object := range objects {
		for name, a := range n.Attributes {
			v := member(object, name, a.Type)
			if !v.IsNull() && (!a.Computed || a.Nested != nil && a.Nested.wasConfigured(v)) {
				return true
			}
		}
	}
	return false
}
