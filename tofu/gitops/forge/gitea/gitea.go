// Package gitea is the driver for Gitea and Forgejo, at the root of a host or under a path.
//
// The token needs the scopes write:repository, write:issue and read:user. Its user must be an
// administrator of the repository, since Gitea tells no one else who may write.
package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

// Driver returns the driver.
func Driver() forge.Driver { return forge.Driver{Open: open, Verify: verify} }

func verify(header http.Header, body, secret []byte) bool {
	return rest.Signed(cmp.Or(header.Get("X-Forgejo-Signature"), header.Get("X-Gitea-Signature")), body, secret)
}

type repository struct {
	root, owner, name, token string

	client *http.Client
	self   rest.Self[int64]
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
	owner := len(path) - 2
	root := strings.Join(append([]string{origin}, path[:owner]...), "/")
	return &repository{root: root, owner: path[owner], name: path[owner+1], token: token, client: rest.Client(c.Client)}, nil
}

// api returns a client for one call, since the SDK keeps its context in the client.
func (r *repository) api(ctx context.Context) *sdk.Client {
	// With no version to check, this makes no request and cannot fail.
	client, _ := sdk.NewClient(r.root, sdk.SetGiteaVersion(""), sdk.SetHTTPClient(r.client), sdk.SetToken(r.token), sdk.SetContext(ctx))
	return client
}

func (r *repository) Info() forge.Info {
	// Gitea sets no limit. This is what a column of type TEXT holds in MySQL, as older installations have.
	return forge.Info{CommentLimit: 65535, CommitURL: r.root + "/" + r.owner + "/" + r.name + "/commit/"}
}

func (r *repository) GitCredentials(context.Context) (username, password string, err error) {
	return "token", r.token, nil
}

func (r *repository) SetStatus(ctx context.Context, commit string, s forge.Status) error {
	_, _, err := r.api(ctx).CreateStatus(r.owner, r.name, commit, sdk.CreateStatusOption{
		Context: s.Name, State: sdk.StatusState(s.State), Description: rest.Cut(s.Description, 255), TargetURL: s.URL,
	})
	if err != nil {
		return fmt.Errorf("setting the status of commit %s: %w", commit, err)
	}
	return nil
}

// all returns a whole list or, if enough is given, its pages up to the first whose last item is enough.
func all[T any](get func(sdk.ListOptions) ([]T, *sdk.Response, error), enough func(T) bool) ([]T, error) {
	// The server may lower the size of a page, leave items off one, and send no link to the next.
	// But it counts them all, and its pages hold at least as many as the fullest so far.
	fullest := 1
	return rest.All(func(page int) ([]T, bool, error) {
		items, answer, err := get(sdk.ListOptions{Page: page, PageSize: 50})
		if err != nil {
			return nil, false, err
		}
		if enough != nil && len(items) > 0 && enough(items[len(items)-1]) {
			return items, false, nil
		}
		fullest = max(fullest, len(items))
		total, _ := strconv.Atoi(answer.Header.Get("X-Total-Count"))
		return items, answer.NextPage != 0 || page*fullest < total, nil
	})
}

// login is empty for a user who is unknown, deleted or part of Gitea itself.
func login(u *sdk.User) string {
	if u == nil || u.ID <= 0 {
		return ""
	}
	return strings.ToLower(u.UserName)
}
