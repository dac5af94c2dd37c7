package gitea_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/nigari-dev/nigari/internal/test/testgitea"
	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

const repo, fork = "Ann/infra", "eve/infra"

// host is a real Gitea as a forgetest.Host.
type host struct {
	server *testgitea.Server
	users  map[string]*testgitea.User
	// open has the number of each branch's open pull request.
	open    map[string]int
	changes int
}

func newHost(t *testing.T) *host {
	h := &host{server: testgitea.New(t), users: map[string]*testgitea.User{}, open: map[string]int{}}
	for _, name := range []string{"Ann", "bob", "cy", "eve", "bot"} {
		user, err := h.server.AddUser(name)
		check(t, err)
		h.users[strings.ToLower(name)] = user
	}
	ann := h.users["ann"]
	_, err := ann.CreateRepository("infra")
	check(t, err)
	for name, access := range map[string]sdk.AccessMode{"bob": "write", "cy": "write", "eve": "read", "bot": "admin"} {
		check(t, ann.AddCollaborator(repo, h.users[name], access))
	}
	_, err = h.users["eve"].Fork(repo)
	check(t, err)
	return h
}

func (h *host) Config() forge.Config {
	return forge.Config{URL: h.server.CloneURL(repo), Secret: map[string]string{"token": h.users["bot"].Token}}
}

func (h *host) change() map[string]string {
	h.changes++
	return map[string]string{fmt.Sprint("file", h.changes): fmt.Sprint(h.changes)}
}

func (h *host) Push(t *testing.T, user, branch string) string {
	into := repo
	if user == "eve" {
		into = fork
	}
	commit, err := h.users[user].Commit(into, branch, h.change())
	check(t, err)
	h.catchUp(t, branch)
	return commit
}

func (h *host) Rewrite(t *testing.T, user, branch string) string {
	commit, err := h.users[user].ForcePush(repo, branch, "main", h.change())
	check(t, err)
	h.catchUp(t, branch)
	return commit
}

func (h *host) catchUp(t *testing.T, branch string) {
	if number := h.open[branch]; number != 0 {
		_, err := h.users["ann"].AwaitHead(repo, number)
		check(t, err)
	}
}

func (h *host) Open(t *testing.T, user, branch, base string) int {
	head := branch
	if user == "eve" {
		head = "eve:" + branch
	}
	pr, _, err := h.users[user].API.CreatePullRequest("Ann", "infra", sdk.CreatePullRequestOption{Base: base, Head: head, Title: branch})
	check(t, err)
	h.open[branch] = int(pr.Index)
	return int(pr.Index)
}

func (h *host) Comment(t *testing.T, user string, number int, body string) {
	check(t, h.users[user].Comment(repo, number, body))
}

func (h *host) Approve(t *testing.T, user string, number int) {
	check(t, h.users[user].Approve(repo, number))
}

func (h *host) Withdraw(t *testing.T, user string, number int) {
	check(t, h.users[user].RequestChanges(repo, number))
}

func (h *host) MergeStyles() []string {
	return []string{"merge", "squash", "rebase", "rebase-merge", "fast-forward-only"}
}

func (h *host) Merge(t *testing.T, user string, number int, style string) string {
	commit, err := h.users[user].Merge(repo, number, sdk.MergeStyle(style))
	check(t, err)
	maps.DeleteFunc(h.open, func(_ string, n int) bool { return n == number })
	return commit
}

func (h *host) Close(t *testing.T, number int) {
	_, _, err := h.users["ann"].API.EditPullRequest("Ann", "infra", int64(number), sdk.EditPullRequestOption{State: new(sdk.StateClosed)})
	check(t, err)
}

func (h *host) remote(username, password string) string {
	return strings.Replace(h.server.CloneURL(repo), "://", "://"+username+":"+password+"@", 1)
}

func (h *host) Resolve(t *testing.T, ref, username, password string) string {
	// Anyone may fetch from a public repository, so git would not send the credentials unless told to.
	header := "http.extraHeader=Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))
	commit, _, _ := strings.Cut(git(t, t.TempDir(), "-c", header, "ls-remote", h.server.CloneURL(repo), ref), "\t")
	return commit
}

func (h *host) Status(t *testing.T, commit, name string) forge.Status {
	statuses, err := h.users["ann"].Statuses(repo, commit)
	check(t, err)
	for _, s := range statuses {
		if s.Context == name {
			return forge.Status{Name: name, State: forge.State(s.State), Description: s.Description, URL: s.TargetURL}
		}
	}
	return forge.Status{}
}

func (h *host) Delivery(t *testing.T, secret string) (http.Header, []byte) {
	type delivery struct {
		header http.Header
		body   []byte
	}
	first := make(chan delivery, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case first <- delivery{r.Header, body}:
		default:
		}
	}))
	defer receiver.Close()
	// A repository of its own keeps later events from a port that is no longer ours.
	h.changes++
	ann := h.users["ann"]
	hooked, err := ann.CreateRepository(fmt.Sprint("hooked", h.changes))
	check(t, err)
	check(t, ann.AddWebhook(hooked, receiver.URL, secret))
	_, err = ann.Commit(hooked, "main", h.change())
	check(t, err)
	select {
	case d := <-first:
		return d.header, d.body
	case <-time.After(2 * time.Minute):
		t.Fatal("nothing was delivered")
		return nil, nil
	}
}

// Wait sleeps into the next second, which is the unit of Gitea's times.
func (h *host) Wait() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }
