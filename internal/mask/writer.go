package mask

import (
	"bytes"
	"io"
	"strings"
)

const (
	// maxLine is the length at which a line is passed on unfinished.
	maxLine = 1 << 20
	// lookBack is how much of the text already passed on is searched again.
	lookBack = 64
)

// Writer returns a writer that hides secrets in what it passes to w, however
// the text is cut into writes. Close passes on the rest and leaves w open.
//
// It passes on whole lines, and holds back one that ends in the first four or
// more bytes of a secret. So of a secret wrapped over lines, three bytes can show.
// It is not safe for concurrent use.
func (m *Masker) Writer(w io.Writer) io.WriteCloser { return &writer{m: m, w: w} }

type writer struct {
	m    *Masker
	w    io.Writer
	buf  []byte
	done int // buf[:done] was passed on already
	held int // how much the last attempt could not pass on
}

func (w *writer) Write(p []byte) (int, error) {
	w.buf = append(w.buf, p...)
	long := len(w.buf)-w.done > w.held+maxLine
	if !long && bytes.IndexByte(p, '\n') < 0 {
		return len(p), nil
	}
	text := string(w.buf)
	spans := w.m.find(text)
	cut := w.m.undecided(text)
	for {
		before := cut
		if line := strings.LastIndexByte(text[:cut], '\n') + 1; !long || line > w.done {
			cut = line
		}
		for _, at := range spans {
			if at.start < cut && cut < at.end {
				cut = at.start
			}
		}
		if cut == before {
			break
		}
	}
	return len(p), w.pass(text, cut, spans)
}

func (w *writer) Close() error {
	text := string(w.buf)
	return w.pass(text, len(text), w.m.find(text))
}

func (w *writer) pass(text string, cut int, spans []span) error {
	w.held = len(text) - max(cut, w.done)
	if cut <= w.done {
		return nil
	}
	_, err := io.WriteString(w.w, cover(text[:cut], w.done, spans))
	w.done = min(cut, lookBack)
	w.buf = append(w.buf[:0], text[cut-w.done:]...)
	return err
}

// undecided returns the position from which s may be a secret that is yet to end.
func (m *Masker) undecided(s string) int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	end := max(strings.LastIndexByte(s, '\n')+1, len(s)-minAnywhere)
	squeezed := squeeze(s)
	for i := 0; i+minWord <= len(squeezed); i++ {
		if m.long.continues(squeezed[i:]) {
			return min(end, offsets(s)[i])
		}
	}
	return end
}
