package github

import (
	"context"
	"net/http"

	sdk "github.com/google/go-github/v93/github"

	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

type tokenSource interface {
	token(context.Context) (string, error)
	// refused is told of a token that GitHub did not accept.
	refused(token string)
}

// account is a user or an App.
type account interface {
	tokenSource
	// recognizer returns a test of whether a comment's author is this account.
	recognizer(context.Context) (func(*sdk.User) bool, error)
}

// bearer adds a token to each request. Its client follows no redirect to another host.
type bearer struct {
	tokens tokenSource
	next   http.RoundTripper
}

func (b *bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	token, err := b.tokens.token(r.Context())
	if err != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, err
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	answer, err := b.next.RoundTrip(r)
	if err == nil && answer.StatusCode == http.StatusUnauthorized {
		b.tokens.refused(token)
	}
	return answer, err
}

type user struct {
	repo   *repository
	secret string
	self   rest.Self[int64]
}

func newUser(r *repository, secret map[string]string) (*user, error) {
	token, err := rest.Token(secret)
	return &user{repo: r, secret: token}, err
}

func (u *user) token(context.Context) (string, error) { return u.secret, nil }

func (u *user) refused(string) {}

func (u *user) recognizer(ctx context.Context) (func(*sdk.User) bool, error) {
	id, err := u.self.Get(ctx, func(ctx context.Context) (int64, error) {
		self, _, err := u.repo.api.Users.Get(ctx, "")
		return self.GetID(), err
	})
	return func(author *sdk.User) bool { return author.GetID() == id }, err
}
