package gitlab_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/pretend"
)

type (
	object = pretend.Object
	call   = pretend.Call
)

const path, token = "acme/platform/eu/infra", "token-of-the-bot"

// server stands in for a GitLab that, as its free tier does, keeps approvals after a push.
type server struct {
	*pretend.Repository
	url      string
	statuses map[[2]string]object
	// states has each state that a status was set to.
	states []string
	// alter may change each merge request, approval and user before it is sent.
	alter func(object)
}

func newServer(t *testing.T) *server {
	s := &server{Repository: pretend.New(), statuses: map[[2]string]object{}, alter: func(object) {}}
	mux := http.NewServeMux()
	for route, answer := range map[string]func(call){
		"GET /v4/user":                               func(c call) { c.Answer(http.StatusOK, s.user("bot")) },
		"GET /v4/users":                              s.users,
		"GET ~/members/all/{id}":                     member,
		"GET ~/merge_requests":                       s.mergeRequests,
		"GET ~/merge_requests/{number}":              func(c call) { c.Answer(http.StatusOK, s.mergeRequest(c.Pull)) },
		"GET ~/merge_requests/{number}/approvals":    s.approvals,
		"GET ~/merge_requests/{number}/versions":     versions,
		"GET ~/merge_requests/{number}/notes":        s.notes,
		"POST ~/merge_requests/{number}/notes":       s.addNote,
		"PUT ~/merge_requests/{number}/notes/{id}":   s.editNote,
		"POST ~/statuses/{commit}":                   s.setStatus,
		"GET ~/repository/commits/{commit}/statuses": s.listStatuses,
		"POST /graphql":                              s.graphQL,
	} {
		pattern := strings.NewReplacer(" ~", " /api/v4/projects/{project}", " ", " /api").Replace(route)
		mux.Handle(pattern, s.Handler(func(c call) {
			switch project := c.PathValue("project"); {
			case c.Header.Get("Private-Token") != token:
				c.Refuse(http.StatusUnauthorized, "401 Unauthorized")
			case project != "" && project != path:
				c.Refuse(http.StatusNotFound, "404 Project Not Found")
			default:
				answer(c)
			}
		}))
	}
	listening := httptest.NewServer(mux)
	t.Cleanup(listening.Close)
	s.url = listening.URL
	return s
}

func page(c call, items []object) {
	items, next := pretend.Page(items, c.FormValue("page"))
	if next != 0 {
		c.W.Header().Set("X-Next-Page", fmt.Sprint(next))
	}
	c.Answer(http.StatusOK, items)
}

func (s *server) user(name string) object {
	id, username := pretend.User(name)
	if id == 0 {
		return nil
	}
	o := object{"id": id, "username": username, "state": "active"}
	s.alter(o)
	return o
}

func (s *server) users(c call) {
	var items []object
	if o := s.user(c.FormValue("username")); o != nil {
		items = append(items, o)
	}
	page(c, items)
}

func member(c call) {
	// An owner, a developer and a reporter. The user cy is no member.
	level, known := map[string]int{"1": 50, "2": 30, "4": 20}[c.PathValue("id")]
	if !known {
		c.Refuse(http.StatusNotFound, "404 Not found")
		return
	}
	c.Answer(http.StatusOK, object{"access_level": level})
}

func (s *server) mergeRequest(p *pretend.Pull) object {
	o := object{
		"iid": p.Number, "web_url": fmt.Sprintf("%s/%s/-/merge_requests/%d", s.url, path, p.Number), "author": s.user(p.Author),
		"state": "opened", "sha": p.Head(), "source_project_id": 1, "target_project_id": 1, "updated_at": p.Updated,
		"merge_user": s.user(p.MergedBy), "merge_commit_sha": nil, "squash_commit_sha": nil,
	}
	if p.Fork() {
		o["source_project_id"] = 2
	}
	if p.Closed {
		o["state"] = "closed"
	}
	if p.MergedBy != "" {
		o["state"] = "merged"
	}
	switch p.Style {
	case "merge":
		o["merge_commit_sha"] = p.Result
	case "squash and merge":
		o["merge_commit_sha"], o["squash_commit_sha"] = p.Result, "the-merges-second-parent"
	case "squash and fast-forward":
		o["squash_commit_sha"] = p.Result
	}
	s.alter(o)
	return o
}

func (s *server) mergeRequests(c call) {
	after, _ := time.Parse(time.RFC3339, c.FormValue("updated_after"))
	var items []object
	for _, p := range s.Pulls {
		o := s.mergeRequest(p)
		if slices.Contains([]any{"", "all", o["state"]}, any(c.FormValue("state"))) &&
			slices.Contains([]string{"", p.Base}, c.FormValue("target_branch")) && !p.Updated.Before(after) {
			items = append(items, o)
		}
	}
	page(c, items)
}

func (s *server) approvals(c call) {
	last := map[string]pretend.Review{}
	for _, r := range c.Pull.Reviews {
		last[r.User] = r
	}
	approvedBy := []object{}
	for _, r := range last {
		if r.Approves {
			o := object{"user": s.user(r.User), "approved_at": r.At}
			s.alter(o)
			approvedBy = append(approvedBy, o)
		}
	}
	c.Answer(http.StatusOK, object{"approved_by": approvedBy})
}

