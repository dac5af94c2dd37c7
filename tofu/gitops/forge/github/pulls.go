package github

import (
	"context"
	"fmt"
	"time"

	sdk "github.com/google/go-github/v93/github"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

func (r *repository) PullRequests(ctx context.Context, branch string, since time.Time) ([]forge.PullRequest, error) {
	// GitHub's times are whole seconds.
	since = since.Truncate(time.Second)
	old := func(pr *sdk.PullRequest) bool { return pr.GetState() != "open" && pr.GetUpdatedAt().Before(since) }
	var found []forge.PullRequest
	// The open ones come first, so that one that is merged between the two lists is in both.
	for _, which := range []sdk.PullRequestListOptions{
		{Base: branch, State: "open", Sort: "created", Direction: "asc"},
		{Base: branch, State: "closed", Sort: "updated", Direction: "desc"},
	} {
		listed, err := all(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
			which.ListOptions = page
			return r.api.PullRequests.List(ctx, r.owner, r.name, &which)
		}, old)
		if err != nil {
			return nil, fmt.Errorf("listing the pull requests of %s/%s: %w", r.owner, r.name, err)
		}
		for _, pr := range listed {
			if !old(pr) {
				found = append(found, pullRequest(pr))
			}
		}
	}
	return rest.PullRequests(found), nil
}

func pullRequest(pr *sdk.PullRequest) forge.PullRequest {
	source := pr.GetHead().GetRepo()
	result := forge.PullRequest{
		Number: pr.GetNumber(), URL: pr.GetHTMLURL(), Author: login(pr.GetUser()),
		Head: pr.GetHead().GetSHA(), Ref: fmt.Sprintf("refs/pull/%d/head", pr.GetNumber()),
		Fork: source == nil || source.GetID() != pr.GetBase().GetRepo().GetID(),
		Open: pr.GetState() == "open", Updated: pr.GetUpdatedAt().Time,
	}
	// Without a merge, the field names a trial merge, which is on no branch.
	if !pr.GetMergedAt().IsZero() {
		result.MergeCommit = pr.GetMergeCommitSHA()
	}
	return result
}
