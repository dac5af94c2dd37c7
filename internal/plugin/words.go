package plugin

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"
)

const (
	maxWords = 8 << 10
	maxLine  = 2 << 10
)

// Routine log lines explain no crash, and they quote requests, with their secrets.
var routine = regexp.MustCompile(`"@level":"(trace|debug|info)"|^[0-9/:.TZ+ -]*\[(TRACE|DEBUG|INFO)\]`)

// lastWords keeps the end of what a process prints or, after a panic, the start of that.
type lastWords struct {
	log io.Writer

	mu       sync.Mutex
	line     []byte
	kept     []byte
	panicked bool
}

func (w *lastWords) Write(b []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.log != nil {
		_, _ = w.log.Write(b) // the process must be drained whatever becomes of the log
	}
	for part := range bytes.Lines(b) {
		text, ended := bytes.CutSuffix(part, []byte("\n"))
		w.line = append(w.line, text[:min(len(text), maxLine-len(w.line))]...)
		if ended {
			w.keepLine()
		}
	}
	return len(b), nil
}

func (w *lastWords) keepLine() {
	line := w.line
	w.line = w.line[:0]
	if !w.panicked && (bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: "))) {
		w.kept, w.panicked = w.kept[:0], true
	}
	if w.panicked && len(w.kept)+len(line) >= maxWords || routine.Match(line) {
		return
	}
	w.kept = append(append(w.kept, line...), '\n')
	for len(w.kept) > maxWords {
		_, w.kept, _ = bytes.Cut(w.kept, []byte("\n"))
	}
}

func (w *lastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.line) > 0 {
		w.keepLine()
	}
	return strings.TrimSpace(string(w.kept))
}
