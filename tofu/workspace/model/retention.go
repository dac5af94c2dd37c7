package model

import (
	"time"

	"github.com/nigari-dev/nigari/state"
)

// Retention says how much of the past a store keeps. The zero Retention has safe defaults.
// Nothing that a current record, a destroy or an orphan's restore needs is ever removed.
type Retention struct {
	// Runs is how many of a Workspace's runs are kept with their logs: that many that
	// applied or decided something, and that many others. The default is 100.
	Runs int
	// Snapshots is how long a module's snapshot is kept even if nothing uses it.
	// The default is a week.
	Snapshots time.Duration
	States    state.Retention
}
