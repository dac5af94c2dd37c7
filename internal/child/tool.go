package child

import (
	"context"
	"os/exec"
)

// Tool is [exec.CommandContext] for a program that has no state to save, such as git or a
// credential helper. On Linux, the end of ctx kills its descendants with it.
//
// It stays in this process's group, so that it can ask for a password at the terminal.
func Tool(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return killDescendants(cmd.Process) }
	return cmd
}
