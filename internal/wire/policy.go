package wire

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/run"
)

const (
	policyTimeout  = 5 * time.Minute
	maxPolicyWords = 64 << 10
)

// Policy is a shell command that judges plans.
type Policy struct {
	Command string
	Env     []string
}

// Check allows a plan only if the command exits with 0.
func (p Policy) Check(ctx context.Context, ws *manifest.Workspace, planJSON []byte) error {
	ctx, cancel := context.WithTimeout(ctx, policyTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", p.Command)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "cmd", "/c", p.Command)
	}
	cmd.Env = slices.Concat(run.Environ(p.Env, true), []string{
		"NIGARI_WORKSPACE=" + ws.Metadata.Name, "NIGARI_NAMESPACE=" + ws.Metadata.Namespace,
	})
	var words head
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(planJSON), &words, &words
	cmd.WaitDelay = 5 * time.Second
	err := cmd.Run()
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("no answer within %v", policyTimeout)
	}
	if said := strings.TrimSpace(string(words)); said != "" {
		return fmt.Errorf("%s (%w)", said, err)
	}
	return fmt.Errorf("its command said nothing (%w)", err)
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxPolicyWords-len(*h))]...)
	return len(p), nil
}
