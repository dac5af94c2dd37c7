package gitops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// publish tells the forge what has changed of each pull request.
func (r *repository) publish(ctx context.Context) (problem error) {
	for _, p := range r.pulls() {
		problem = cmp.Or(problem, r.putComment(ctx, p))
		state, summary := r.standing(p)
		if status := digestOf(p.Head, state, summary); p.Open && status != p.Status {
			err := r.setStatus(ctx, p.Head, "plan", state, summary, fmt.Sprint("/pulls/", p.Number))
			if problem = cmp.Or(problem, err); err == nil {
				p.Status = status
			}
		}
	}
	return problem
}

func (r *repository) setStatus(ctx context.Context, commit, phase string, state forge.State, description, page string) error {
	if r.forge == nil {
		return nil
	}
	return r.forge.SetStatus(ctx, commit, forge.Status{Name: "nigari/" + r.key.Name + "/" + phase, State: state, Description: words.Line(description), URL: r.link(page)})
}

// link leads to a page of the Repository in the console, if that has an address.
func (r *repository) link(page string) string {
	if r.options.PublicURL == "" {
		return ""
	}
	return r.options.PublicURL + "/#/repositories/" + r.key.Namespace + "/" + r.key.Name + page
}

// standing says whether a pull request's last commit has a plan that a merge would apply.
func (r *repository) standing(p *pull) (forge.State, string) {
	switch {
	case p.Allowed != p.Head:
		return forge.Pending, "a maintainer must ask for its plan"
	case p.Plan.Head != p.Head || p.Stale:
		return forge.Pending, "planning"
	case p.Plan.Problem != "":
		return forge.Failure, "it cannot be planned"
	case p.Plan.Failed:
		return forge.Failure, "a plan has failed"
	case !p.Plan.sameAs(p.Accepted):
		return forge.Pending, "its plan has changed since it was first shown"
	case len(p.Plan.Touches) == 0:
		return forge.Success, "it changes no Workspace"
	}
	return forge.Success, words.Count(len(p.Plan.Touches), "Workspace") + " planned"
}

// putComment keeps one comment up to date. It finds that by its first line, so a crash cannot lead to a second.
func (r *repository) putComment(ctx context.Context, p *pull) error {
	notes := r.notes(p)
	digest := digestOf(notes, p.Plan.Time)
	// A pull request that has nothing to do with these manifests gets a status alone.
	if digest == p.Comment || p.Comment == "" && notes == "" && len(p.Plan.Touches) == 0 {
		return nil
	}
	marker := "<!-- nigari " + r.key.String() + " -->\n"
	limit := min(r.forge.Info().CommentLimit, review.DefaultLimit)
	body := marker + notes
	var plan api.PullRequestPlan
	if found, err := load(ctx, r.engine.Store(), planRecord(r.key, p.Number), &plan); err != nil {
		return err
	} else if found {
		footer := fmt.Sprintf("\nPlanned at `%.16s`.", plan.Commit)
		if link := r.link(fmt.Sprint("/pulls/", p.Number)); link != "" {
			footer += " [See the whole plan](" + link + ")."
		}
		// Room is left for what defuse adds.
		body += review.Markdown(plan.Report, r.name, max((limit-len(body)-len(footer))*2/3, review.MinLimit)) + footer + "\n"
	}
	comments, err := r.forge.Comments(ctx, p.Number)
	if err != nil {
		return err
	}
	var id int64
	if i := slices.IndexFunc(comments, func(c forge.Comment) bool { return c.Own && strings.HasPrefix(c.Body, strings.TrimSpace(marker)) }); i >= 0 {
		id = comments[i].ID
	}
	if err = r.forge.PutComment(ctx, p.Number, id, defuse(body)); err == nil {
		p.Comment = digest
	}
	return err
}

// defuse lets no line start with a slash, which GitLab may take for a quick action even in a block of code.
func defuse(body string) string { return strings.ReplaceAll(body, "\n/", "\n /") }

func (r *repository) name(key manifest.Key) string {
	return strings.TrimPrefix(key.String(), r.key.Namespace+"//")
}

// notes returns all that the comment says above the plan. Only valid names stand outside blocks of code.
func (r *repository) notes(p *pull) string {
	var text strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n\n", args...) }
	switch {
	case p.Applied && (len(p.Outcome) > 0 || p.Comment != ""):
		say("### Applied: %s", cmp.Or(tally(p.Outcome), "nothing was left to do"))
		r.sayOutcome(say, p.Outcome)
	case p.Settled && p.Comment != "":
		say("### Merged, and being applied")
	case !p.Open:
	case p.Allowed != p.Head:
		say("A plan runs this code with the namespace's secrets, so it is made only when asked for. "+
			"Once you have read the changes, and if you may write here, comment `nigari plan %s`.", p.Head)
	case p.Plan.Head != p.Head && p.Comment != "":
		say("**There is a newer commit, which is being planned.**")
	case p.Plan.Head != p.Head:
	case p.Plan.Problem != "":
		say("### It cannot be planned\n\n%s", quote(p.Plan.Problem))
	case p.Plan.succeeded() && !p.Plan.sameAs(p.Accepted):
		say("**This plan is not the one that was first shown for this commit.** A merge would leave what differs waiting. To accept it, a reviewer comments `nigari plan`.")
	}
	if p.Remark != "" {
		say("%s", quote(p.Remark))
	}
	rivals := r.rivals(p)
	for _, number := range slices.Sorted(maps.Keys(rivals))[:min(len(rivals), mostListed)] {
		say("[Pull request %d](%s) also changes %s. Once one is merged, the other is planned again.", number, r.memory.Pulls[number].URL, r.several(rivals[number]))
	}
	return text.String()
}

// mostListed bounds each list of the notes.
const mostListed = 10

func (r *repository) sayOutcome(say func(string, ...any), outcome workspace.Report) {
	open := slices.DeleteFunc(slices.Clone(outcome), func(result workspace.Result) bool {
		return !(workspace.Report{result}).Failed() && result.Outcome != workspace.Waiting
	})
	for _, result := range open[:min(len(open), mostListed)] {
		name := r.name(result.Key)
		heading := fmt.Sprintf("`%s`: **%s**", name, review.Verb(result.Outcome))
		if id := waitingPlan(result); id != "" && r.options.PublicURL != "" {
			heading += fmt.Sprintf(". [Read its plan](%s/#/workspaces/%s/%s/plan), and comment `nigari approve %s %s`", r.options.PublicURL, result.Key.Namespace, result.Key.Name, name, id)
		} else if id != "" {
			heading += fmt.Sprintf(". Read its plan with `nigari show %s`, and comment `nigari approve %[1]s %s`", name, id)
		}
		say("%s\n\n%s", heading, quote(result.Message))
	}
	if more := len(open) - mostListed; more > 0 {
		say("And %d more, which `nigari get` lists.", more)
	}
}

func (r *repository) several(keys []manifest.Key) string {
	text := "`" + r.name(keys[0]) + "`"
	if len(keys) > 1 {
		text += fmt.Sprintf(" and %d more", len(keys)-1)
	}
	return text
}

// quote returns a block of code that no text can end.
func quote(text string) string {
	return "```text\n" + strings.ReplaceAll(words.Clip(words.Inert(strings.TrimSpace(text)), 2000), "``", "` ` ") + "\n```"
}

// tally returns words such as "2 applied, 1 waiting".
func tally(report workspace.Report) string {
	counts := map[string]int{}
	for _, result := range report {
		counts[review.Verb(result.Outcome)]++
	}
	var parts []string
	for _, verb := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[verb], " ", verb))
	}
	return strings.Join(parts, ", ")
}
