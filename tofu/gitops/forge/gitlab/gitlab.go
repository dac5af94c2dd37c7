// Package gitlab is the driver for GitLab, at the root of its host, with groups of any depth.
//
// The token, a user's, a project's or a group's, needs the scope api. Its role must be Developer, or
// one that may push to the followed branch if that is protected, to set the status of a commit there.
package gitlab

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

// Driver returns the driver.
func Driver() forge.Driver { return forge.Driver{Open: open, Verify: verify} }

// verify ignores the body, since GitLab sends the secret itself.
func verify(header http.Header, _, secret []byte) bool {
	// Digests are of one length, so the time taken tells nothing of the secret's.
	given, wanted := sha256.Sum256([]byte(header.Get("X-Gitlab-Token"))), sha256.Sum256(secret)
	return len(secret) > 0 && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

type project struct {
	origin, path, token string

	api  *sdk.Client
	self rest.Self[int64]
}

func open(c forge.Config) (forge.Forge, error) {
	origin, path, err := rest.Locate(c.URL)
	if err != nil {
		return nil, err
	}
	token, err := rest.Token(c.Secret)
	if err != nil {
		return nil, err
	}
	// A write that the SDK repeated could say a thing twice.
	api, err := sdk.NewClient(token, sdk.WithBaseURL(origin+"/api/v4"), sdk.WithHTTPClient(rest.Client(c.Client)),
		sdk.WithoutRetries(), sdk.WithCustomLimiter(unpaced{}))
	if err != nil {
		return nil, err
	}
	return &project{origin: origin, path: strings.Join(path, "/"), token: token, api: api}, nil
}

// unpaced keeps the SDK from sleeping between requests. A limit is the caller's to wait for.
type unpaced struct{}

func (unpaced) Wait(context.Context) error { return nil }

func (p *project) Info() forge.Info {
	return forge.Info{CommentLimit: 1_000_000, CommitURL: p.origin + "/" + p.path + "/-/commit/"}
}

func (p *project) GitCredentials(context.Context) (username, password string, err error) {
	return "oauth2", p.token, nil
}

func all[T any](get func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	return rest.All(func(page int) ([]T, bool, error) {
		items, answer, err := get(sdk.ListOptions{Page: int64(page), PerPage: 100})
		if err != nil {
			return nil, false, err
		}
		return items, answer.NextPage != 0, nil
	})
}

func login(u *sdk.BasicUser) string {
	if u == nil {
		return ""
	}
	return strings.ToLower(u.Username)
}
