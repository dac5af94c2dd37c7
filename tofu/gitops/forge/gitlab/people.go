package gitlab

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

func (p *project) People(ctx context.Context, pr forge.PullRequest) (forge.People, error) {
	var people forge.People
	var err error
	if people.Authors, err = p.authors(ctx, pr); err != nil {
		return forge.People{}, fmt.Errorf("reading the commits of merge request %d: %w", pr.Number, err)
	}
	if people.Approvers, err = p.approvers(ctx, pr); err != nil {
		return forge.People{}, fmt.Errorf("reading the approvals of merge request %d: %w", pr.Number, err)
	}
	if pr.MergeCommit != "" {
		merged, _, err := p.api.MergeRequests.GetMergeRequest(p.path, int64(pr.Number), nil, sdk.WithContext(ctx))
		if err != nil {
			return forge.People{}, fmt.Errorf("reading merge request %d: %w", pr.Number, err)
		}
		people.MergedBy = login(merged.MergeUser)
	}
	return people, nil
}

func (p *project) CanWrite(ctx context.Context, user string) (bool, error) {
	if !rest.IsName(user) {
		return false, nil
	}
	users, _, err := p.api.Users.ListUsers(&sdk.ListUsersOptions{Username: &user}, sdk.WithContext(ctx))
	if err != nil {
		return false, fmt.Errorf("looking up the user %s: %w", user, err)
	}
	if len(users) != 1 || !strings.EqualFold(users[0].Username, user) {
		return false, nil
	}
	member, _, err := p.api.ProjectMembers.GetInheritedProjectMember(p.path, users[0].ID, sdk.WithContext(ctx))
	if errors.Is(err, sdk.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("asking whether %s may write: %w", user, err)
	}
	return users[0].State == "active" && member.AccessLevel >= sdk.DeveloperPermissions, nil
}
