package github_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/pretend"
)

type (
	object = pretend.Object
	call   = pretend.Call
)

const usersToken = "token-of-the-bot"

// server stands in for GitHub Enterprise Server, in version 2022-11-28 of its REST API.
type server struct {
	*pretend.Repository
	mux    *http.ServeMux
	url    string
	secret map[string]string
	// logins has the login of each token that is valid.
	logins   map[string]string
	statuses map[[2]string]forge.Status
	// moreReviews follow a pull request's own, and requests counts those to each route.
	moreReviews []object
	requests    map[string]int
}

func newServer(t *testing.T) *server {
	s := &server{
		Repository: pretend.New(), mux: http.NewServeMux(), secret: map[string]string{"token": usersToken},
		logins: map[string]string{usersToken: "bot"}, statuses: map[[2]string]forge.Status{}, requests: map[string]int{},
	}
	for route, answer := range map[string]func(call){
		"GET /user":                             s.self,
		"GET ~/pulls":                           s.pulls,
		"GET ~/pulls/{number}":                  s.wholePull,
		"GET ~/pulls/{number}/commits":          s.commits,
		"GET ~/compare/{range}":                 s.compare,
		"GET ~/pulls/{number}/reviews":          s.reviews,
		"GET ~/collaborators/{user}/permission": permission,
		"GET ~/issues/{number}/comments":        s.comments,
		"POST ~/issues/{number}/comments":       s.addComment,
		"PATCH ~/issues/comments/{id}":          s.editComment,
		"POST ~/statuses/{commit}":              s.setStatus,
	} {
		s.handle(route, func(c call) bool { return s.caller(c) != "" }, answer)
	}
	listening := httptest.NewServer(s.mux)
	t.Cleanup(listening.Close)
	s.url = listening.URL
	return s
}

// handle adds a route, in which ~ stands for the repository.
func (s *server) handle(route string, signedIn func(call) bool, answer func(call)) {
	pattern := strings.NewReplacer(" ~", " /api/v3/repos/Ann/infra", " ", " /api/v3").Replace(route)
	s.mux.Handle(pattern, s.Handler(func(c call) {
		s.requests[route]++
		switch {
		case c.Header.Get("X-GitHub-Api-Version") != "2022-11-28":
			c.Refuse(http.StatusBadRequest, "this server knows no other version")
		case !signedIn(c):
			c.Refuse(http.StatusUnauthorized, "Bad credentials")
		default:
			answer(c)
		}
	}))
}

func bearer(c call) string { return strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ") }

func (s *server) caller(c call) string { return s.logins[bearer(c)] }

func page(c call, items []object) []object {
	items, next := pretend.Page(items, c.FormValue("page"))
	if next != 0 {
		c.W.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, c.Host, c.URL.Path, next))
	}
	return items
}

func user(name string) object {
	if name == "" {
		return nil
	}
	id, login := pretend.User(name)
	return object{"id": 100 + id, "login": login}
}

func (s *server) self(c call) {
	if bearer(c) != usersToken {
		c.Refuse(http.StatusForbidden, "an installation is no user")
		return
	}
	c.Answer(http.StatusOK, user("bot"))
}

func (s *server) pull(p *pretend.Pull) object {
	source := object{"id": 1}
	if p.Fork() {
		source = object{"id": 2}
	}
	o := object{
		"number": p.Number, "html_url": fmt.Sprint(s.url, "/Ann/infra/pull/", p.Number), "user": user(p.Author), "state": "open",
		"head": object{"sha": p.Head(), "repo": source}, "base": object{"ref": p.Base, "sha": "base", "repo": object{"id": 1}},
		"updated_at": p.Updated, "merged_at": nil, "merge_commit_sha": "a-trial-merge",
	}
	if p.Closed {
		o["state"] = "closed"
	}
	if p.MergedBy != "" {
		o["merged_at"], o["merge_commit_sha"] = p.Updated, p.Result
	}
	if p.Branch == "of-a-deleted-fork" {
		o["head"] = object{"sha": p.Head(), "repo": nil}
	}
	return o
}

func (s *server) pulls(c call) {
	pulls := slices.Clone(s.Pulls)
	if c.FormValue("sort") == "updated" {
		slices.SortStableFunc(pulls, func(a, b *pretend.Pull) int { return a.Updated.Compare(b.Updated) })
	}
	if c.FormValue("direction") != "asc" {
		slices.Reverse(pulls)
	}
	var items []object
	for _, p := range pulls {
		if o := s.pull(p); o["state"] == c.FormValue("state") && (c.FormValue("base") == "" || c.FormValue("base") == p.Base) {
			items = append(items, o)
		}
	}
	c.Answer(http.StatusOK, page(c, items))
}

