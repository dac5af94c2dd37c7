package client

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Exec is [workspace.Engine.Exec] on the server, where the command has no terminal. It returns
// the command's exit status, and an error only for what else went wrong. Observe may be nil.
//
// When ctx ends, the command is interrupted, and Exec waits for its end. A read of cmd.Stdin
// that is under way may outlast the call.
func (c *Client) Exec(ctx context.Context, key manifest.Key, cmd workspace.Command, observe func(workspace.Event)) (status int, err error) {
	following, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer hangUp(nil)
	stop := context.AfterFunc(ctx, func() { hangUp(context.Cause(ctx)) })
	defer func() { stop() }()

	r := request{method: http.MethodPost, path: c.at(key) + "/exec", json: api.ExecRequest{Args: cmd.Args, Stdin: cmd.Stdin != nil}, slow: true}
	err = c.do(following, r, func(answer *http.Response) error {
		lines := bufio.NewScanner(answer.Body)
		for lines.Buffer(nil, maxAnswer); lines.Scan(); {
			var line api.ExecLine
			switch err := unmarshal(lines.Bytes(), &line); {
			case err != nil:
				return err
			case line.Problem != nil:
				status = line.Status
				return line.Problem
			case line.Done:
				status = line.Status
				return nil
			case line.ID != "":
				input := execInput{c, r.path + segment(line.ID), hangUp}
				stop()
				stop = context.AfterFunc(ctx, func() { input.send(following, api.ExecInput{Interrupt: true}) })
				if cmd.Stdin != nil {
					go input.copy(following, cmd.Stdin)
				}
			case line.Event != nil && observe != nil:
				observe(*line.Event)
			}
			pass(cmd.Stdout, line.Stdout)
			pass(cmd.Stderr, line.Stderr)
		}
		return errors.New("the connection ended before the command did; the server interrupts it, and keeps its state")
	})
	return status, err
}

// pass ignores a failure, since a reader that has left must not stop the command.
func pass(w io.Writer, data []byte) {
	if w != nil && len(data) > 0 {
		_, _ = w.Write(data)
	}
}

// execInput is the way to a command that runs.
type execInput struct {
	client *Client
	path   string
	hangUp func(error)
}

func (in execInput) copy(ctx context.Context, stdin io.Reader) {
	for buffer := make([]byte, 256<<10); ; {
		n, err := stdin.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			in.hangUp(fmt.Errorf("reading the command's input: %w", err))
			return
		}
		if !in.send(ctx, api.ExecInput{Stdin: buffer[:n], End: err != nil}) || err != nil {
			return
		}
	}
}

// send hangs up if it fails. A command that is not found has just ended, and so will ctx;
// or it runs on another replica, which the next try may reach.
func (in execInput) send(ctx context.Context, input api.ExecInput) bool {
	for try := 0; ; try++ {
		err := in.client.send(ctx, request{method: http.MethodPost, path: in.path, json: input, slow: true})
		if err == nil {
			return true
		}
		if CodeOf(err) != CodeNotFound || try == 40 || sleep.For(ctx, 250*time.Millisecond) != nil {
			in.hangUp(fmt.Errorf("the command was interrupted, since its input cannot be sent: %w", err))
			return false
		}
		in.client.http.CloseIdleConnections()
	}
}
