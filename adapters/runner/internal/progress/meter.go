package progress

import (
	"fmt"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
)

// Meter shows how far one long job has come: on one line of a terminal, and elsewhere
// with a line every few seconds. It is safe for concurrent use.
type Meter struct {
	screen *terminal.Screen

	mu    sync.Mutex
	shown time.Time
}

// NewMeter returns a Meter that has shown nothing yet. Close it.
func NewMeter(screen *terminal.Screen) *Meter { return &Meter{screen: screen} }

// Set says how far the job has come.
func (m *Meter) Set(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch since := time.Since(m.shown); {
	case m.screen.Redraws && since >= frameInterval:
		columns, _ := m.screen.Size()
		m.screen.Print("\r" + words.Clip(words.Line(text), columns-1) + "\x1b[K")
	case since >= 5*time.Second:
		m.screen.Print(words.Line(text) + "\n")
	default:
		return
	}
	m.shown = time.Now()
}

// Close clears the line.
func (m *Meter) Close() {
	if m.screen.Redraws {
		m.screen.Print("\r\x1b[K")
	}
}

// Bytes returns a size, as in "512 B" and "1.5 MiB".
func Bytes(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1024, 0
	for ; size >= 1024; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}
