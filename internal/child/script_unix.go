//go:build unix

package child

import (
	"fmt"
	"math"
)

// A guard's script finds the child's group, waits for a line or the end of its input, and
// interrupts the group. The rest of it matters only if this process is not there to dismiss it.
//
// Descriptor 3 is the tether, and 4 has bwrap's reports: {"child-pid": N, ...} and then the exit.
const (
	toldGroup     = `read -r group || exit 0`
	reportedGroup = `read -r _ _ group _ <&4 || exit 0; group=${group%,}; echo "$group"`

	// outlasts waits up to $2 seconds for $1 to end. Since it keeps looking, the ID cannot have
	// gone to another process unnoticed.
	//
	// Providers are killed first, where /proc tells which they are. An OpenTofu that has lost its
	// backend writes its state only as it ends, and can do so once no provider holds it up.
	functions = `
outlasts() {
	left=$2
	while kill -0 "$1"; do
		[ "$left" = 0 ] && return 0
		left=$((left - 1))
		command -p sleep 1 || exit 0
	done
	return 1
}
kill_providers() {
	for stat in /proc/[0-9]*/stat; do
		read -r id name _ _ its_group _ <"$stat" || continue
		[ "$name $its_group" = "(terraform-provi) $group" ] && kill -s KILL "$id"
	done
	return 0
}
kill_group() { kill -s KILL -- "-$group"; }
`
	// lastChance is how many seconds OpenTofu then has.
	lastChance = 30
)

func guardScript(o Options) string {
	find := toldGroup
	if o.Sandbox != nil {
		find = reportedGroup
	}
	return fmt.Sprintf("trap '' HUP INT TERM PIPE; %s; %s read -r _; kill -s INT -- \"-$group\"; %s; exit 0", find, functions, afterInterrupt(o))
}

func afterInterrupt(o Options) string {
	// The end of a shell is not the end of its work, and a sandbox's leader is not its command.
	work := `"$group"`
	if o.Shell || o.Sandbox != nil {
		work = `"-$group"`
	}
	// With a second to spare, a supervisor that lives is always the first to act.
	grace := int64(math.Ceil(o.Grace.Seconds())) + 1
	overdue := fmt.Sprintf("outlasts %[1]s %[2]d && kill_providers && outlasts %[1]s %[3]d; kill_group", work, grace, lastChance)
	switch {
	case o.Grace == 0:
		overdue = ":"
	case o.Tether != nil:
		overdue = fmt.Sprintf("outlasts %s %d; kill_group", work, grace)
	}

	switch {
	case o.Tether != nil:
		return "{ " + overdue + "; } & read -r _ <&3; kill_group"
	case o.Sandbox != nil && !o.Shell:
		return "{ " + overdue + "; } & read -r _ <&4; kill_group"
	}
	return overdue
}
