package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
)

// finding is what came of one of doctor's checks.
type finding struct {
	verdict verdict
	subject string
	detail  string
	fix     string
}

type verdict string

const (
	sound    verdict = "ok"
	doubtful verdict = "warning"
	broken   verdict = "failed"
)

// checkTime bounds each check, since what is broken often never answers.
const checkTime = 30 * time.Second

func (a *setup) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [-f PATH...]",
		Short: "Check this machine's set-up, and say how to fix it",
		Long: `Check OpenTofu, the cache, the store, its key, registry credentials and isolation; or with
--server, the server and the token. It fetches one module of each repository that the stored
Workspaces name, or those in -f, with the credentials that a run would use.

For a Provider with an identity, it prints what the cloud must trust.
It exits with 1 if a check fails. It writes one small object to the store, and removes it.`,
		Example: `  nigari doctor
  nigari doctor -f infra/ --store s3://acme-nigari/prod`,
	}
	var files []string
	session.DeclareFiles(cmd, &files)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(files) == 0 {
			return session.Takes(0, 0)(cmd, args)
		}
		return session.NeedsFiles(&files)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		limited, cancel := context.WithTimeout(cmd.Context(), checkTime)
		identities := a.examineIdentities(limited, files)
		cancel()
		if a.Settings.Server != "" && len(files) > 0 && len(identities) == 0 {
			return errors.New("a server fetches modules itself, so -f cannot be checked from here; `nigari plan` tries them")
		}
		checks := []func(context.Context) []finding{a.examineServer}
		if a.Settings.Server == "" {
			checks = []func(context.Context) []finding{
				a.examineTofu, a.examineCache, a.examineStore, a.examineLogins,
				func(context.Context) []finding { return a.examineModules(cmd.Context(), files) },
				a.examineIsolation,
			}
		}
		checks = append(checks, func(context.Context) []finding { return identities }, a.examineReplays)
		count := map[verdict]int{}
		for _, check := range checks {
			ctx, cancel := context.WithTimeout(cmd.Context(), checkTime)
			findings := check(ctx)
			cancel()
			if cmd.Context().Err() != nil {
				return cmd.Context().Err()
			}
			for _, f := range findings {
				a.printFinding(f)
				count[f.verdict]++
			}
		}
		a.Out.Say("\n%d ok, %s, %d failed", count[sound], words.Count(count[doubtful], "warning"), count[broken])
		if count[broken] > 0 {
			return session.ExitFailed
		}
		return nil
	}
	return cmd
}

func (a *setup) printFinding(f finding) {
	style := map[verdict]terminal.Style{sound: terminal.Green, doubtful: terminal.Yellow, broken: terminal.Red}[f.verdict]
	text := strings.TrimSpace(f.detail)
	if f.fix != "" {
		text += "\nfix: " + f.fix
	}
	a.Out.Print(a.Out.Paint(style, fmt.Sprintf("%-9s", f.verdict)))
	a.Out.Say("%-11s%s", f.subject, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 9+11)))
}