func versions(c call) {
	var items []object
	for i, head := range slices.Backward(c.Pull.Heads) {
		items = append(items, object{"id": i + 1, "head_commit_sha": head.ID, "created_at": head.Pushed})
	}
	page(c, items)
}

// graphQL answers the one query that the driver has, and does not parse it.
func (s *server) graphQL(c call) {
	variables, _ := c.Sent["variables"].(object)
	i := slices.IndexFunc(s.Pulls, func(p *pretend.Pull) bool { return variables["iid"] == fmt.Sprint(p.Number) })
	if variables["path"] != path || i < 0 {
		c.Answer(http.StatusOK, object{"data": object{"project": nil}})
		return
	}
	var commits, committers []object
	for _, commit := range slices.Backward(s.Pulls[i].Commits) {
		commits = append(commits, object{"sha": commit.ID, "author": s.user(commit.Author)})
		committers = append(committers, s.user(commit.Committer))
	}
	cursor, _ := variables["after"].(string)
	commits, next := pretend.Page(commits, cursor)
	c.Answer(http.StatusOK, object{"data": object{"project": object{"mergeRequest": object{
		"commits":    object{"nodes": commits, "pageInfo": object{"hasNextPage": next != 0, "endCursor": fmt.Sprint(next)}},
		"committers": object{"nodes": committers, "pageInfo": object{"hasNextPage": false}},
	}}}})
}

func (s *server) note(c *pretend.Comment) object {
	return object{
		"id": c.ID, "author": s.user(c.Author), "body": c.Body, "system": false,
		"created_at": c.Created, "updated_at": c.Updated.Add(20 * time.Millisecond),
	}
}

func (s *server) notes(c call) {
	items := []object{
		{"id": 1, "author": s.user("bob"), "body": "added 1 commit", "system": true},
		{"id": 2, "author": s.user("bob"), "body": "About this line.", "system": false, "type": "DiffNote"},
	}
	for _, each := range c.Pull.Comments {
		items = append(items, s.note(each))
	}
	if c.FormValue("sort") != "asc" {
		slices.Reverse(items)
	}
	page(c, items)
}

func (s *server) addNote(c call) {
	c.Answer(http.StatusCreated, s.note(s.AddComment(c.Pull, "bot", c.Text("body"))))
}

func (s *server) editNote(c call) {
	i := slices.IndexFunc(c.Pull.Comments, func(n *pretend.Comment) bool { return fmt.Sprint(n.ID) == c.PathValue("id") })
	switch {
	case i < 0:
		c.Refuse(http.StatusNotFound, "404 Not found")
	case utf8.RuneCountInString(c.Text("body")) > 1_000_000:
		c.Refuse(http.StatusBadRequest, "the note is too long")
	default:
		note := c.Pull.Comments[i]
		note.Body, note.Updated = c.Text("body"), s.Now
		c.Answer(http.StatusOK, s.note(note))
	}
}

func (s *server) setStatus(c call) {
	commit, state := c.PathValue("commit"), c.Text("state")
	key := [2]string{commit, c.Text("name")}
	switch {
	case c.Text("ref") == "" && slices.ContainsFunc(s.Pulls, func(p *pretend.Pull) bool { return p.Fork() && p.Head() == commit }):
		c.Refuse(http.StatusNotFound, "404 References for commit Not Found")
	case !slices.Contains([]string{"pending", "running", "success", "failed", "canceled", "skipped"}, state),
		utf8.RuneCountInString(c.Text("description")) > 255:
		c.Refuse(http.StatusBadRequest, "the status is invalid")
	case state == "pending" && s.statuses[key]["status"] == "pending":
		c.Refuse(http.StatusBadRequest, "Cannot transition status via :enqueue from :pending")
	default:
		s.statuses[key] = object{"name": key[1], "status": state, "description": c.Text("description"), "target_url": c.Text("target_url")}
		s.states = append(s.states, state)
		c.Answer(http.StatusCreated, s.statuses[key])
	}
}

func (s *server) listStatuses(c call) {
	page(c, []object{s.statuses[[2]string{c.PathValue("commit"), c.FormValue("name")}]})
}

func (s *server) Config() forge.Config {
	return forge.Config{URL: s.url + "/" + path + ".git", Secret: map[string]string{"token": token}}
}

func (s *server) MergeStyles() []string {
	return []string{"merge", "squash and merge", "squash and fast-forward", "fast-forward"}
}

func (s *server) Resolve(t *testing.T, ref, username, password string) string {
	if username == "" || password != token {
		t.Error("git was refused")
	}
	return s.HeadAt("refs/merge-requests/%d/head", ref)
}

func (s *server) Status(_ *testing.T, commit, name string) forge.Status {
	s.Lock()
	defer s.Unlock()
	o := s.statuses[[2]string{commit, name}]
	state := map[any]forge.State{"pending": forge.Pending, "success": forge.Success, "failed": forge.Failure}[o["status"]]
	return forge.Status{Name: name, State: state, Description: fmt.Sprint(o["description"]), URL: fmt.Sprint(o["target_url"])}
}

func (s *server) Delivery(_ *testing.T, secret string) (http.Header, []byte) {
	return http.Header{"X-Gitlab-Token": {secret}}, []byte(`{"object_kind": "push"}`)
}
