package testgitea

import (
	"context"
	"fmt"
	"net/http"

	"code.gitea.io/sdk/gitea"
)

// OpenPullRequest proposes a branch for main, and returns the number. A fork's branch is "OWNER:BRANCH".
func (u *User) OpenPullRequest(repo, branch, title string) (number int, err error) {
	owner, name := split(repo)
	pr, _, err := u.API.CreatePullRequest(owner, name, gitea.CreatePullRequestOption{Base: "main", Head: branch, Title: title})
	if err != nil {
		return 0, err
	}
	return int(pr.Index), nil
}

// AwaitHead returns once a pull request has caught up with its branch, which Gitea sees to in the background.
func (u *User) AwaitHead(repo string, number int) (commit string, err error) {
	owner, name := split(repo)
	pr, _, err := u.API.GetPullRequest(owner, name, int64(number))
	if err != nil {
		return "", err
	}
	// This call names the branch's head, whereas the list of pull requests names the reference's.
	return pr.Head.Sha, await(context.Background(), func() error {
		head, err := u.Head(repo, fmt.Sprintf("refs/pull/%d/head", number))
		if err == nil && head != pr.Head.Sha {
			return fmt.Errorf("pull request %d is at %s, and its branch at %s", number, head, pr.Head.Sha)
		}
		return err
	})
}

// Comment adds a comment to a pull request.
func (u *User) Comment(repo string, number int, body string) error {
	owner, name := split(repo)
	_, _, err := u.API.CreateIssueComment(owner, name, int64(number), gitea.CreateIssueCommentOption{Body: body})
	return err
}

// Comments returns all those of a pull request, oldest first.
func (u *User) Comments(repo string, number int) ([]*gitea.Comment, error) {
	owner, name := split(repo)
	comments, _, err := u.API.ListIssueComments(owner, name, int64(number), gitea.ListIssueCommentOptions{})
	return comments, err
}

// Approve approves the newest commit of a pull request's branch.
func (u *User) Approve(repo string, number int) error {
	return u.review(repo, number, gitea.ReviewStateApproved)
}

// RequestChanges takes back the user's approval, if there was one.
func (u *User) RequestChanges(repo string, number int) error {
	return u.review(repo, number, gitea.ReviewStateRequestChanges)
}

func (u *User) review(repo string, number int, state gitea.ReviewStateType) error {
	head, err := u.AwaitHead(repo, number)
	if err != nil {
		return err
	}
	owner, name := split(repo)
	_, _, err = u.API.CreatePullReview(owner, name, int64(number), gitea.CreatePullReviewOptions{State: state, CommitID: head, Body: "Reviewed."})
	return err
}

// Merge merges in the style "merge", "squash", "rebase", "rebase-merge" or "fast-forward-only",
// and returns the head of main just after that.
func (u *User) Merge(repo string, number int, style gitea.MergeStyle) (commit string, err error) {
	if _, err := u.AwaitHead(repo, number); err != nil {
		return "", err
	}
	owner, name := split(repo)
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	err = await(ctx, func() error {
		merged, answer, err := u.API.MergePullRequest(owner, name, int64(number), gitea.MergePullRequestOption{Style: style})
		if merged {
			return nil
		}
		// Gitea answers 405 while it looks for conflicts.
		if err != nil || answer.StatusCode != http.StatusMethodNotAllowed {
			giveUp()
		}
		if err != nil {
			return err
		}
		_, _, _ = u.API.GetPullRequest(owner, name, int64(number)) // a look at it has Gitea check it again
		return fmt.Errorf("pull request %d was not merged: %s", number, answer.Status)
	})
	if err != nil {
		return "", err
	}
	return u.Head(repo, "main")
}
