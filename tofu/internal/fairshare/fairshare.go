// Package fairshare is the rule by which namespaces share the slots for runs, and the words for a
// run that has to wait. The engine, the scheduler and the dispatcher all go by it.
package fairshare

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Patience is how long a run waits before it is told behind what. Most waits are shorter, and
// not worth a line.
const Patience = 3 * time.Second

// Slots are the room for runs.
type Slots struct {
	// Common are for any run.
	Common int
	// Spare are beyond those, and only for a namespace that has no run.
	Spare int
}

// Admit reports whether a run may start while all runs are in progress, own of them in its namespace.
func (s Slots) Admit(all, own int) bool {
	return all < s.Common || own == 0 && all < s.Common+s.Spare
}

// AtMaxRuns reports whether a namespace has as many runs as it may. A maxRuns of 0 is no limit.
func AtMaxRuns(own, maxRuns int) bool { return maxRuns > 0 && own >= maxRuns }

// Behind says what keeps a run of a namespace from starting, given those that are ahead of it. It
// is for that namespace's readers, so it only counts the runs of others.
func Behind(namespace string, maxRuns int, ahead []manifest.Key) string {
	var own []string
	for _, key := range ahead {
		if key.Namespace == namespace {
			own = append(own, key.Name)
		}
	}
	others := len(ahead) - len(own)
	switch {
	case AtMaxRuns(len(own), maxRuns):
		return fmt.Sprintf("queued behind %s: its namespace has maxRuns: %d", few(own), maxRuns)
	case len(ahead) == 0:
		return "queued for a free slot"
	case others == 0:
		return "queued for a free slot, behind " + few(own)
	case len(own) == 0:
		return "queued for a free slot, behind " + runsOfOthers(others)
	}
	return fmt.Sprintf("queued for a free slot, behind %s and %s", few(own), runsOfOthers(others))
}

func few(names []string) string {
	const most = 5
	slices.Sort(names)
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func runsOfOthers(n int) string {
	if n == 1 {
		return "1 run of another namespace"
	}
	return fmt.Sprintf("%d runs of other namespaces", n)
}
