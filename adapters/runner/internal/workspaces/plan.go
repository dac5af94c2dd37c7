package workspaces

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *commands) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan -f PATH...",
		Short: "Show what apply would change",
		Long: `Show what apply would change, from real plans. Nothing is stored or locked.

A child is planned with the outputs that its parent would have. Where those are not yet
known, its varsFrom default stands in and is marked as a placeholder.`,
		Example: `  nigari plan -f infra/
  nigari plan -f infra/ --refresh --detailed-exitcode
  nigari plan -f infra/ --out plans.json -o markdown >comment.md`,
	}
	flags := a.declareChangeFlags(cmd)
	format := session.FormatFlag(cmd, "text", "markdown")
	limit := cmd.Flags().Int("markdown-limit", review.DefaultLimit, "cut the Markdown to `N` bytes, and say what was cut")
	out := cmd.Flags().String("out", "", "write the plans' IDs to this `FILE`, for apply --approve; it holds no secret")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *limit < review.MinLimit {
			return session.UsageError(cmd, fmt.Errorf("--markdown-limit must be at least %d", review.MinLimit))
		} else if *out == "" && cmd.Flags().Changed("out") {
			return session.UsageError(cmd, errors.New("--out is empty"))
		}
		ctx := cmd.Context()
		bundle := a.Load(ctx, flags.files)
		e, err := a.Open(ctx, session.Existing)
		storeless := errors.Is(err, state.ErrNoStore)
		if storeless && *out != "" {
			return a.needsStore("--out")
		} else if storeless {
			a.Note(terminal.Faint, "There is no store at "+location.Shown(a.Settings.Store)+": planning a first apply.")
			e, err = a.Open(ctx, session.Imaginary)
		}
		if err != nil {
			return err
		}
		defer e.Close()
		work := a.follow(askNever, func(c workspace.Caller) (workspace.Report, error) {
			return e.Plan(ctx, bundle, flags.applyOptions(c))
		})
		work.hypothetical = true
		for _, r := range work.report {
			if storeless && r.Plan != nil {
				r.Plan.ID = "" // no store would know it
			}
		}
		if *out != "" && work.err == nil {
			work.err = a.writePlans(*out, work.report)
		}
		if format.Value == "markdown" {
			return a.printComment(work, *limit, flags.detailed)
		}
		a.printDiffs(work.report)
		return a.conclude(work, flags.detailed)
	}
	return cmd
}

// printComment leaves standard output to the Markdown alone.
func (a *commands) printComment(w work, limit int, detailed bool) error {
	if w.err == nil {
		a.Out.Print(review.Markdown(w.report, a.Name, limit))
	}
	a.printMessages(slices.DeleteFunc(slices.Clone(w.report), func(r workspace.Result) bool { return !(workspace.Report{r}).Failed() }))
	return w.status(detailed)
}

// printDiffs shows the plans that were made and not applied.
func (a *commands) printDiffs(report workspace.Report) {
	for _, r := range report {
		if r.Diff == "" {
			continue
		}
		title := a.Name(r.Key)
		if r.Plan != nil && r.Plan.ID != "" {
			title += ": plan " + r.Plan.ID
		}
		a.Out.Print(heading(a.Out, terminal.Bold, title))
		if len(r.Placeholders) > 0 {
			a.Out.Print(a.Out.Paint(terminal.Yellow, "Planned with a placeholder, which is never applied, for: "+strings.Join(r.Placeholders, ", ")) + "\n\n")
		} else if r.Provisional {
			a.Out.Print(a.Out.Paint(terminal.Yellow, "Provisional: this rests on outputs that a parent has yet to produce.") + "\n\n")
		}
		a.Out.Print(a.Out.Diff(r.Diff) + "\n")
	}
}

// heading returns a title in a rule, and a blank line.
func heading(s *terminal.Screen, style terminal.Style, title string) string {
	columns := 72
	if s.Terminal {
		width, _ := s.Size()
		columns = min(columns, width-1)
	}
	title = words.Line(title)
	rule := strings.Repeat("─", max(columns-words.Width(title)-4, 0))
	return s.Paint(terminal.Faint, "── ") + s.Paint(style, title) + " " + s.Paint(terminal.Faint, rule) + "\n\n"
}
