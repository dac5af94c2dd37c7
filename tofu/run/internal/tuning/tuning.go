package tuning

import (
	"runtime"
	"runtime/debug"
)

// The sizes up to which a configuration's text and a state hold a few dozen resources.
const (
	smallConfig = 32 << 10
	smallState  = 128 << 10
)

// Small reports whether a command is sure to have few resources. With count or for_each,
// only the plan would tell how many there are, and that is too late.
func Small(config Survey, stateSize int) bool {
	return !config.MayName("count") && !config.MayName("for_each") && config.size <= smallConfig && stateSize <= smallState
}

// ForSmall suits a short-lived Go program with a small heap. It puts off garbage collection, which
// would cost a large one up to five times its memory. Once there are as many commands as cores,
// it spares each the threads that it could not use.
func ForSmall(commands int) []string {
	env := []string{"GOGC=1000", "GOMEMLIMIT=1GiB"}
	if commands >= runtime.GOMAXPROCS(0) {
		env = append(env, "GOMAXPROCS=1")
	}
	return env
}

// LargeState is the size from which `tofu show`, which holds a state many times over, takes
// more memory than the plan and the apply do.
const LargeState = 8 << 20

// Thrift has a Go program collect its garbage sooner.
func Thrift() []string { return []string{"GOGC=50"} }

// largePlan is the size of JSON from which reading and judging a plan leaves tens of megabytes of garbage.
const largePlan = 1 << 20

// MakeRoom hands that garbage back to the system before OpenTofu applies. This process is about to
// sit idle, so it would keep it for minutes, just while OpenTofu needs the most.
func MakeRoom(planSize int) {
	if planSize >= largePlan {
		debug.FreeOSMemory()
	}
}
