package gitea

import (
	"context"
	"fmt"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

func (r *repository) PullRequests(ctx context.Context, branch string, since time.Time) ([]forge.PullRequest, error) {
	// Gitea's times are whole seconds.
	since = since.Truncate(time.Second)
	old := func(pr *sdk.PullRequest) bool {
		return pr.State == sdk.StateClosed && pr.Updated != nil && pr.Updated.Before(since)
	}
	var found []forge.PullRequest
	// The open ones come first, so that one that is merged between the two lists is in both.
	for _, which := range []sdk.ListPullRequestsOptions{{State: sdk.StateOpen, Sort: "oldest"}, {State: sdk.StateClosed, Sort: "recentupdate"}} {
		listed, err := all(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
			which.ListOptions = page
			return r.api(ctx).ListRepoPullRequests(r.owner, r.name, which)
		}, func(pr *sdk.PullRequest) bool { return pr != nil && old(pr) })
		if err != nil {
			return nil, fmt.Errorf("listing the pull requests of %s/%s: %w", r.owner, r.name, err)
		}
		for _, pr := range listed {
			if pr != nil && pr.Head != nil && pr.Base != nil && pr.Base.Ref == branch && !old(pr) {
				found = append(found, pullRequest(pr))
			}
		}
	}
	return rest.PullRequests(found), nil
}

func pullRequest(pr *sdk.PullRequest) forge.PullRequest {
	ref := fmt.Sprintf("refs/pull/%d/head", pr.Index)
	result := forge.PullRequest{
		Number: int(pr.Index), URL: pr.HTMLURL, Author: login(pr.Poster), Head: pr.Head.Sha, Ref: ref,
		// With AGit, any reader can open one that has no branch at all, and so no name for it.
		Fork: pr.Head.RepoID != pr.Base.RepoID || pr.Head.Name == "",
		Open: pr.State == sdk.StateOpen,
	}
	if pr.HasMerged && pr.MergedCommitID != nil {
		result.MergeCommit = *pr.MergedCommitID
	}
	if pr.Updated != nil {
		result.Updated = *pr.Updated
	}
	return result
}
