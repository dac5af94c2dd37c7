package gitops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/internal/gitremote"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	// keepClosed is how long a closed pull request's plan is kept, and its comments are read.
	keepClosed = 7 * 24 * time.Hour
	// overlap allows for the forge's clock.
	overlap = time.Hour
)

// readPulls brings the memory in line with the forge.
func (r *repository) readPulls(ctx context.Context) error {
	m, now := r.memory, time.Now().UTC()
	found, err := r.forge.PullRequests(ctx, r.spec.Branch, m.Since.Add(-overlap))
	if err != nil {
		return err
	}
	if m.Pulls == nil {
		m.Pulls = map[int]*pull{}
	}
	listed := map[int]bool{}
	for _, pr := range found {
		p := m.Pulls[pr.Number]
		if p == nil { // a merge that the branch had already is none of this Repository's business
			p = &pull{Settled: pr.MergeCommit != "" && (m.Head == "" || r.mirror.Contains(ctx, m.Head, pr.MergeCommit))}
		}
		// A forge counts in seconds, so a comment may follow one that was read within the same.
		p.Unread = p.Unread || !pr.Updated.Equal(p.Updated) || r.status.Requests > r.status.Served && now.Sub(pr.Updated) < overlap
		p.PullRequest, m.Pulls[pr.Number], listed[pr.Number] = pr, p, true
	}
	if now.Sub(m.Since) > overlap {
		m.Since = now
	}
	// One that was open and is not listed now goes into another branch.
	return r.dropPulls(ctx, func(p *pull) bool {
		return !listed[p.Number] && (p.Open || now.Sub(p.Updated) > keepClosed && (p.Settled || p.MergeCommit == ""))
	})
}

func (r *repository) dropPulls(ctx context.Context, drop func(*pull) bool) error {
	for _, p := range slices.DeleteFunc(r.pulls(), func(p *pull) bool { return !drop(p) }) {
		r.stopPlanning(p)
		if err := save(ctx, r.engine.Store(), planRecord(r.key, p.Number), nil); err != nil {
			return err
		}
		delete(r.memory.Pulls, p.Number)
	}
	return nil
}

// servePulls obeys new commands, and starts the plans that are due. One pull request's trouble holds up no other.
func (r *repository) servePulls(ctx context.Context, head string) (problem error) {
	for _, p := range r.pulls() {
		var err error
		if p.Unread && (p.Open || p.Outcome.Waiting()) {
			err = r.obey(ctx, p)
		}
		if err == nil {
			err = r.planIfDue(ctx, p, head)
		}
		problem = cmp.Or(problem, err)
	}
	return problem
}

// job is a plan in the background.
type job struct {
	head   string
	cancel context.CancelFunc
	// overtaken holds the applies that have ended since it began.
	overtaken []ran
}

func (r *repository) stopPlanning(p *pull) {
	if j := r.planning[p.Number]; j != nil {
		j.cancel()
		delete(r.planning, p.Number)
	}
}

func (r *repository) planIfDue(ctx context.Context, p *pull, base string) error {
	if j := r.planning[p.Number]; j != nil && p.Open && j.head == p.Head {
		return nil
	}
	r.stopPlanning(p)
	if p.Open && p.Allowed != p.Head && !p.Fork {
		if trusted, err := r.forge.CanWrite(ctx, p.Author); err != nil {
			return err
		} else if trusted {
			p.Allowed = p.Head
		}
	}
	// After the branch has moved, a plan means something only once that is applied.
	behind := p.Plan.Base != base && len(r.memory.Applies) == 0
	if !p.Open || p.Allowed != p.Head || p.Plan.Head == p.Head && !behind && !p.Stale {
		return nil
	}
	if fetched, err := r.mirror.Fetch(ctx, p.Ref); err != nil {
		return err
	} else if fetched != p.Head && !r.mirror.Contains(ctx, fetched, p.Head) {
		r.soon = true // the forge has yet to serve that commit, or has a newer one
		return nil
	}
	planning, cancel := context.WithCancel(ctx)
	j, v, owned, last := &job{head: p.Head, cancel: cancel}, r.view, maps.Clone(r.memory.Owned), p.Plan
	if p.Stale {
		last = planned{}
	}
	r.planning[p.Number] = j
	caller := r.caller()
	r.inBackground(ctx, func() func() error {
		defer cancel()
		plan, report, err := r.plan(planning, v, caller, owned, planned{Head: j.head, Base: base}, last)
		return func() error {
			if r.planning[p.Number] != j {
				return nil
			}
			delete(r.planning, p.Number)
			if slices.ContainsFunc(j.overtaken, plan.outdatedBy) {
				p.Stale = true
				r.wake()
				return nil
			}
			if err != nil && (isFault(err) || errors.Is(err, gitremote.ErrConflict)) {
				plan.Problem, err = words.Clip(err.Error(), maxProblem), nil
			}
			if plan.Problem != "" {
				err = save(ctx, r.engine.Store(), planRecord(r.key, p.Number), nil)
			} else if err == nil && !plan.Time.Equal(last.Time) {
				err = save(ctx, r.engine.Store(), planRecord(r.key, p.Number), api.PullRequestPlan{URL: p.URL, Commit: plan.Head, Time: plan.Time, Report: report})
			}
			if err == nil {
				p.notePlan(plan)
			}
			if plan.Base != r.memory.Head && err == nil && r.status.Problem == "" {
				r.wake()
			}
			return err
		}
	})
	return nil
}

