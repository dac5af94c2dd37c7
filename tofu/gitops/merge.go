package gitops

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// A forge moves the branch a moment before it calls the pull request merged. To take that for a direct
// push would apply what nobody reviewed, so a head that no merge explains waits while any is open: longer,
// if it holds one's changes.
const (
	mergeDelay       = 2 * time.Second
	likelyMergeDelay = time.Minute
)

// merged returns the pull requests whose merges are in head, and have not been submitted.
func (r *repository) merged(ctx context.Context, head string) (merged []*pull, _ error) {
	explained, delay := r.memory.Head == "" || r.memory.Head == head, time.Duration(0)
	for _, p := range r.pulls() {
		if !p.Settled && r.mirror.Contains(ctx, head, p.MergeCommit) {
			merged, explained = append(merged, p), explained || p.MergeCommit == head
		}
	}
	for _, p := range r.pulls() {
		if !explained && p.Open {
			delay = max(delay, mergeDelay)
			if r.holds(ctx, head, p) && !r.holds(ctx, r.memory.Head, p) {
				delay = likelyMergeDelay
			}
		}
	}
	if r.unexplained.IsZero() {
		r.unexplained = time.Now()
	}
	if time.Since(r.unexplained) < delay {
		return nil, errSoon
	}
	r.unexplained = time.Time{}
	return merged, nil
}

// holds reports whether merging a pull request into a commit would change nothing.
func (r *repository) holds(ctx context.Context, commit string, p *pull) bool {
	merged, err := r.mirror.Merge(ctx, commit, p.Head)
	tree, _, _ := r.mirror.Describe(ctx, commit)
	return err == nil && merged == tree
}

// review binds an apply to the plans that some merged pull requests have shown, in their approvers' name.
// It reports whether each of them had a review.
func (r *repository) review(ctx context.Context, merged []*pull, work *workspace.ApplyWork, caller *workspace.Caller) (reviewed bool, _ error) {
	work.Approvals = map[manifest.Key]workspace.Approval{}
	var authors, approvers []string
	var pruned []manifest.Key
	reviewed = true
	for _, p := range merged {
		people, err := r.forge.People(ctx, p.PullRequest)
		if err != nil {
			return false, err
		}
		reviewers, err := r.reviewers(ctx, people)
		if err != nil {
			return false, err
		}
		reviewed = reviewed && len(reviewers) > 0
		authors, p.Remark = append(authors, people.Authors...), ""
		if p.Accepted.Head != p.Head {
			p.Remark = "Its last commit had no plan when it was merged, so its changes wait."
			continue
		}
		for _, key := range p.Accepted.Prune {
			if len(reviewers) > 0 || len(p.Approvers[p.Accepted.Approvals[key.String()].PlanID]) > 0 {
				pruned = append(pruned, key)
			}
		}
		for name, approval := range p.Accepted.Approvals {
			if by := slices.Concat(reviewers, p.Approvers[approval.PlanID]); len(by) > 0 {
				work.Approvals[manifest.ParseKey(name, "")], approvers = approval, append(approvers, by...)
			} else {
				p.Remark = "Nobody who may write, and is no author, had approved its last commit, so its changes wait."
			}
		}
	}
	work.PruneOnly = slices.DeleteFunc(slices.Clone(work.PruneOnly), func(key manifest.Key) bool { return !slices.Contains(pruned, key) })
	caller.Authors = r.people(authors)
	if names := r.people(approvers); len(names) > 0 {
		// As its issuers, each of them must be a second person.
		caller.Name, caller.Issuers = strings.Join(names, ", "), names
	}
	return reviewed, nil
}

// reviewers returns those on whose authority a merge is applied: the approvers of its head or, where
// no review is required and there is none, whoever merged it.
func (r *repository) reviewers(ctx context.Context, people forge.People) (reviewers []string, _ error) {
	for _, login := range people.Approvers {
		if writes, err := r.forge.CanWrite(ctx, login); err != nil {
			return nil, err
		} else if writes && !slices.Contains(people.Authors, login) {
			reviewers = append(reviewers, login)
		}
	}
	if len(reviewers) == 0 && !r.spec.PullRequests.RequireReview && people.MergedBy != "" {
		return []string{people.MergedBy}, nil
	}
	return reviewers, nil
}
