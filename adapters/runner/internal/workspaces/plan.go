package workspaces

import (
	"context"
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
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *commands) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan (-f PATH... | --destroy (NAME... | -l SELECTOR | -f PATH...))",
		Short: "Show what apply would change",
		Long: `Show what apply would change, from real plans. Nothing is stored or locked.

A child is planned with the outputs that its parent would have. Where those are not yet
known, its varsFrom default stands in and is marked as a placeholder.

With --destroy, show what "nigari delete" would do, by each spec.deletionPolicy.`,
		Example: `  nigari plan -f infra/
  nigari plan -f infra/ --refresh --detailed-exitcode
  nigari plan -f infra/ --out plans.json -o markdown >comment.md
  nigari plan --destroy -l env=preview-17`,
	}
	flags := a.declareChangeFlags(cmd)
	format := session.FormatFlag(cmd, "text", "markdown", "json")
	destroy := cmd.Flags().Bool("destroy", false, "show what deleting these Workspaces would destroy")
	limit := cmd.Flags().Int("markdown-limit", review.DefaultLimit, "cut the Markdown to `N` bytes, and say what was cut")
	out := cmd.Flags().String("out", "", "write the plans' IDs to this `FILE`, for apply --approve; it holds no secret")
	for _, flag := range []string{"out", "refresh", "upgrade", "no-dependents", "prune", "target", "replace"} {
		cmd.MarkFlagsMutuallyExclusive("destroy", flag)
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *destroy {
			return checkDoomed(cmd, flags.files, args, flags.selector.Selector)
		}
		return session.NeedsFiles(&flags.files)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *limit < review.MinLimit {
			return session.UsageError(cmd, fmt.Errorf("--markdown-limit must be at least %d", review.MinLimit))
		} else if *out == "" && cmd.Flags().Changed("out") {
			return session.UsageError(cmd, errors.New("--out is empty"))
		}
		var w work
		var err error
		if *destroy {
			w, err = a.planDeletion(cmd.Context(), flags, args)
		} else {
			w, err = a.planApply(cmd.Context(), flags, *out)
		}
		if err != nil {
			return err
		}
		w.hypothetical = true
		switch {
		case format.Value == "text":
			a.printDiffs(w.report)
			return a.conclude(w, flags.detailed)
		case w.err != nil:
		case format.Value == "json":
			w.err = a.PrintData("json", append(workspace.Report{}, w.report...))
		default:
			a.Out.Print(review.Markdown(w.report, a.Name, *limit))
		}
		// Standard output is left to the Markdown or the JSON alone.
		a.printMessages(slices.DeleteFunc(slices.Clone(w.report), func(r workspace.Result) bool { return !(workspace.Report{r}).Failed() }))
		return w.status(flags.detailed)
	}
	return cmd
}

func (a *commands) planApply(ctx context.Context, flags *changeFlags, out string) (work, error) {
	bundle := a.Load(ctx, flags.files)
	e, err := a.Open(ctx, session.Existing)
	storeless := errors.Is(err, state.ErrNoStore)
	if storeless && out != "" {
		return work{}, a.needsStore("--out")
	} else if storeless {
		a.Note(terminal.Faint, "There is no store at "+location.Shown(a.Settings.Store)+": planning a first apply.")
		e, err = a.Open(ctx, session.Imaginary)
	}
	if err != nil {
		return work{}, err
	}
	defer e.Close()
	w := a.follow(askNever, func(c workspace.Caller) (workspace.Report, error) {
		return e.Plan(ctx, bundle, flags.applyOptions(c))
	})
	for _, r := range w.report {
		if storeless && r.Plan != nil {
			r.Plan.ID = "" // no store would know it
		}
	}
	if out != "" && w.err == nil {
		w.err = a.writePlans(out, w.report)
	}
	return w, nil
}

func (a *commands) planDeletion(ctx context.Context, flags *changeFlags, args []string) (work, error) {
	e, err := a.Open(ctx, session.Existing)
	if err != nil {
		return work{}, session.ExplainStore(a.Settings.Store, err)
	}
	defer e.Close()
	refs, err := a.doomed(ctx, e, manifest.KindWorkspace, flags.files, args, flags.selector.Selector)
	if err != nil {
		return work{}, err
	}
	var keys []manifest.Key
	for _, ref := range refs {
		if ref.Kind == manifest.KindWorkspace {
			keys = append(keys, ref.Key)
		}
	}
	return a.follow(askNever, func(c workspace.Caller) (workspace.Report, error) { return e.PlanDeletion(ctx, keys, c) }), nil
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
