package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

func (p *project) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	self, err := p.self.Get(ctx, p.whoami)
	if err != nil {
		return nil, fmt.Errorf("asking whose the token is: %w", err)
	}
	notes, err := all(func(page sdk.ListOptions) ([]*sdk.Note, *sdk.Response, error) {
		options := &sdk.ListMergeRequestNotesOptions{ListOptions: page, OrderBy: new("created_at"), Sort: new("asc")}
		return p.api.Notes.ListMergeRequestNotes(p.path, int64(number), options, sdk.WithContext(ctx))
	})
	if err != nil {
		return nil, fmt.Errorf("reading the comments of merge request %d: %w", number, err)
	}
	var comments []forge.Comment
	for _, n := range notes {
		if n.System || n.Type == sdk.DiffNote {
			continue
		}
		comments = append(comments, forge.Comment{
			ID: n.ID, Author: strings.ToLower(n.Author.Username), Body: n.Body, Edited: edited(n), Own: n.Author.ID == self,
		})
	}
	// An owner can give a note any date.
	slices.SortFunc(comments, func(a, b forge.Comment) int { return cmp.Compare(a.ID, b.ID) })
	return comments, nil
}

// edited allows a second, since GitLab may save a new note more than once.
func edited(n *sdk.Note) bool {
	return n.CreatedAt == nil || n.UpdatedAt == nil || n.UpdatedAt.Sub(*n.CreatedAt) >= time.Second
}

func (p *project) whoami(ctx context.Context) (int64, error) {
	user, _, err := p.api.Users.CurrentUser(sdk.WithContext(ctx))
	if err != nil {
		return 0, err
	}
	return user.ID, nil
}

func (p *project) PutComment(ctx context.Context, number int, id int64, body string) error {
	var err error
	if id == 0 {
		_, _, err = p.api.Notes.CreateMergeRequestNote(p.path, int64(number), &sdk.CreateMergeRequestNoteOptions{Body: &body}, sdk.WithContext(ctx))
	} else {
		_, _, err = p.api.Notes.UpdateMergeRequestNote(p.path, int64(number), id, &sdk.UpdateMergeRequestNoteOptions{Body: &body}, sdk.WithContext(ctx))
	}
	if err != nil {
		return fmt.Errorf("commenting on merge request %d: %w", number, err)
	}
	return nil
}
