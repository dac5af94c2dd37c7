// Package terminal writes for people: colour where it is welcome, tables that fit the window, and questions.
package terminal

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/nigari-dev/nigari/internal/diffmarks"
	"github.com/nigari-dev/nigari/internal/words"
)

// Style is a look that text can have. The zero Style is plain.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Screen is standard output or standard error. It is safe for concurrent use.
type Screen struct {
	// Terminal tells that a person is looking.
	Terminal bool
	// Redraws tells that the cursor can be moved.
	Redraws bool
	// Color tells that styles are shown.
	Color bool
	// Size returns the window's columns and rows. It is set if Terminal is.
	Size func() (columns, rows int)

	mu  sync.Mutex
	to  io.Writer
	err error
}

// NewScreen finds out what w can show, heeding TERM and NO_COLOR.
func NewScreen(w io.Writer, getenv func(string) string) *Screen {
	s := &Screen{to: w}
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return s
	}
	s.Terminal = true
	s.Redraws = getenv("TERM") != "dumb" && takesEscapes(file)
	s.Color = s.Redraws && getenv("NO_COLOR") == ""
	s.Size = func() (int, int) {
		columns, rows, err := term.GetSize(int(file.Fd()))
		if err != nil || columns <= 0 || rows <= 0 {
			return 80, 24
		}
		return columns, rows
	}
	return s
}

// Write passes p on as it is. After one write has failed, all do.
func (s *Screen) Write(p []byte) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		n, s.err = s.to.Write(p)
	}
	return n, s.err
}

// Err returns the error of the first write that failed.
func (s *Screen) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Print writes text as it is. [Screen.Err] tells of a failure.
func (s *Screen) Print(text string) { _, _ = io.WriteString(s, text) }

// Say formats a line and writes it inert.
func (s *Screen) Say(format string, args ...any) {
	s.Print(words.Inert(fmt.Sprintf(format, args...)) + "\n")
}

// Paint makes text inert and gives it a style, if the screen shows styles.
func (s *Screen) Paint(style Style, text string) string {
	text = words.Inert(text)
	if !s.Color || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Diff makes a plan's diff inert, and colours each line by its symbol.
func (s *Screen) Diff(diff string) string {
	var out strings.Builder
	styles := map[byte]Style{diffmarks.Added: Green, diffmarks.Removed: Red, diffmarks.Replaced: Red, diffmarks.Changed: Yellow, diffmarks.Read: Cyan, diffmarks.Heading: Bold}
	marks := diffmarks.Of(diff)
	for i, line := range slices.Collect(strings.Lines(diff)) {
		line = strings.TrimSuffix(line, "\n")
		out.WriteString(s.Paint(styles[marks[i]], line) + "\n")
	}
	return out.String()
}
