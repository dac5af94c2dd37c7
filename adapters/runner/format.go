package runner

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// printData writes a value as "json" or "yaml".
func (a *app) printData(format string, value any) error {
	if format == "yaml" {
		text, err := manifest.YAML(value)
		if err == nil {
			a.printExact(string(text))
		}
		return err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	a.out.Print(words.InertJSON(text.String()))
	return nil
}

// printExact writes text that a program may read: unchanged, except to a terminal.
func (a *app) printExact(text string) {
	if a.out.Terminal {
		text = strings.TrimSuffix(words.Inert(text), "\n") + "\n"
	}
	a.out.Print(text)
}

// ago places a time relative to now, as in "5m ago" and "in 2h".
func ago(t time.Time) string {
	d, format := time.Since(t), "%d%s ago"
	if d <= -time.Second {
		d, format = -d, "in %d%s"
	}
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf(format, d/time.Second, "s")
	case d < time.Hour:
		return fmt.Sprintf(format, d/time.Minute, "m")
	case d < 2*day:
		return fmt.Sprintf(format, d/time.Hour, "h")
	}
	return fmt.Sprintf(format, d/day, "d")
}

// timestamp writes a time for a history, alike on every machine.
func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
