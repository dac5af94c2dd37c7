package progress

import (
	"fmt"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Look returns the mark and the style that stand for an outcome.
func Look(o workspace.Outcome) (mark string, style terminal.Style) {
	switch o {
	case workspace.Applied, workspace.Deleted, workspace.NoChanges:
		return "✓", terminal.Green
	case workspace.Planned, workspace.Drifted:
		return "~", terminal.Yellow
	case workspace.Waiting:
		return "?", terminal.Yellow
	case workspace.Failed, workspace.Interrupted:
		return "✗", terminal.Red
	case workspace.Blocked:
		return "-", terminal.Red
	case workspace.Running:
		return "…", terminal.Cyan
	}
	return "·", terminal.Faint
}

// Elapsed returns a length of time, as in "0.4s", "12s", "3m07s" and "1h02m".
func Elapsed(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case seconds < 10:
		return fmt.Sprintf("%.1fs", d.Truncate(100*time.Millisecond).Seconds())
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// Headline returns the line that says most of a message: OpenTofu's first error, or else
// the first that is not blank.
func Headline(message string) string {
	if _, rest, ok := strings.Cut(message, "\nError: "); ok {
		message = rest
	}
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		if line != "" {
			return line
		}
	}
	return ""
}