func (s *server) wholePull(c call) {
	o := s.pull(c.Pull)
	o["merged_by"], o["commits"] = user(c.Pull.MergedBy), len(c.Pull.Commits)
	c.Answer(http.StatusOK, o)
}

func commits(p *pretend.Pull) (items []object) {
	for _, c := range p.Commits {
		items = append(items, object{"sha": c.ID, "author": user(c.Author), "committer": user(c.Committer)})
	}
	return items
}

func (s *server) commits(c call) {
	items := commits(c.Pull)
	c.Answer(http.StatusOK, page(c, items[:min(len(items), 250)]))
}

func (s *server) compare(c call) {
	for _, p := range s.Pulls {
		if c.PathValue("range") == "base..."+p.Head() {
			c.Answer(http.StatusOK, object{"commits": page(c, commits(p))})
			return
		}
	}
	c.Refuse(http.StatusNotFound, "Not Found")
}

func (s *server) reviews(c call) {
	var items []object
	for _, r := range c.Pull.Reviews {
		state := "CHANGES_REQUESTED"
		if r.Approves {
			state = "APPROVED"
		}
		items = append(items, object{"user": user(r.User), "state": state, "commit_id": r.Commit})
	}
	c.Answer(http.StatusOK, page(c, append(items, s.moreReviews...)))
}

func permission(c call) {
	level, known := map[string]string{"ann": "admin", "bob": "write", "cy": "write", "eve": "read"}[c.PathValue("user")]
	if !known {
		c.Refuse(http.StatusNotFound, "no such user")
		return
	}
	c.Answer(http.StatusOK, object{"permission": level, "role_name": "custom"})
}

func comment(c *pretend.Comment) object {
	return object{"id": c.ID, "user": user(c.Author), "body": c.Body, "created_at": c.Created, "updated_at": c.Updated}
}

func (s *server) comments(c call) {
	var items []object
	for _, each := range c.Pull.Comments {
		items = append(items, comment(each))
	}
	c.Answer(http.StatusOK, page(c, items))
}

func (s *server) addComment(c call) {
	c.Answer(http.StatusCreated, comment(s.AddComment(c.Pull, s.caller(c), c.Text("body"))))
}

func (s *server) editComment(c call) {
	if utf8.RuneCountInString(c.Text("body")) > 65536 {
		c.Refuse(http.StatusUnprocessableEntity, "the body is too long")
		return
	}
	for _, p := range s.Pulls {
		for _, each := range p.Comments {
			if fmt.Sprint(each.ID) == c.PathValue("id") {
				each.Body, each.Updated = c.Text("body"), s.Now
				c.Answer(http.StatusOK, comment(each))
				return
			}
		}
	}
	c.Refuse(http.StatusNotFound, "Not Found")
}

func (s *server) setStatus(c call) {
	status := forge.Status{Name: c.Text("context"), State: forge.State(c.Text("state")), Description: c.Text("description"), URL: c.Text("target_url")}
	if !slices.Contains([]forge.State{"error", "failure", "pending", "success"}, status.State) ||
		utf8.RuneCountInString(status.Description) > 140 || strings.ContainsFunc(status.Description, func(r rune) bool { return utf8.RuneLen(r) == 4 }) {
		c.Refuse(http.StatusUnprocessableEntity, "Validation Failed")
		return
	}
	s.statuses[[2]string{c.PathValue("commit"), status.Name}] = status
	c.Answer(http.StatusCreated, c.Sent)
}

func (s *server) Config() forge.Config {
	return forge.Config{URL: s.url + "/Ann/infra.git", Secret: s.secret}
}

func (s *server) MergeStyles() []string { return []string{"merge", "squash", "rebase"} }

func (s *server) Resolve(t *testing.T, ref, username, password string) string {
	if username != "x-access-token" || s.logins[password] == "" {
		t.Error("git was refused")
	}
	return s.HeadAt("refs/pull/%d/head", ref)
}

func (s *server) Status(_ *testing.T, commit, name string) forge.Status {
	s.Lock()
	defer s.Unlock()
	return s.statuses[[2]string{commit, name}]
}

func (s *server) Delivery(_ *testing.T, secret string) (http.Header, []byte) {
	body := []byte(`{"ref": "refs/heads/main"}`)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return http.Header{"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}, body
}
