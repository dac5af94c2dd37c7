package gitea

import (
	"context"
	"fmt"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

func (r *repository) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	self, err := r.self.Get(ctx, r.whoami)
	if err != nil {
		return nil, fmt.Errorf("asking whose the token is: %w", err)
	}
	listed, err := all(func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return r.api(ctx).ListIssueComments(r.owner, r.name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
	}, nil)
	if err != nil {
		return nil, fmt.Errorf("reading the comments of pull request %d: %w", number, err)
	}
	var comments []forge.Comment
	for _, c := range listed {
		// One that was migrated from another forge is not by the user whom it names.
		if login(c.Poster) == "" || c.OriginalAuthor != "" {
			continue
		}
		comments = append(comments, forge.Comment{
			ID: c.ID, Author: login(c.Poster), Body: c.Body, Edited: c.Updated.After(c.Created), Own: c.Poster.ID == self,
		})
	}
	return comments, nil
}

func (r *repository) whoami(ctx context.Context) (int64, error) {
	user, _, err := r.api(ctx).GetMyUserInfo()
	if err != nil {
		return 0, err
	}
	return user.ID, nil
}

func (r *repository) PutComment(ctx context.Context, number int, id int64, body string) error {
	var err error
	if id == 0 {
		_, _, err = r.api(ctx).CreateIssueComment(r.owner, r.name, int64(number), sdk.CreateIssueCommentOption{Body: body})
	} else {
		_, _, err = r.api(ctx).EditIssueComment(r.owner, r.name, id, sdk.EditIssueCommentOption{Body: body})
	}
	if err != nil {
		return fmt.Errorf("commenting on pull request %d: %w", number, err)
	}
	return nil
}
