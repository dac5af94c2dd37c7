// Package pretend keeps what happens to one repository, for the tests' servers that stand in for
// GitHub and GitLab. It has most of a forgetest.Host; each server adds its own API and its ways to merge.
package pretend

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"
)

// Repository is guarded by its mutex, which its methods with a test and its handlers take.
type Repository struct {
	sync.Mutex
	// Pulls are in the order of their numbers, from 1.
	Pulls []*Pull
	// Now moves by some minutes with each act.
	Now time.Time

	branches map[string][]Commit
	serial   int64
}

// Commit is one that is not on main, or is the head of main.
type Commit struct {
	ID, Author, Committer string
	Pushed                time.Time
}

// Pull is a pull request.
type Pull struct {
	Number               int
	Author, Branch, Base string
	// Commits are its present ones and Heads all that it has had, oldest first.
	Commits, Heads []Commit
	Reviews        []Review
	Comments       []*Comment
	Closed         bool
	// Style is that of its merge, and Result the head of main after it.
	MergedBy, Style, Result string
	Updated                 time.Time
}

// Review gives or takes back an approval.
type Review struct {
	User, Commit string
	Approves     bool
	At           time.Time
}

// Comment is one by a user.
type Comment struct {
	ID               int64
	Author, Body     string
	Created, Updated time.Time
}

// New returns an empty repository, whose clock starts a month ago.
func New() *Repository {
	return &Repository{Now: time.Now().AddDate(0, -1, 0).UTC().Truncate(time.Second), branches: map[string][]Commit{}}
}

// Head returns the ID of the newest commit.
func (p *Pull) Head() string { return p.Commits[len(p.Commits)-1].ID }

// Fork reports whether the branch is in another repository.
func (p *Pull) Fork() bool { return p.Author == "eve" }

// act takes the lock, and moves the clock. Its result releases the lock.
func (r *Repository) act() (done func()) {
	r.Lock()
	r.Now = r.Now.Add(2 * time.Minute)
	return r.Unlock
}

func (r *Repository) newCommit(user string) Commit {
	r.serial++
	return Commit{ID: fmt.Sprintf("%040x", r.serial), Author: user, Committer: user, Pushed: r.Now}
}

// Push adds a commit to a branch.
func (r *Repository) Push(_ *testing.T, user, branch string) string {
	defer r.act()()
	return r.setBranch(branch, append(slices.Clone(r.branches[branch]), r.newCommit(user)))
}

// Rewrite replaces a branch's commits by one.
func (r *Repository) Rewrite(_ *testing.T, user, branch string) string {
	defer r.act()()
	return r.setBranch(branch, []Commit{r.newCommit(user)})
}

func (r *Repository) setBranch(branch string, commits []Commit) string {
	head := commits[len(commits)-1]
	r.branches[branch] = commits
	for _, p := range r.Pulls {
		if p.Branch == branch && !p.Closed {
			p.Commits, p.Heads, p.Updated = commits, append(p.Heads, head), r.Now
		}
	}
	return head.ID
}

// Open opens a pull request.
func (r *Repository) Open(_ *testing.T, user, branch, base string) int {
	defer r.act()()
	r.Pulls = append(r.Pulls, &Pull{Number: len(r.Pulls) + 1, Author: user, Branch: branch, Base: base})
	r.setBranch(branch, r.branches[branch])
	return len(r.Pulls)
}

// Change is an act on a pull request.
func (r *Repository) Change(number int, change func(*Pull)) {
	defer r.act()()
	p := r.Pulls[number-1]
	p.Updated = r.Now
	change(p)
}

// Comment adds a comment.
func (r *Repository) Comment(_ *testing.T, user string, number int, body string) {
	r.Change(number, func(p *Pull) { r.AddComment(p, user, body) })
}

// AddComment is for a handler, which has the lock.
func (r *Repository) AddComment(p *Pull, user, body string) *Comment {
	r.serial++
	c := &Comment{ID: r.serial, Author: user, Body: body, Created: r.Now, Updated: r.Now}
	p.Comments, p.Updated = append(p.Comments, c), r.Now
	return c
}

// Approve approves the head.
func (r *Repository) Approve(_ *testing.T, user string, number int) { r.review(user, number, true) }

// Withdraw takes an approval back.
func (r *Repository) Withdraw(_ *testing.T, user string, number int) { r.review(user, number, false) }

func (r *Repository) review(user string, number int, approves bool) {
	r.Change(number, func(p *Pull) {
		p.Reviews = append(p.Reviews, Review{User: user, Commit: p.Head(), Approves: approves, At: r.Now})
	})
}

// Merge leaves main at a new commit or, in the style "fast-forward", at the head.
func (r *Repository) Merge(_ *testing.T, user string, number int, style string) (commit string) {
	r.Change(number, func(p *Pull) {
		commit = r.newCommit(user).ID
		if style == "fast-forward" {
			commit = p.Head()
		}
		p.Closed, p.MergedBy, p.Style, p.Result = true, user, style, commit
	})
	return commit
}

// Close closes a pull request.
func (r *Repository) Close(_ *testing.T, number int) {
	r.Change(number, func(p *Pull) { p.Closed = true })
}

// Wait has nothing to wait for, as each act moves the clock.
func (r *Repository) Wait() {}

// HeadAt returns the head of the pull request whose reference is ref, where pattern has %d for the number.
func (r *Repository) HeadAt(pattern, ref string) string {
	r.Lock()
	defer r.Unlock()
	for _, p := range r.Pulls {
		if fmt.Sprintf(pattern, p.Number) == ref {
			return p.Head()
		}
	}
	return ""
}
