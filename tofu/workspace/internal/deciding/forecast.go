package deciding

import (
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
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
