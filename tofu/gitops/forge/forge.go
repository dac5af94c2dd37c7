// Package forge is what package gitops asks of the host of a git repository. The packages below it
// are the drivers, and forgetest is the suite that each passes.
package forge

import (
	"context"
	"net/http"
	"time"
)

// Forge is one repository on its host. It is safe for concurrent use. Each list is whole, however many
// pages that takes. A user is named by their login, in lower case.
type Forge interface {
	// GitCredentials returns what git needs to fetch over HTTPS. They may soon expire.
	GitCredentials(ctx context.Context) (username, password string, err error)
	// PullRequests returns those into a branch that are open, and the others that were updated since a time.
	PullRequests(ctx context.Context, branch string, since time.Time) ([]PullRequest, error)
	// People says who has had a hand in a pull request, as of its Head. It may fail if that was
	// force-pushed away since.
	People(ctx context.Context, pr PullRequest) (People, error)
	// CanWrite reports whether a user may push. One who does not exist may not.
	CanWrite(ctx context.Context, user string) (bool, error)
	// Comments returns those of a pull request's conversation, oldest first.
	Comments(ctx context.Context, number int) ([]Comment, error)
	// PutComment replaces the comment with that ID or, with 0, adds one.
	PutComment(ctx context.Context, number int, id int64, body string) error
	// SetStatus replaces the commit's status of that name.
	SetStatus(ctx context.Context, commit string, s Status) error
	// Info makes no request.
	Info() Info
}

// Driver is a kind of forge.
type Driver struct {
	// Open makes no request.
	Open func(Config) (Forge, error)
	// Verify reports whether a webhook's delivery comes from one who knows the secret, which is not empty.
	Verify func(header http.Header, body, secret []byte) bool
}

// Config names a repository, and says how to sign in to its forge.
type Config struct {
	// URL is the repository's over HTTP or HTTPS, with no user in it.
	URL string
	// Secret holds token or, for a GitHub App, appId and privateKey.
	Secret map[string]string
	// Client makes every request.
	Client *http.Client
}

// Info is what is particular to a forge and a repository.
type Info struct {
	// CommentLimit is the most bytes that a comment may have.
	CommentLimit int
	// CommitURL is that of a commit's page, once its ID is added.
	CommitURL string
}

// PullRequest is also GitLab's merge request.
type PullRequest struct {
	Number int
	URL    string
	Author string
	// Head is its newest commit, and Ref the reference under which the repository itself serves that.
	Head, Ref string
	// Fork tells that its branch is in another repository, or in one that is gone.
	Fork bool
	Open bool
	// MergeCommit is the branch's head just after its merge, whether by merge commit, squash, rebase or
	// fast-forward. It is empty unless it was merged.
	MergeCommit string
	// Updated moves with a push or a comment, but may not for one that comes within a minute of it.
	Updated time.Time
}

// People have had a hand in a pull request.
type People struct {
	// Authors are the one who opened it and, as far as the forge knows them, those who wrote or committed its commits.
	Authors []string
	// Approvers have approved its Head and no earlier one, and have not taken that back. Anyone may be among them.
	Approvers []string
	// MergedBy is empty unless it was merged.
	MergedBy string
}

// Comment is one by a user, and no note of the forge's own. A later one has a higher ID.
type Comment struct {
	ID           int64
	Author, Body string
	// Edited tells that it has changed, perhaps by another hand than its author's.
	Edited bool
	// Own tells that it was written with this Forge's credentials.
	Own bool
}

// Status is a check of a commit. A driver cuts its Description to fit.
type Status struct {
	Name             string
	State            State
	Description, URL string
}

// State is how a [Status] stands.
type State string

// The values of [State].
const (
	Pending State = "pending"
	Success State = "success"
	Failure State = "failure"
)

// RateLimitError tells that the forge takes no request until a time.
type RateLimitError struct{ Until time.Time }

func (e *RateLimitError) Error() string {
	return "the forge's rate limit is used up until " + e.Until.UTC().Format(time.RFC3339)
}
