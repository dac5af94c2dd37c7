package phrase

import (
	"fmt"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Command spells out a command line for a Workspace.
func Command(verb string, key manifest.Key, args ...string) string {
	words := append([]string{"nigari", verb, key.Name}, args...)
	if key.Namespace != manifest.DefaultNamespace {
		words = append(words, "-n", key.Namespace)
	}
	return strings.Join(words, " ")
}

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

// LockedMessage tells of a third party's lock.
func LockedMessage(key manifest.Key, holder state.LockInfo) string {
	return fmt.Sprintf("%q has held the state's lock since %s; if they are done, run `%s`",
		holder.Who, holder.Since.UTC().Format(time.RFC3339), Command("unlock", key, holder.ID))
}
