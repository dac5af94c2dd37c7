package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

func (r *repository) People(ctx context.Context, pr forge.PullRequest) (forge.People, error) {
	var people forge.People
	var err error
	if people.Authors, err = r.authors(ctx, pr); err != nil {
		return forge.People{}, fmt.Errorf("reading the commits of pull request %d: %w", pr.Number, err)
	}
	if people.Approvers, err = r.approvers(ctx, pr); err != nil {
		return forge.People{}, fmt.Errorf("reading the reviews of pull request %d: %w", pr.Number, err)
	}
	if pr.MergeCommit != "" {
		merged, _, err := r.api(ctx).GetPullRequest(r.owner, r.name, int64(pr.Number))
		if err != nil {
			return forge.People{}, fmt.Errorf("reading pull request %d: %w", pr.Number, err)
		}
		people.MergedBy = login(merged.MergedBy)
	}
	return people, nil
}

func (r *repository) authors(ctx context.Context, pr forge.PullRequest) ([]string, error) {
	commits, err := all(func(page sdk.ListOptions) ([]*sdk.Commit, *sdk.Response, error) {
		return r.api(ctx).ListPullRequestCommits(r.owner, r.name, int64(pr.Number), sdk.ListPullRequestCommitsOptions{ListOptions: page})
	}, nil)
	if err != nil {
		return nil, err
	}
	if len(commits) > 0 && !slices.ContainsFunc(commits, func(c *sdk.Commit) bool { return c.CommitMeta != nil && c.SHA == pr.Head }) {
		return nil, rest.ErrMoved
	}
	authors := []string{pr.Author}
	for _, c := range commits {
		authors = append(authors, login(c.Author), login(c.Committer))
	}
	return rest.Logins(authors), nil
}

func (r *repository) approvers(ctx context.Context, pr forge.PullRequest) ([]string, error) {
	reviews, err := all(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return r.api(ctx).ListPullReviews(r.owner, r.name, int64(pr.Number), sdk.ListPullReviewsOptions{ListOptions: page})
	}, nil)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(reviews, func(a, b *sdk.PullReview) int { return cmp.Compare(a.ID, b.ID) })
	var verdicts []rest.Verdict
	for _, review := range reviews {
		switch {
		case review.State == sdk.ReviewStateApproved && !review.Dismissed:
			verdicts = append(verdicts, rest.Verdict{User: login(review.Reviewer), Approved: review.CommitID})
		case review.State == sdk.ReviewStateApproved, review.State == sdk.ReviewStateRequestChanges:
			verdicts = append(verdicts, rest.Verdict{User: login(review.Reviewer)})
		}
	}
	return rest.Approvers(verdicts, pr.Head), nil
}

func (r *repository) CanWrite(ctx context.Context, user string) (bool, error) {
	if !rest.IsName(user) {
		return false, nil
	}
	access, answer, err := r.api(ctx).CollaboratorPermission(r.owner, r.name, user)
	switch {
	case answer != nil && answer.StatusCode == http.StatusNotFound:
		return false, nil
	case answer != nil && answer.StatusCode == http.StatusForbidden:
		return false, fmt.Errorf("asking whether %s may write: make the token's user an administrator of %s/%s: %w", user, r.owner, r.name, err)
	case err != nil:
		return false, fmt.Errorf("asking whether %s may write: %w", user, err)
	}
	return access != nil && slices.Contains([]sdk.AccessMode{sdk.AccessModeWrite, sdk.AccessModeAdmin, sdk.AccessModeOwner}, access.Permission), nil
}
