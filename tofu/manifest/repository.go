package manifest

import (
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"
)

// Repository is a branch of a git repository whose manifests a server keeps applied.
type Repository struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Metadata   Metadata         `json:"metadata"`
	Spec       RepositorySpec   `json:"spec"`
	Status     RepositoryStatus `json:"status,omitzero"`
	Origin     Origin           `json:"-"`
}

// RepositorySpec says what to follow, and how.
type RepositorySpec struct {
	// URL is an https:// or ssh:// one, which the Namespace must allow. With Forge it is https.
	URL string `json:"url"`
	// Branch is the one to apply. The default is main.
	Branch string `json:"branch,omitempty"`
	// Path is the folder or the file of the manifests. The default is the whole repository.
	Path string `json:"path,omitempty"`
	// SecretRef names a Secret with token; or appId and privateKey; or the keys of a pull secret. It may also have webhookSecret.
	SecretRef *LocalRef `json:"secretRef,omitempty"`
	// Interval is the longest time between two looks, and at least 1s. The default is 1m.
	Interval Duration `json:"interval,omitempty"`
	// Prune deletes what has left the repository, each by its own policy.
	Prune bool `json:"prune,omitempty"`
	// Forge is gitea (for Forgejo too), github or gitlab. With none, pull requests are not looked at.
	Forge string `json:"forge,omitempty"`
	// PullRequests holds the rules for those.
	PullRequests PullRequests `json:"pullRequests,omitzero"`
}

// PullRequests says what a merge needs to be applied.
type PullRequests struct {
	// RequireReview applies a merge only if someone who may write, and is no author, has approved its last commit.
	RequireReview bool `json:"requireReview,omitempty"`
}

// RepositoryStatus is how following a Repository stands.
type RepositoryStatus struct {
	// Commit is the last whose manifests were stored, and Operation applies them.
	Commit    *Commit `json:"commit,omitempty"`
	Operation string  `json:"operation,omitempty"`
	// Problem says why the branch's head is not applied, or the forge not served.
	Problem string `json:"problem,omitempty"`
	// PullRequests are the open ones.
	PullRequests []PullRequestStatus `json:"pullRequests,omitempty"`
	// Requests counts the times that a sync was asked for, and Served those that a sync has followed.
	Requests int64 `json:"requests,omitempty"`
	Served   int64 `json:"served,omitempty"`
}

// PullRequestStatus is how a pull request's plan stands.
type PullRequestStatus struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Author string `json:"author"`
	// State is pending, success or failure, and Summary says why.
	State   string `json:"state"`
	Summary string `json:"summary"`
}

// Commit is where a Repository's manifests came from. Its URLs are set if it has a forge.
type Commit struct {
	Repository     Key    `json:"repository"`
	ID             string `json:"id"`
	URL            string `json:"url,omitempty"`
	Author         string `json:"author,omitempty"`
	PullRequest    int    `json:"pullRequest,omitempty"`
	PullRequestURL string `json:"pullRequestUrl,omitempty"`
}

// The labels that name the Repository which owns an object.
const (
	LabelRepository          = "nigari.dev/repository"
	LabelRepositoryNamespace = "nigari.dev/repository-namespace"
)

// Owner returns the Repository that an object's labels name, if they name one.
func (m Metadata) Owner() (repository Key, owned bool) {
	repository = Key{Namespace: m.Labels[LabelRepositoryNamespace], Name: m.Labels[LabelRepository]}
	return repository, repository.Valid()
}

// Validate returns r's faults as [Errors]. See [Workspace.Validate].
func (r *Repository) Validate() error { return validate(r).Err() }

// Errorf is like [Workspace.Errorf].
func (r *Repository) Errorf(fieldPath, format string, args ...any) *Error {
	return r.header().errorf(fieldPath, format, args...)
}

func (r *Repository) header() header {
	return header{KindRepository, &r.APIVersion, &r.Kind, &r.Metadata, &r.Origin}
}

var notInBranch = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|[/.]$`)

func (r *Repository) check(c *checker) {
	s := r.Spec
	if u, err := url.Parse(s.URL); c.required("spec.url", s.URL) {
		switch web := err == nil && (u.Scheme == "https" || u.Scheme == "http"); {
		case err != nil || u.Host == "" || u.RawQuery+u.Fragment != "" || !web && u.Scheme != "ssh":
			c.failf("spec.url", "spec.url must be https://HOST/PATH or ssh://USER@HOST/PATH")
		case web && u.User != nil || strings.Contains(u.User.String(), ":"):
			c.failf("spec.url", "spec.url is stored and shown, so it holds no credentials; use spec.secretRef")
		case !web && s.Forge != "":
			c.failf("spec.url", "with a forge, spec.url must be the https one")
		}
	}
	if len(s.Branch) > 255 || notInBranch.MatchString(s.Branch) {
		c.failf("spec.branch", "spec.branch %.80q cannot name a branch", s.Branch)
	}
	if !fs.ValidPath(path.Clean(s.Path)) {
		c.failf("spec.path", "spec.path must lie within the repository")
	}
	if s.SecretRef != nil {
		c.name("spec.secretRef.name", s.SecretRef.Name)
	} else if s.Forge != "" {
		c.failf("spec.secretRef", "with a forge, spec.secretRef is required")
	}
	if s.Interval != 0 && s.Interval < Duration(time.Second) {
		c.failf("spec.interval", "spec.interval must be at least 1s")
	}
	oneOf(c, "spec.forge", s.Forge, "gitea", "github", "gitlab")
	if s.PullRequests.RequireReview && s.Forge == "" {
		c.failf("spec.pullRequests", "requireReview needs spec.forge")
	}
}
