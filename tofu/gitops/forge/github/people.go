package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	sdk "github.com/google/go-github/v93/github"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

// listedCommits is how many of a pull request's commits GitHub lists at most, over all pages.
const listedCommits = 250

func (r *repository) People(ctx context.Context, pr forge.PullRequest) (forge.People, error) {
	whole, _, err := r.api.PullRequests.Get(ctx, r.owner, r.name, pr.Number)
	if err != nil {
		return forge.People{}, fmt.Errorf("reading pull request %d: %w", pr.Number, err)
	}
	var people forge.People
	if people.Authors, err = r.authors(ctx, pr, whole); err != nil {
		return forge.People{}, fmt.Errorf("reading the commits of pull request %d: %w", pr.Number, err)
	}
	if people.Approvers, err = r.approvers(ctx, pr); err != nil {
		return forge.People{}, fmt.Errorf("reading the reviews of pull request %d: %w", pr.Number, err)
	}
	if pr.MergeCommit != "" {
		people.MergedBy = login(whole.GetMergedBy())
	}
	return people, nil
}

func (r *repository) authors(ctx context.Context, pr forge.PullRequest, whole *sdk.PullRequest) ([]string, error) {
	commits, err := all(func(page sdk.ListOptions) ([]*sdk.RepositoryCommit, *sdk.Response, error) {
		if whole.GetCommits() <= listedCommits {
			return r.api.PullRequests.ListCommits(ctx, r.owner, r.name, pr.Number, &page)
		}
		compared, answer, err := r.api.Repositories.CompareCommits(ctx, r.owner, r.name, whole.GetBase().GetSHA(), pr.Head, &page)
		if err != nil {
			return nil, nil, err
		}
		return compared.Commits, answer, nil
	}, nil)
	if err != nil {
		return nil, err
	}
	if len(commits) > 0 && !slices.ContainsFunc(commits, func(c *sdk.RepositoryCommit) bool { return c.GetSHA() == pr.Head }) {
		return nil, rest.ErrMoved
	}
	authors := []string{pr.Author}
	for _, c := range commits {
		authors = append(authors, login(c.GetAuthor()), login(c.GetCommitter()))
	}
	// That is the committer of whatever is made in a browser.
	return rest.Logins(slices.DeleteFunc(authors, func(name string) bool { return name == "web-flow" })), nil
}

func (r *repository) approvers(ctx context.Context, pr forge.PullRequest) ([]string, error) {
	reviews, err := all(func(page sdk.ListOptions) ([]*sdk.PullRequestReview, *sdk.Response, error) {
		return r.api.PullRequests.ListReviews(ctx, r.owner, r.name, pr.Number, &page)
	}, nil)
	if err != nil {
		return nil, err
	}
	var verdicts []rest.Verdict
	for _, review := range reviews {
		switch review.GetState() {
		case "APPROVED":
			verdicts = append(verdicts, rest.Verdict{User: login(review.GetUser()), Approved: review.GetCommitID()})
		case "CHANGES_REQUESTED", "DISMISSED":
			verdicts = append(verdicts, rest.Verdict{User: login(review.GetUser())})
		}
	}
	return rest.Approvers(verdicts, pr.Head), nil
}

func (r *repository) CanWrite(ctx context.Context, user string) (bool, error) {
	if !rest.IsName(user) {
		return false, nil
	}
	level, answer, err := r.api.Repositories.GetPermissionLevel(ctx, r.owner, r.name, user)
	if answer != nil && answer.StatusCode == http.StatusNotFound {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("asking whether %s may write: %w", user, err)
	}
	// The role maintain, and custom roles, are given as the basic role that they include.
	return level.GetPermission() == "write" || level.GetPermission() == "admin", nil
}
