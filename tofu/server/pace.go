package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"time"
)

// slowest is the least that a client must send or accept in a second, once its patience is spent.
const slowest = 16 << 10

// pacedWriter gives each write a deadline, and none to the time between writes, so that a
// quiet stream stays open and a stalled client does not. Deadlines that cannot be set are
// those of a connection that has ended.
type pacedWriter struct {
	http.ResponseWriter
	control  *http.ResponseController
	patience time.Duration
	status   int
	// access ends when the caller's does; see watchAccess.
	access context.Context
	begun  bool // a piece of the body was written
}

func pace(w http.ResponseWriter, r *http.Request, patience time.Duration) *pacedWriter {
	p := &pacedWriter{ResponseWriter: w, control: http.NewResponseController(w), patience: patience, access: context.Background()}
	if r.ContentLength != 0 { // also for a body that nobody reads but net/http, which drains it
		_ = p.control.SetReadDeadline(time.Now().Add(patience))
	}
	return p
}

// paceBody returns a copy of r, since net/http must still know the body of its own.
func (p *pacedWriter) paceBody(r *http.Request) *http.Request {
	if r.ContentLength == 0 {
		return r
	}
	paced := *r
	paced.Body = &pacedBody{ReadCloser: r.Body, writer: p}
	return &paced
}

func (p *pacedWriter) WriteHeader(status int) {
	p.status = status
	p.ResponseWriter.WriteHeader(status)
}

// Write cuts off the answer of a caller that has lost its access. The first piece always passes,
// so that a change that was made is confirmed, and a refusal is explained.
func (p *pacedWriter) Write(data []byte) (written int, err error) {
	if p.status == 0 {
		p.status = http.StatusOK
	}
	for len(data) > 0 && err == nil {
		if refusal := lostAccess(p.access); refusal != nil && p.begun {
			return written, refusal
		}
		p.begun = true
		piece := data[:min(len(data), 16*slowest)]
		err = p.within(func() error {
			n, err := p.ResponseWriter.Write(piece)
			written, data = written+n, data[n:]
			return err
		})
	}
	return written, err
}

// refuse ends a stream of JSON lines with one that says why its caller has lost access.
func (p *pacedWriter) refuse(line any) {
	_ = p.within(func() error { return json.NewEncoder(p.ResponseWriter).Encode(line) }) // nobody else is left to tell
	_ = p.flush()
}

func (p *pacedWriter) flush() error { return p.within(p.control.Flush) }

func (p *pacedWriter) within(write func() error) error {
	p.end()
	defer func() { _ = p.control.SetWriteDeadline(time.Time{}) }()
	return write()
}

// end sets the deadline for what is still buffered.
func (p *pacedWriter) end() { _ = p.control.SetWriteDeadline(time.Now().Add(p.patience)) }

// pacedBody fails once its sender has paused for too long, or has been too slow on the whole.
type pacedBody struct {
	io.ReadCloser
	writer *pacedWriter
	behind time.Duration
	ended  bool
}

func (b *pacedBody) Read(into []byte) (int, error) {
	if b.ended {
		return 0, io.EOF
	}
	start := time.Now()
	_ = b.writer.control.SetReadDeadline(start.Add(b.writer.patience - b.behind))
	n, err := b.ReadCloser.Read(into)
	b.behind = max(0, b.behind+time.Since(start)-time.Duration(n)*time.Second/slowest)
	if refusal := lostAccess(b.writer.access); refusal != nil {
		return 0, refusal
	}
	switch {
	case errors.Is(err, io.EOF):
		b.ended = true
		_ = b.writer.control.SetReadDeadline(time.Time{}) // or it would end a long answer
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = problem(http.StatusRequestTimeout, "too_slow", "the body came too slowly")
	case err != nil:
		err = invalid("the body was cut short")
	}
	return n, err
}
