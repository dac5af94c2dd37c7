package gitremote

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// ErrConflict tells that two commits do not merge.
var ErrConflict = errors.New("it has conflicts with the branch")

// A Mirror keeps the history of some of a remote's references in a private directory, so that each
// fetch is small and commits can be merged. Only one Fetch may run at a time.
type Mirror struct {
	Remote *Remote
	// Dir must exist.
	Dir string
}

func (m Mirror) repository() string { return filepath.Join(m.Dir, "mirror") }

func (m Mirror) with(do func(*session) (string, error)) (string, error) {
	s, err := m.Remote.start(m.Dir)
	if err != nil {
		return "", err
	}
	defer s.close()
	s.env = append(s.env, "GIT_DIR="+m.repository())
	output, err := do(s)
	return strings.TrimSpace(output), err
}

func (m Mirror) run(ctx context.Context, args ...string) (string, error) {
	return m.with(func(s *session) (string, error) { return s.run(ctx, args...) })
}

// Fetch returns the commit that a reference, such as refs/heads/main, now names.
func (m Mirror) Fetch(ctx context.Context, ref string) (commit string, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go watchSize(ctx, m.repository(), unpack.Limits{}.WithDefaults().ArchiveBytes(), cancel)
	return m.with(func(s *session) (string, error) {
		if _, err := s.run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
			return "", err
		}
		if _, err := s.dial(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--", s.URL, "+"+ref+":"+ref); err != nil {
			return "", err
		}
		return s.run(ctx, "rev-parse", "--verify", ref+"^{commit}")
	})
}

// Contains reports whether a commit is in the history of head. One that was never fetched is not.
func (m Mirror) Contains(ctx context.Context, head, commit string) bool {
	if !IsCommit(commit) || !IsCommit(head) {
		return false
	}
	_, err := m.run(ctx, "merge-base", "--is-ancestor", commit, head)
	return err == nil
}

// Describe returns a commit's tree, and its author's address.
func (m Mirror) Describe(ctx context.Context, commit string) (tree, author string, err error) {
	output, err := m.run(ctx, "show", "--no-patch", "--format=%T %ae", commit)
	tree, author, _ = strings.Cut(output, " ")
	return tree, author, err
}

// Merge returns the tree that merging two commits gives, or [ErrConflict]. It needs git 2.38.
func (m Mirror) Merge(ctx context.Context, base, head string) (tree string, err error) {
	if !IsCommit(base) || !IsCommit(head) {
		return "", errors.New("only commits can be merged")
	}
	if _, err := m.run(ctx, "cat-file", "-e", head); err != nil {
		return "", err
	}
	tree, err = m.run(ctx, "merge-tree", "--write-tree", "--no-messages", base, head)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", ErrConflict
	} else if ok && exit.ExitCode() == 129 {
		return "", errors.New("to plan a pull request, the server needs git 2.38 or later")
	}
	return tree, err
}

// Export is [Remote.Export] for a tree that the mirror has.
func (m Mirror) Export(ctx context.Context, tree, dir string) (Export, error) {
	e := &exporter{limits: unpack.Limits{}.WithDefaults(), scratch: m.Dir}
	_, err := m.with(func(s *session) (string, error) {
		return "", unpack.Into(dir, e.limits, func(into *unpack.Tree) error {
			e.tree, into.Skip = into, filetree.NeverTaken
			return e.write(ctx, s, tree, "")
		})
	})
	return e.Export, err
}