// plan plans what a merge would change. If that is what the last plan was of, it returns that one.
func (r *repository) plan(ctx context.Context, v view, caller workspace.Caller, owned map[string]owned, plan, last planned) (planned, workspace.Report, error) {
	plan.Time = time.Now().UTC()
	tree, err := v.mirror.Merge(ctx, plan.Base, plan.Head)
	if err != nil {
		return plan, nil, err
	}
	c, err := r.load(ctx, r.key, v, tree)
	if err == nil {
		err = r.admit(ctx, r.key, v, c)
	}
	if err != nil {
		return plan, nil, err
	}
	d := c.since(owned, v.spec.Prune)
	plan.Changes, plan.Creates = digestOf(d.altered, d.removed), d.creates
	if last.Head == plan.Head && last.Changes == plan.Changes && last.succeeded() {
		last.Base = plan.Base
		return last, nil, nil
	} else if d.empty() {
		return plan, workspace.Report{}, nil
	}
	work := c.work(r.key, d)
	work.Caller = caller
	report, err := r.engine.Plan(ctx, work.Bundle, work.ApplyOptions)
	plan.Failed, plan.Approvals = report.Failed(), map[string]workspace.Approval{}
	for _, result := range report {
		if result.Outcome != workspace.Unchanged && result.Outcome != workspace.Stored || len(result.Guards) > 0 {
			plan.Touches = append(plan.Touches, result.Key)
		}
		if result.Approval != nil {
			plan.Approvals[result.Key.String()] = *result.Approval
		}
		if result.Pruned && result.Outcome == workspace.Planned {
			plan.Prune = append(plan.Prune, result.Key)
		}
	}
	plan.Reads = c.parents(func(key manifest.Key) bool { return slices.Contains(plan.Touches, key) })
	return plan, report, cmp.Or(err, ctx.Err())
}

// notePlan accepts a commit's first plan. Another plan of the same commit is not what its reviewers
// saw, so it is accepted only once it has been shown, and a person has asked for it again.
func (p *pull) notePlan(plan planned) {
	accepted, seen := p.Accepts[plan.Head]
	if plan.succeeded() && (!seen || plan.effect() == accepted || p.Accepting && plan.sameAs(p.Plan)) {
		if p.Accepts == nil {
			p.Accepts = map[string]string{}
		}
		if p.Accepted.Head != plan.Head {
			p.Approvers = nil
		}
		p.Accepted, p.Accepts[plan.Head] = plan, plan.effect()
	}
	if p.Plan.Head != plan.Head {
		p.Remark = ""
	}
	p.Plan, p.Stale, p.Accepting = plan, false, false
}

// noteOutcome lays the results of an apply over the earlier ones.
func (p *pull) noteOutcome(report workspace.Report) {
	outcome := slices.DeleteFunc(append(workspace.Report{}, p.Outcome...), func(old workspace.Result) bool {
		return slices.ContainsFunc(report, func(result workspace.Result) bool { return result.Key == old.Key })
	})
	for _, result := range report {
		outcome = append(outcome, workspace.Result{Key: result.Key, Outcome: result.Outcome, Reason: result.Reason, Message: words.Clip(result.Message, 2000), Plan: result.Plan})
	}
	p.Outcome, p.Applied = outcome, true
}

// rivals returns the other open pull requests that touch one of a pull request's Workspaces, with those.
func (r *repository) rivals(p *pull) map[int][]manifest.Key {
	rivals := map[int][]manifest.Key{}
	for _, other := range r.memory.Pulls {
		for _, key := range other.Plan.Touches {
			if other != p && other.Open && p.Open && slices.Contains(p.Plan.Touches, key) {
				rivals[other.Number] = append(rivals[other.Number], key)
			}
		}
	}
	return rivals
}
