package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

func (p *project) PullRequests(ctx context.Context, branch string, since time.Time) ([]forge.PullRequest, error) {
	recent := sdk.ListProjectMergeRequestsOptions{State: new("all")}
	if !since.IsZero() {
		recent.UpdatedAfter = new(since.UTC())
	}
	var found []forge.PullRequest
	// The open ones come first, so that one that is merged between the two lists is in both.
	for _, which := range []sdk.ListProjectMergeRequestsOptions{{State: new("opened")}, recent} {
		which.TargetBranch, which.OrderBy, which.Sort = &branch, new("created_at"), new("asc")
		listed, err := all(func(page sdk.ListOptions) ([]*sdk.BasicMergeRequest, *sdk.Response, error) {
			which.ListOptions = page
			return p.api.MergeRequests.ListProjectMergeRequests(p.path, &which, sdk.WithContext(ctx))
		})
		if err != nil {
			return nil, fmt.Errorf("listing the merge requests of %s: %w", p.path, err)
		}
		for _, mr := range listed {
			// One without a branch, or that GitLab has yet to prepare, has no head.
			if mr != nil && mr.SHA != "" {
				found = append(found, pullRequest(mr))
			}
		}
	}
	return rest.PullRequests(found), nil
}

func pullRequest(mr *sdk.BasicMergeRequest) forge.PullRequest {
	result := forge.PullRequest{
		Number: int(mr.IID), URL: mr.WebURL, Author: login(mr.Author),
		Head: mr.SHA, Ref: fmt.Sprintf("refs/merge-requests/%d/head", mr.IID),
		Fork: mr.SourceProjectID != mr.TargetProjectID,
		// It is locked during its merge, which may yet fail.
		Open: mr.State == "opened" || mr.State == "locked",
	}
	if mr.State == "merged" {
		// A squashed commit may have a merge commit on top of it. A fast-forward makes neither.
		result.MergeCommit = cmp.Or(mr.MergeCommitSHA, mr.SquashCommitSHA, mr.SHA)
	}
	if mr.UpdatedAt != nil {
		result.Updated = *mr.UpdatedAt
	}
	return result
}
