package gitlab

import (
	"context"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

// margin is how far from a push an approval must be to tell which came first. GitLab's machines
// have their own clocks, and a version is dated before it is shown.
const margin = 5 * time.Second

// approvers goes by time, since an approval names no commit and, in most projects, outlives a push.
// GitLab dates each approval, and each version of the diff, by its own clock. The system note
// about an approval will not do: it is written in the background, perhaps after the next push.
func (p *project) approvers(ctx context.Context, pr forge.PullRequest) ([]string, error) {
	approvals, _, err := p.api.MergeRequestApprovals.GetConfiguration(p.path, int64(pr.Number), sdk.WithContext(ctx))
	if err != nil || len(approvals.ApprovedBy) == 0 {
		return nil, err
	}
	// The versions are read second, so none is missing that came before an approval.
	versions, err := all(func(page sdk.ListOptions) ([]*sdk.MergeRequestDiffVersion, *sdk.Response, error) {
		options := &sdk.GetMergeRequestDiffVersionsOptions{ListOptions: page}
		return p.api.MergeRequests.GetMergeRequestDiffVersions(p.path, int64(pr.Number), options, sdk.WithContext(ctx))
	})
	if err != nil {
		return nil, err
	}
	var users []string
	for _, approval := range approvals.ApprovedBy {
		if approval.ApprovedAt != nil && wasHead(pr.Head, *approval.ApprovedAt, versions) {
			users = append(users, login(approval.User))
		}
	}
	return rest.Logins(users), nil
}

// wasHead reports whether a commit was the head for all of the margin before and after a time.
func wasHead(commit string, at time.Time, versions []*sdk.MergeRequestDiffVersion) bool {
	var shown *sdk.MergeRequestDiffVersion
	for _, v := range versions {
		switch {
		case v.CreatedAt == nil:
			return false
		case v.CreatedAt.Sub(at).Abs() <= margin && v.HeadCommitSHA != commit:
			return false
		case v.CreatedAt.Before(at.Add(-margin)) && (shown == nil || v.ID > shown.ID):
			shown = v
		}
	}
	return shown != nil && shown.HeadCommitSHA == commit
}
