// Package github is the driver for GitHub, GitHub Enterprise Cloud and GitHub Enterprise Server.
//
// It signs in with a user's token or as an App. Either needs to read contents and metadata, and to
// write pull requests and commit statuses.
package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/google/go-github/v93/github"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

// Driver returns the driver.
func Driver() forge.Driver { return forge.Driver{Open: open, Verify: verify} }

func verify(header http.Header, body, secret []byte) bool {
	signature, ok := strings.CutPrefix(header.Get("X-Hub-Signature-256"), "sha256=")
	return ok && rest.Signed(signature, body, secret)
}

type repository struct {
	origin, owner, name string

	api     *sdk.Client
	account account
}

func open(c forge.Config) (forge.Forge, error) {
	origin, path, err := rest.Locate(c.URL)
	if err != nil {
		return nil, err
	}
	if len(path) != 2 {
		return nil, errors.New("the URL of a repository on GitHub must look like https://HOST/OWNER/NAME")
	}
	r := &repository{origin: origin, owner: path[0], name: path[1]}
	client := rest.Client(c.Client)
	_, isApp := c.Secret["appId"]
	_, isUser := c.Secret["token"]
	switch {
	case isApp == isUser:
		return nil, errors.New(`the forge's Secret must have either the key "token", or "appId" and "privateKey"`)
	case isApp:
		r.account, err = newApp(r, client, c.Secret)
	default:
		r.account, err = newUser(r, c.Secret)
	}
	if err != nil {
		return nil, err
	}
	if r.api, err = newAPI(origin, client, r.account); err != nil {
		return nil, err
	}
	return r, nil
}

func newAPI(origin string, client *http.Client, tokens tokenSource) (*sdk.Client, error) {
	signedIn := *client
	signedIn.Transport = &bearer{tokens: tokens, next: client.Transport}
	root := apiRoot(origin)
	// The SDK asks for version 2022-11-28 of the API, in which a pull request has its merge_commit_sha.
	return sdk.NewClient(sdk.WithHTTPClient(&signedIn), sdk.WithURLs(&root, &root), sdk.WithDisableRateLimitCheck())
}

func apiRoot(origin string) string {
	_, host, _ := strings.Cut(origin, "://")
	if host = strings.TrimPrefix(host, "www."); host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		return "https://api." + host + "/"
	}
	return origin + "/api/v3/"
}

func (r *repository) Info() forge.Info {
	return forge.Info{CommentLimit: 65536, CommitURL: r.origin + "/" + r.owner + "/" + r.name + "/commit/"}
}

func (r *repository) GitCredentials(ctx context.Context) (username, password string, err error) {
	token, err := r.account.token(ctx)
	if err != nil {
		return "", "", err
	}
	return "x-access-token", token, nil
}

func (r *repository) SetStatus(ctx context.Context, commit string, s forge.Status) error {
	// GitHub refuses a description with a character that takes four bytes, as most emoji do.
	description := strings.Map(func(c rune) rune {
		if c > 0xFFFF {
			return '\uFFFD'
		}
		return c
	}, rest.Cut(s.Description, 140))
	status := sdk.RepoStatus{Context: &s.Name, State: new(string(s.State)), Description: &description}
	if s.URL != "" {
		status.TargetURL = &s.URL
	}
	if _, _, err := r.api.Repositories.CreateStatus(ctx, r.owner, r.name, commit, status); err != nil {
		return fmt.Errorf("setting the status of commit %s: %w", commit, err)
	}
	return nil
}

// all returns a whole list or, if enough is given, its pages up to the first whose last item is enough.
func all[T any](get func(sdk.ListOptions) ([]T, *sdk.Response, error), enough func(T) bool) ([]T, error) {
	return rest.All(func(page int) ([]T, bool, error) {
		items, answer, err := get(sdk.ListOptions{Page: page, PerPage: 100})
		if err != nil {
			return nil, false, err
		}
		done := enough != nil && len(items) > 0 && enough(items[len(items)-1])
		return items, !done && answer.NextPage != 0, nil
	})
}

func login(u *sdk.User) string { return strings.ToLower(u.GetLogin()) }
