package tofu

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// A checker finds where a provider strayed from the configuration or from its own plan.
// It quotes no value, since any may be a secret.
type checker struct{ faults []Diagnostic }

func (c *checker) fault(path cty.Path, detail string) {
	if len(c.faults) < maxProblems {
		c.faults = append(c.faults, broken(path, detail))
	}
}

func (c *checker) planned(b *Block, prior, config, planned cty.Value, path cty.Path) {
	if !present(config) || !present(planned) {
		if !same(config, planned) {
			c.fault(path, "The plan does not have the objects that are configured.")
		}
		return
	}
	for _, name := range slices.Sorted(maps.Keys(b.Attributes)) {
		a := b.Attributes[name]
		c.plannedAttribute(a, member(prior, name, a.Type), config.GetAttr(name), member(planned, name, a.Type), path.GetAttr(name))
	}
	for _, name := range slices.Sorted(maps.Keys(b.Blocks)) {
		c.plannedEach(b.Blocks[name], member(prior, name, cty.DynamicPseudoType), config.GetAttr(name),
			member(planned, name, cty.DynamicPseudoType), path.GetAttr(name))
	}
}

func (c *checker) plannedAttribute(a *Attribute, prior, config, planned cty.Value, path cty.Path) {
	switch {
	case same(config, planned), a.Computed && config.IsNull():
	case config.IsNull():
		c.fault(path, "The plan sets an attribute that is neither configured nor computed.")
	case !prior.IsNull() && same(prior, planned):
		// The provider holds the two to mean the same.
	case a.Nested != nil:
		c.plannedEach(a.Nested, prior, config, planned, path)
	default:
		c.fault(path, "The planned value is not the configured one.")
	}
}

func (c *checker) plannedEach(n *Nested, prior, config, planned cty.Value, path cty.Path) {
	switch {
	case n.single() || !present(config) || !present(planned):
		c.planned(n.Block, prior, config, planned, path)
	case n.Nesting == NestingSet && !planned.IsWhollyKnown():
		// Its elements cannot be paired, or even counted.
	case !planned.CanIterateElements() || config.LengthInt() != planned.LengthInt():
		c.fault(path, "The plan does not have the objects that are configured.")
	case n.Nesting != NestingSet:
		for key, object := range config.Elements() {
			c.planned(n.Block, element(prior, key), object, element(planned, key), path.Index(key))
		}
	}
}

// applied checks that actual has all that was known of planned.
func (c *checker) applied(planned, actual cty.Value, path cty.Path) {
	if !fulfils(planned, actual, func(key, planned, actual cty.Value, attribute bool) bool {
		if attribute {
			c.applied(planned, actual, path.GetAttr(key.AsString()))
		} else {
			c.applied(planned, actual, path.Index(key))
		}
		return true
	}) {
		c.fault(path, "The result is not what it planned.")
	}
}

type partFunc func(key, planned, actual cty.Value, attribute bool) bool

// fulfils compares the outsides of two values, and leaves their parts to part.
func fulfils(planned, actual cty.Value, part partFunc) bool {
	t := planned.Type()
	switch {
	case !planned.IsKnown():
		return !same(planned.Range().Includes(actual), cty.False)
	case planned.IsNull() || actual.IsNull() || t.IsPrimitiveType():
		return same(planned, actual)
	case !actual.CanIterateElements():
		return false
	case t.IsSetType():
		return fulfilsSet(planned, actual)
	case planned.LengthInt() != actual.LengthInt():
		return false
	}
	for key, v := range planned.Elements() {
		if !part(key, v, element(actual, key), t.IsObjectType()) {
			return false
		}
	}
	return true
}

func fulfilsWholly(_, planned, actual cty.Value, _ bool) bool {
	return fulfils(planned, actual, fulfilsWholly)
}

// fulfilsSet allows for elements that turn out equal once they are known.
func fulfilsSet(planned, actual cty.Value) bool {
	if planned.IsWhollyKnown() {
		return same(planned, actual)
	}
	wanted, got := planned.AsValueSlice(), actual.AsValueSlice()
	return len(got) <= len(wanted) &&
		eachHasPartner(len(wanted), len(got), func(w, g int) bool { return fulfils(wanted[w], got[g], fulfilsWholly) }) &&
		eachHasPartner(len(got), len(wanted), func(g, w int) bool { return fulfils(wanted[w], got[g], fulfilsWholly) })
}

// eachHasPartner looks first beside the last partner, since both sets are sorted.
func eachHasPartner(n, others int, match func(i, other int) bool) bool {
	other := 0
	for i := range n {
		tried := 0
		for ; tried < others && !match(i, other); tried++ {
			other = (other + 1) % others
		}
		if tried == others {
			return false
		}
	}
	return true
}
