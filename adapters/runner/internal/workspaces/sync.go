package workspaces

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *commands) syncCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "sync NAME",
		Short:             "Have a server look at a Repository now, and wait for what it applies",
		Example:           "  nigari sync infra",
		Args:              session.Takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
			key := a.Key(args[0])
			request, err := e.RequestSync(ctx, key)
			if err != nil {
				return err
			}
			status, err := a.awaitSync(ctx, e, key, request)
			if err != nil {
				return err
			} else if status.Problem != "" {
				return errors.New(status.Problem)
			}
			a.Out.Say("%s is at %s.", args[0], commitText(status.Commit))
			if status.Operation == "" {
				return nil
			}
			return a.conclude(a.follow(askNever, func(c workspace.Caller) (workspace.Report, error) {
				return e.Wait(ctx, status.Operation, client.WaitOptions{Observe: c.Observe})
			}), false)
		}),
	}
}

func (a *commands) awaitSync(ctx context.Context, e target.Target, key manifest.Key, request int64) (*manifest.RepositoryStatus, error) {
	for looks := 1; ; looks++ {
		o, err := getObject(ctx, e, manifest.KindRepository, key)
		if err != nil {
			return nil, err
		} else if status := o.manifest.(*manifest.Repository).Status; status.Served >= request {
			return &status, nil
		}
		if looks == 40 {
			a.Note(terminal.Faint, "Waiting for a server to look at it. One must run on this store, and it waits for the runs in progress.")
		}
		if err := sleep.For(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// commitText returns words such as "3f9a1c07be42 (#12) by ada", or nothing for nil.
func commitText(c *manifest.Commit) string {
	switch {
	case c == nil:
		return ""
	case c.PullRequest != 0:
		return fmt.Sprintf("%.12s (#%d) by %s", c.ID, c.PullRequest, c.Author)
	}
	return fmt.Sprintf("%.12s by %s", c.ID, c.Author)
}
