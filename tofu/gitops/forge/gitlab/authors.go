package gitlab

import (
	"context"
	"errors"
	"slices"
	"strconv"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

// authorsQuery is GraphQL because the REST API gives only a commit's addresses, and finds a user
// by none but the one that they made public.
const authorsQuery = `query($path: ID!, $iid: String!, $after: String) {
  project(fullPath: $path) {
    mergeRequest(iid: $iid) {
      commits(first: 100, after: $after) { nodes { sha author { username } } pageInfo { hasNextPage endCursor } }
      committers(first: 100) { nodes { username } pageInfo { hasNextPage } }
    }
  }
}`

type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

type named struct{ Username string }

type commit struct {
	SHA    string
	Author named
}

type authorsPage struct {
	Commits    *connection[commit]
	Committers connection[named]
}

func (p *project) authors(ctx context.Context, pr forge.PullRequest) ([]string, error) {
	authors := []string{pr.Author}
	var after *string
	commits, err := rest.All(func(int) ([]commit, bool, error) {
		page, err := p.authorsPage(ctx, pr.Number, after)
		if err != nil {
			return nil, false, err
		}
		for _, committer := range page.Committers.Nodes {
			authors = append(authors, committer.Username)
		}
		after = &page.Commits.PageInfo.EndCursor
		return page.Commits.Nodes, page.Commits.PageInfo.HasNextPage, nil
	})
	if err != nil {
		return nil, err
	}
	if len(commits) > 0 && !slices.ContainsFunc(commits, func(c commit) bool { return c.SHA == pr.Head }) {
		return nil, rest.ErrMoved
	}
	for _, c := range commits {
		authors = append(authors, c.Author.Username)
	}
	return rest.Logins(authors), nil
}

func (p *project) authorsPage(ctx context.Context, number int, after *string) (authorsPage, error) {
	var answer struct {
		Data struct {
			Project struct{ MergeRequest authorsPage }
		}
		Errors []struct{ Message string }
	}
	variables := map[string]any{"path": p.path, "iid": strconv.Itoa(number), "after": after}
	_, err := p.api.GraphQL.Do(sdk.GraphQLQuery{Query: authorsQuery, Variables: variables}, &answer, sdk.WithContext(ctx))
	page := answer.Data.Project.MergeRequest
	switch {
	case err != nil:
	case len(answer.Errors) > 0:
		err = errors.New(answer.Errors[0].Message)
	case page.Commits == nil:
		err = errors.New("it does not exist, or the token may not read its code")
	case page.Committers.PageInfo.HasNextPage:
		err = errors.New("it has over 100 committers")
	}
	return page, err
}
