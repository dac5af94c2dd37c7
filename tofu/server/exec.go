package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/audittext"
	"github.com/nigari-dev/nigari/internal/exitcode"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

type execLine = api.ExecLine

// commandName finds a running command only for whoever started it.
type commandName struct {
	id, who string
	key     manifest.Key
}

// command is one that runs in this process.
type command struct {
	stdin     *io.PipeWriter
	interrupt func()
}

func (s *Server) exec(c *call) error {
	var r api.ExecRequest
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	if len(r.Args) == 0 || r.Args[0] == "" || slices.ContainsFunc(r.Args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return invalid("args must start with a program, and hold no NUL")
	}
	if _, err := s.engine.Get(c.ctx, c.key()); err != nil {
		return err
	}
	program := audittext.Command(r.Args)
	c.note("start " + program)
	if err := c.auditRead(); err != nil {
		return err
	}

	ctx, interrupt := context.WithCancel(c.ctx)
	defer interrupt()
	stdin, input := io.Pipe()
	defer stdin.Close()
	// A shell outlasts an interrupt, but not its input. That ends later, so that no other
	// program takes a part of it for the whole.
	context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, func() { input.Close() }) })
	name := commandName{strings.ToLower(rand.Text()), c.who.Name, c.key()}
	s.commands.Store(name, command{input, interrupt})
	defer s.commands.Delete(name)

	c.w.Header().Set("Content-Type", "application/x-ndjson")
	c.w.Header().Set("X-Accel-Buffering", "no")
	answer := &execAnswer{w: c.w, lost: interrupt}
	answer.send(execLine{ID: name.id})
	cmd := workspace.Command{
		Args:   r.Args,
		Stdout: lineWriter(func(p []byte) { answer.send(execLine{Stdout: p}) }),
		Stderr: lineWriter(func(p []byte) { answer.send(execLine{Stderr: p}) }),
	}
	if r.Stdin {
		cmd.Stdin = stdin
	} else {
		stdin.Close()
	}
	caller := c.caller()
	caller.Observe = func(e workspace.Event) { answer.send(execLine{Event: &e}) }
	ended := make(chan error, 1)
	go func() { ended <- s.engine.Exec(ctx, c.key(), cmd, caller) }()
	for interrupted := c.ctx.Done(); ; {
		select {
		case <-time.After(keepAlive):
			answer.send(execLine{})
		case <-interrupted:
			interrupted = nil
			answer.endIfRefused(c) // now, since the command may take its time to stop
		case failure := <-ended:
			last := c.endExec(ctx, program, failure)
			answer.endIfRefused(c)
			answer.send(last)
			return nil
		}
	}
}

// endExec audits a command's end, and returns the last line.
func (c *call) endExec(ctx context.Context, program string, failure error) execLine {
	status, err := exitcode.Of(failure)
	outcome, last := access.Succeeded, execLine{Done: true, Status: status}
	if failure != nil {
		outcome = access.Failed
	}
	c.subjects = nil
	c.note(audittext.End(status, err) + " " + program)
	c.auditOrLog(outcome, "")
	if err != nil && status == 0 && ctx.Err() != nil {
		last.Problem = problem(http.StatusConflict, "interrupted", "interrupted: %v", err)
	} else if err != nil { // whoever may run any command here may know why it could not
		last.Problem = problem(http.StatusConflict, api.CodeRefused, "%v", err)
	}
	return last
}

// execAnswer sends lines from several goroutines. Once one is lost, so are the rest.
type execAnswer struct {
	mu   sync.Mutex
	w    *pacedWriter
	lost func()
	err  error
	// refused is set once the caller was told that it has lost its access.
	refused bool
}

// endIfRefused sends the last line if the caller has lost its access.
func (a *execAnswer) endIfRefused(c *call) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if refusal := lostAccess(c.ctx); refusal != nil && !a.refused {
		a.refused, a.err = true, refusal
		a.w.refuse(execLine{Done: true, Problem: c.explain(refusal)})
	}
}

func (a *execAnswer) send(line execLine) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err == nil {
		a.err = json.NewEncoder(a.w).Encode(line)
	}
	if a.err == nil {
		a.err = a.w.flush()
	}
	if a.err != nil {
		a.lost()
	}
}

type lineWriter func([]byte)

func (w lineWriter) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, 64<<10) {
		w(piece)
	}
	return len(p), nil
}

func (s *Server) execInput(c *call) error {
	var r api.ExecInput
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	c.audited = true // the command is, and what is typed may be secret
	found, ok := s.commands.Load(commandName{c.r.PathValue("id"), c.who.Name, c.key()})
	if !ok {
		return problem(http.StatusNotFound, api.CodeNotFound, "no such command runs in this process; it has ended, or its input went to another replica")
	}
	cmd := found.(command)
	if r.Interrupt {
		cmd.interrupt()
	}
	// Input that nobody waits to see taken would leave a gap.
	defer context.AfterFunc(c.ctx, cmd.interrupt)()
	_, _ = io.Copy(cmd.stdin, bytes.NewReader(r.Stdin)) // a command need not read it all
	if r.End {
		cmd.stdin.Close()
	}
	return c.done(nil)
}
