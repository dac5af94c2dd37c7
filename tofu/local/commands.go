package local

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/run"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	commandTimeout = 5 * time.Minute
	maxWords       = 64 << 10
)

// policyCommand is a shell command that judges plans.
type policyCommand struct {
	Command string
	Env     []string
}

// Check allows a plan only if the command exits with 0.
func (p policyCommand) Check(ctx context.Context, ws *manifest.Workspace, planJSON []byte) error {
	var words head
	return shell(ctx, p.Command, environment(p.Env, ws.Metadata.Key()), bytes.NewReader(planJSON), &words, &words)
}

// helperCommand is a shell command that issues credentials.
type helperCommand struct {
	Command string
	Env     []string
}

// Credentials returns the object that the command prints. No error repeats its standard output.
func (h helperCommand) Credentials(ctx context.Context, key manifest.Key, purpose workspace.Purpose) (map[string]string, error) {
	var answer, words head
	if err := shell(ctx, h.Command, append(environment(h.Env, key), "NIGARI_PURPOSE="+string(purpose)), nil, &answer, &words); err != nil {
		return nil, err
	}
	var env map[string]string
	if json.Unmarshal(answer, &env) != nil || env == nil {
		return nil, errors.New(`it must print a JSON object of up to 64 KiB, such as {"NAME": "value"}`)
	}
	return env, nil
}

func environment(env []string, key manifest.Key) []string {
	return slices.Concat(run.Environ(env, true), []string{"NIGARI_WORKSPACE=" + key.Name, "NIGARI_NAMESPACE=" + key.Namespace})
}

// shell runs an operator's command. If it fails, the error has what it wrote to stderr.
func shell(ctx context.Context, command string, env []string, stdin io.Reader, stdout, stderr *head) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := child.Tool(ctx, "/bin/sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = child.Tool(ctx, environ.Get(env, "ComSpec"), "/c", command)
	}
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, stdin, stdout, stderr, 5*time.Second
	err := cmd.Run()
	if err == nil {
		return nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", commandTimeout)
	}
	if said := strings.TrimSpace(string(*stderr)); said != "" {
		return fmt.Errorf("%s (%w)", said, err)
	}
	return fmt.Errorf("its command said nothing (%w)", err)
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxWords-len(*h))]...)
	return len(p), nil
}

// Policy returns a policy that runs a shell command, as nigari.PolicyCommand describes.
func Policy(command string, env []string) workspace.Policy {
	return policyCommand{Command: command, Env: env}
}

// Helper returns a credential helper that runs a shell command, as nigari.HelperCommand describes.
func Helper(command string, env []string) workspace.Helper {
	return helperCommand{Command: command, Env: env}
}
