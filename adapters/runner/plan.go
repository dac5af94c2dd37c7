package runner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *app) planCommand() *cobra.Command {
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
	format := formatFlag(cmd, "text", "markdown")
	limit := cmd.Flags().Int("markdown-limit", review.DefaultLimit, "cut the Markdown to `N` bytes, and say what was cut")
	out := cmd.Flags().String("out", "", "write the plans' IDs to this `FILE`, for apply --approve; it holds no secret")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *limit < review.MinLimit {
			return usageError(cmd, fmt.Errorf("--markdown-limit must be at least %d", review.MinLimit))
		} else if *out == "" && cmd.Flags().Changed("out") {
			return usageError(cmd, errors.New("--out is empty"))
		}
		ctx := cmd.Context()
		bundle := a.load(ctx, flags.files)
		e, err := a.open(ctx, existing)
		storeless := errors.Is(err, state.ErrNoStore)
		if storeless && *out != "" {
			return a.needsStore("--out")
		} else if storeless {
			a.note(terminal.Faint, "There is no store at "+location.Shown(a.settings.store)+": planning a first apply.")
			e, err = a.open(ctx, imaginary)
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
		if format.value == "markdown" {
			return a.printComment(work, *limit, flags.detailed)
		}
		a.printDiffs(work.report)
		return a.conclude(ctx, e, work, flags.detailed)
	}
	return cmd
}

// printComment leaves standard output to the Markdown alone.
func (a *app) printComment(w work, limit int, detailed bool) error {
	if w.err == nil {
		a.out.Print(review.Markdown(w.report, a.name, limit))
	}
	a.printMessages(slices.DeleteFunc(slices.Clone(w.report), func(r workspace.Result) bool { return !(workspace.Report{r}).Failed() }))
	return w.status(detailed)
}

// printDiffs shows the plans that were made and not applied.
func (a *app) printDiffs(report workspace.Report) {
	for _, r := range report {
		if r.Diff == "" {
			continue
		}
		title := a.name(r.Key)
		if r.Plan != nil && r.Plan.ID != "" {
			title += ": plan " + r.Plan.ID
		}
		a.out.Print(heading(a.out, terminal.Bold, title))
		if len(r.Placeholders) > 0 {
			a.out.Print(a.out.Paint(terminal.Yellow, "Planned with a placeholder, which is never applied, for: "+strings.Join(r.Placeholders, ", ")) + "\n\n")
		} else if r.Provisional {
			a.out.Print(a.out.Paint(terminal.Yellow, "Provisional: this rests on outputs that a parent has yet to produce.") + "\n\n")
		}
		a.out.Print(a.out.Diff(r.Diff) + "\n")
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
