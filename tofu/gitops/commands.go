package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// obey carries out the commands among a pull request's new comments. A command is a whole first line,
// by someone who may write. A comment that was edited is none, since others can edit it.
func (r *repository) obey(ctx context.Context, p *pull) error {
	comments, err := r.forge.Comments(ctx, p.Number)
	if err != nil {
		return err
	}
	for _, c := range comments {
		line, _, _ := strings.Cut(strings.TrimSpace(c.Body), "\n")
		words := strings.Fields(strings.ToLower(strings.Trim(line, "` \r")))
		if c.ID > p.LastComment && !c.Edited && len(words) >= 2 && words[0] == "nigari" && (words[1] == "plan" || words[1] == "approve") {
			if err := r.command(ctx, p, c, words[1], words[2:]); errors.Is(err, errSoon) {
				r.soon = true
				return nil
			} else if err != nil {
				return err
			}
		}
		p.LastComment = max(p.LastComment, c.ID)
	}
	p.Unread = false
	return nil
}

func (r *repository) command(ctx context.Context, p *pull, c forge.Comment, verb string, args []string) error {
	if writes, err := r.forge.CanWrite(ctx, c.Author); err != nil || !writes {
		return err
	}
	people, err := r.forge.People(ctx, p.PullRequest)
	if err != nil {
		return err
	}
	mayReview := !r.spec.PullRequests.RequireReview || !slices.Contains(people.Authors, c.Author)
	p.Remark = ""
	switch {
	case verb == "plan" && len(args) <= 1:
		// An author could make two commits whose IDs start alike, so it takes the whole.
		if len(args) == 1 && args[0] == p.Head {
			p.Allowed = p.Head
		} else if len(args) == 1 {
			p.Remark = fmt.Sprintf("%s did not name the last commit in full, so nothing was planned.", c.Author)
			return nil
		}
		r.stopPlanning(p)
		p.Stale, p.Accepting = p.Open, mayReview
	case verb != "approve" || len(args) != 2:
		p.Remark = "The commands are: nigari plan, and: nigari approve NAME PLAN_ID."
	case !mayReview:
		p.Remark = fmt.Sprintf("%s is an author of this pull request, and so cannot approve its plans.", c.Author)
	default:
		return r.approve(ctx, p, c.Author, manifest.ParseKey(args[0], r.key.Namespace), args[1])
	}
	return nil
}

// approve takes only a plan that this pull request has shown. Before the merge it counts as a review of that plan.
func (r *repository) approve(ctx context.Context, p *pull, login string, key manifest.Key, planID string) error {
	if p.Open && p.Accepted.Head == p.Head && p.Accepted.Approvals[key.String()].PlanID == planID {
		if p.Approvers == nil {
			p.Approvers = map[string][]string{}
		}
		p.Approvers[planID] = append(p.Approvers[planID], login)
		p.Remark = fmt.Sprintf("%s has approved plan %s, which the merge will apply.", login, planID)
		return nil
	}
	if !slices.ContainsFunc(p.Outcome, func(result workspace.Result) bool { return result.Key == key && waitingPlan(result) == planID }) {
		p.Remark = fmt.Sprintf("%s named a plan that does not wait here, so nothing was approved.", login)
		return nil
	}
	caller := r.caller()
	caller.Name, caller.Authors = r.people([]string{login})[0], nil
	op, err := r.engine.Submit(ctx, workspace.Work{Approve: &workspace.ApproveWork{Key: key, PlanID: planID}}, caller)
	switch {
	case errors.Is(err, workspace.ErrBusy):
		return errSoon
	case isFault(err) || errors.Is(err, workspace.ErrNotFound):
		p.Remark = "Nothing was approved: " + err.Error()
		return nil
	case err == nil:
		r.memory.Applies = append(r.memory.Applies, apply{Operation: op.ID, Commit: p.MergeCommit, Pulls: []int{p.Number}})
	}
	return err
}

// waitingPlan returns the ID of the plan that a result leaves to be approved, if any.
func waitingPlan(r workspace.Result) string {
	if r.Outcome != workspace.Waiting || r.Plan == nil {
		return ""
	}
	return r.Plan.ID
}
