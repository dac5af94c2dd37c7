package deciding

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// Forecast is what a Workspace's outputs will be once it is applied.
type Forecast struct {
	// Known is nil if there was no plan to tell.
	Known   outputs.Set
	Unknown map[string]bool
	// Provisional tells that even what is known rests on a guess.
	Provisional bool
}

// Foretell records a Workspace's forecast, for the plans of its children.
func (v *Assessor) Foretell(key manifest.Key, f *Forecast) { v.forecasts.Store(key, f) }

// expectedAll returns a copy of all the outputs that are expected, and whether an apply would use just those.
func (v *Assessor) expectedAll(key manifest.Key, p *catalog.Producer) (all outputs.Set, exact bool) {
	set, exact := v.expected(key, p, "")
	all = outputs.Set{}
	maps.Copy(all, set)
	if found, ok := v.forecasts.Load(key); ok {
		maps.Copy(all, found.(*Forecast).Known)
	}
	return all, exact
}

// lacks reports whether a producer's plan has an output that is not known yet, and is not among some.
func (v *Assessor) lacks(key manifest.Key, some outputs.Set) bool {
	found, ok := v.forecasts.Load(key)
	return !ok || slices.ContainsFunc(sets.SortedKeys(found.(*Forecast).Unknown), func(name string) bool { return some[name].Value == cty.NilVal })
}

// expected returns the outputs in which to look for a name, or with none for all, and
// whether they are the very ones that an apply would use.
func (v *Assessor) expected(key manifest.Key, p *catalog.Producer, name string) (set outputs.Set, exact bool) {
	if p.Published != nil {
		set = p.Published.Outputs
	}
	if v.mode == Live {
		return set, true
	}
	found, ok := v.forecasts.Load(key)
	if !ok {
		return set, p.NotReady == nil
	}
	if f := found.(*Forecast); f.Known != nil && !f.Unknown[name] && (name != "" || len(f.Unknown) == 0) {
		return f.Known, !f.Provisional
	}
	return set, false
}
