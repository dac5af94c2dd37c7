package testgitea

import (
	"strings"

	"code.gitea.io/sdk/gitea"
)

const admin = "root"

// User acts on a server under one name.
type User struct {
	Name string
	// Token has the scopes that nigari asks for, and no more.
	Token string
	// API is for what this package leaves out. It may do all that the user may.
	API *gitea.Client

	server *Server
}

// AddUser adds a user, who is no administrator of the server.
func (s *Server) AddUser(name string) (*User, error) {
	_, _, err := s.client(admin).AdminCreateUser(gitea.CreateUserOption{
		Username: name, Email: email(name), Password: Password, MustChangePassword: new(false),
	})
	if err != nil {
		return nil, err
	}
	api := s.client(name)
	token, _, err := api.CreateAccessToken(gitea.CreateAccessTokenOption{
		Name: "test", Scopes: []gitea.AccessTokenScope{"write:repository", "write:issue", "read:user"},
	})
	if err != nil {
		return nil, err
	}
	return &User{Name: name, Token: token.Token, API: api, server: s}, nil
}

func (s *Server) client(name string) *gitea.Client {
	// None of these options can fail.
	client, _ := gitea.NewClient(s.URL, gitea.SetGiteaVersion(""), gitea.SetBasicAuth(name, Password))
	return client
}

func email(name string) string { return name + "@example.com" }

func split(repo string) (owner, name string) {
	owner, name, _ = strings.Cut(repo, "/")
	return owner, name
}

// CreateRepository creates one of the user's own, with a README on main, and returns "OWNER/NAME".
func (u *User) CreateRepository(name string) (repo string, err error) {
	_, _, err = u.API.CreateRepo(gitea.CreateRepoOption{Name: name, AutoInit: true, Readme: "Default", DefaultBranch: "main"})
	return u.Name + "/" + name, err
}

// AddCollaborator gives another user the access "read", "write" or "admin". nigari's user needs "admin".
func (u *User) AddCollaborator(repo string, other *User, access gitea.AccessMode) error {
	owner, name := split(repo)
	_, err := u.API.AddCollaborator(owner, name, other.Name, gitea.AddCollaboratorOption{Permission: &access})
	return err
}

// Fork returns the user's new fork of a repository.
func (u *User) Fork(repo string) (fork string, err error) {
	owner, name := split(repo)
	_, _, err = u.API.CreateFork(owner, name, gitea.CreateForkOption{})
	return u.Name + "/" + name, err
}

// AddWebhook has pushes, and all that happens to pull requests, delivered to url.
func (u *User) AddWebhook(repo, url, secret string) error {
	owner, name := split(repo)
	_, _, err := u.API.CreateRepoHook(owner, name, gitea.CreateHookOption{
		Type: gitea.HookTypeGitea, Active: true, Events: []string{"push", "pull_request", "issue_comment"},
		Config: map[string]string{"url": url, "content_type": "json", "secret": secret},
	})
	return err
}

// Statuses returns a commit's latest status of each name, or those of [PageSize] names if it has more.
func (u *User) Statuses(repo, commit string) ([]*gitea.Status, error) {
	owner, name := split(repo)
	combined, _, err := u.API.GetCombinedStatus(owner, name, commit)
	if err != nil {
		return nil, err
	}
	return combined.Statuses, nil
}
