package gitlab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

func (p *project) SetStatus(ctx context.Context, commit string, s forge.Status) error {
	s.Description = rest.Cut(s.Description, 255)
	state := sdk.BuildStateValue(s.State)
	if s.State == forge.Failure {
		state = sdk.Failed
	}
	err := p.postStatus(ctx, commit, s, state)
	refusal, refused := errors.AsType[*sdk.ErrorResponse](err)
	if refused && state == sdk.Pending && strings.Contains(refusal.Message, "Cannot transition status") {
		err = p.replacePending(ctx, commit, s)
	}
	if err != nil {
		return fmt.Errorf("setting the status of commit %s: %w", commit, err)
	}
	return nil
}

// replacePending ends a pending status and starts another, since GitLab will not reword one.
func (p *project) replacePending(ctx context.Context, commit string, s forge.Status) error {
	current, _, err := p.api.Commits.GetCommitStatuses(p.path, commit, &sdk.GetCommitStatusesOptions{Name: &s.Name}, sdk.WithContext(ctx))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(current, func(c *sdk.CommitStatus) bool {
		return c.Status == string(sdk.Pending) && c.Description == s.Description && c.TargetURL == s.URL
	}) {
		return nil
	}
	if err := p.postStatus(ctx, commit, s, sdk.Canceled); err != nil {
		return err
	}
	return p.postStatus(ctx, commit, s, sdk.Pending)
}

func (p *project) postStatus(ctx context.Context, commit string, s forge.Status, state sdk.BuildStateValue) error {
	options := &sdk.SetCommitStatusOptions{State: state, Name: &s.Name, Description: &s.Description}
	if s.URL != "" {
		options.TargetURL = &s.URL
	}
	_, _, err := p.api.Commits.SetCommitStatus(p.path, commit, options, sdk.WithContext(ctx))
	if errors.Is(err, sdk.ErrNotFound) {
		// GitLab files a status under a branch that has the commit. A fork's commit is on none of this project's.
		options.Ref = &commit
		_, _, err = p.api.Commits.SetCommitStatus(p.path, commit, options, sdk.WithContext(ctx))
	}
	return err
}
