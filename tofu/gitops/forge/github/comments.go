package github

import (
	"context"
	"fmt"

	sdk "github.com/google/go-github/v93/github"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

func (r *repository) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	isSelf, err := r.account.recognizer(ctx)
	if err != nil {
		return nil, fmt.Errorf("asking whose the credentials are: %w", err)
	}
	listed, err := all(func(page sdk.ListOptions) ([]*sdk.IssueComment, *sdk.Response, error) {
		return r.api.Issues.ListComments(ctx, r.owner, r.name, number, &sdk.IssueListCommentsOptions{ListOptions: page})
	}, nil)
	if err != nil {
		return nil, fmt.Errorf("reading the comments of pull request %d: %w", number, err)
	}
	var comments []forge.Comment
	for _, c := range listed {
		comments = append(comments, forge.Comment{
			ID: c.GetID(), Author: login(c.GetUser()), Body: c.GetBody(),
			Edited: c.GetUpdatedAt().After(c.GetCreatedAt().Time), Own: isSelf(c.GetUser()),
		})
	}
	return comments, nil
}

func (r *repository) PutComment(ctx context.Context, number int, id int64, body string) error {
	var err error
	if id == 0 {
		_, _, err = r.api.Issues.CreateComment(ctx, r.owner, r.name, number, sdk.IssueCommentRequest{Body: body})
	} else {
		_, _, err = r.api.Issues.UpdateComment(ctx, r.owner, r.name, id, sdk.IssueCommentRequest{Body: body})
	}
	if err != nil {
		return fmt.Errorf("commenting on pull request %d: %w", number, err)
	}
	return nil
}
