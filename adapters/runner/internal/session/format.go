package session

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// PrintData writes a value as "json" or "yaml".
func (a *App) PrintData(format string, value any) error {
	if format == "yaml" {
		text, err := manifest.YAML(value)
		if err == nil {
			a.PrintExact(string(text))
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
	a.Out.Print(words.InertJSON(text.String()))
	return nil
}

// PrintExact writes text that a program may read: unchanged, except to a terminal.
func (a *App) PrintExact(text string) {
	if a.Out.Terminal {
		text = strings.TrimSuffix(words.Inert(text), "\n") + "\n"
	}
	a.Out.Print(text)
}

// Ago places a time relative to now, as in "5m ago" and "in 2h".
func Ago(t time.Time) string {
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

// Timestamp writes a time for a history, alike on every machine.
func Timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
