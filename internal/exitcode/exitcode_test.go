//go:build unix

package exitcode_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"testing"

	"github.com/nigari-dev/nigari/internal/exitcode"
)

func TestOnlyACommandsOwnExitIsLeftUnsaid(t *testing.T) {
	failing := func(script string) error {
		return fmt.Errorf("sh: %w", exec.CommandContext(t.Context(), "sh", "-c", script).Run())
	}
	unsaved := errors.New("the state was not stored")
	for _, c := range []struct {
		err    error
		status int
		said   bool
	}{
		{nil, 0, false},
		{unsaved, 0, true},
		{errors.Join(failing("exit 7"), context.Canceled), 7, false},
		{errors.Join(unsaved, failing("exit 7")), 7, true},
		{failing("kill -KILL $$"), 137, false},
	} {
		if status, rest := exitcode.Of(c.err); status != c.status || (rest != nil) != c.said {
			t.Errorf("%v: %d, %v", c.err, status, rest)
		}
	}
}
