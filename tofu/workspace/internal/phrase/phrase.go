package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// NameFrom returns key as a manifest in the given namespace would write it.
func NameFrom(namespace string, key manifest.Key) string {
	if key.Namespace == namespace {
		return key.Name
	}
	return key.String()
}

// ListOf joins names, and counts those beyond the first twenty.
func ListOf(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

// Clip bounds a message, which is stored with every later status. The log has it whole.
func Clip(message string) string { return ClipTo(message, 16<<10) }

// ClipTo keeps the start and the end of a message that has more than most characters.
func ClipTo(message string, most int) string {
	runes := []rune(message)
	if len(runes) <= most {
		return message
	}
	return string(runes[:most/2]) + "\n… (the run's log has the rest)\n" + string(runes[len(runes)-most/2:])
}

// Locked tells of a third party's lock.
func Locked(holder state.LockInfo) (message string, details *manifest.Details) {
	message = fmt.Sprintf("%q has held the state's lock since %s; if they are done, break it", holder.Who, holder.Since.UTC().Format(time.RFC3339))
	return message, WithHint(Facts("lock", holder.ID, "holder", holder.Who), manifest.HintUnlock, holder.ID)
}

// Facts returns details that have some facts, each given as its name and then its value.
func Facts(namesAndValues ...string) *manifest.Details {
	facts := map[string]string{}
	for pair := range slices.Chunk(namesAndValues, 2) {
		facts[pair[0]] = pair[1]
	}
	return &manifest.Details{Facts: facts}
}

// WithHint returns a copy of some details, which may be nil, with one more hint.
func WithHint(details *manifest.Details, action manifest.HintAction, argument string) *manifest.Details {
	return WithHints(details, manifest.Hint{Action: action, Argument: argument})
}

// WithHints is [WithHint] for any number. With none, it returns the details as they are.
func WithHints(details *manifest.Details, hints ...manifest.Hint) *manifest.Details {
	if len(hints) == 0 {
		return details
	}
	more := *cmp.Or(details, &manifest.Details{})
	more.Hints = slices.Concat(more.Hints, hints)
	return &more
}

// Relative names a Workspace that a manifest of that namespace does not name. It hides another tenant's.
func Relative(namespace string, key manifest.Key) string {
	if key.Namespace == namespace {
		return key.Name
	}
	return "(another namespace's)"
}
