package deciding

import (
	"sync"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// Machine says which Workspaces this engine may run, and how it gets their modules.
type Machine struct {
	Modules   driver.Modules
	Pools     []string
	PoolsOnly bool
}

// Assessor assesses Workspaces as one view of the store shows them.
type Assessor struct {
	View    *catalog.View
	db      *records.DB
	catalog *catalog.Catalog
	machine Machine
	mode    Mode
	// forecasts holds what a dry run has found so far, by manifest.Key, as a *forecast.
	forecasts sync.Map
}

// Assessor returns an assessor for a view.
func (m Machine) Assessor(v *catalog.View, mode Mode) *Assessor {
	return &Assessor{View: v, db: v.DB, catalog: v.Catalog, machine: m, mode: mode}
}

// Mode says whether what is assessed through a view is also carried out.
type Mode int

const (
	// Live is the mode of all that is carried out.
	Live Mode = iota
	// DryRun is the mode of a plan, which takes no lock and stores nothing. A parent's planned
	// outputs stand in for its published ones.
	DryRun
)

// Position is what a Workspace's place in the graph means for it.
type Position struct {
	// Cycle is a path from the Workspace back to itself, if there is one.
	Cycle []manifest.Key
	// Fleet, if it is at hand, spares a deletion reading every manifest to find its children.
	Fleet *catalog.Fleet
	// Chain, if set, estimates how long this run and those that wait for it will take.
	Chain func() time.Duration
}
