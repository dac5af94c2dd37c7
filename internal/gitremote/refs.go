package gitremote

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/nearest"
)

var (
	commitPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	shortPattern  = regexp.MustCompile(`^[0-9a-f]{7,39}$`)
)

// IsCommit reports whether ref is a commit's full ID.
func IsCommit(ref string) bool { return commitPattern.MatchString(ref) }

// Refs are commits by the full names of refs.
type Refs map[string]string

// Refs lists the branches and tags; with all, HEAD and every other ref too.
func (r *Remote) Refs(ctx context.Context, all bool) (Refs, error) {
	s, err := r.start("")
	if err != nil {
		return nil, err
	}
	defer s.close()
	args := []string{"ls-remote", "--heads", "--tags", "--", r.URL}
	if all {
		args = slices.Delete(args, 1, 3)
	}
	output, err := s.dial(ctx, args...)
	if err != nil {
		return nil, err
	}
	refs := Refs{}
	for line := range strings.Lines(output) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		// An annotated tag is followed by its commit.
		if IsCommit(id) {
			refs[strings.TrimSuffix(name, "^{}")] = id
		}
	}
	return refs, nil
}

// Find returns the commit that ref names, in git's order of precedence. What
// looks like a commit's ID, full or short, and names no ref is returned as it is.
func (refs Refs) Find(ref string) (string, error) {
	if IsCommit(ref) {
		return ref, nil
	}
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/"} {
		if commit, ok := refs[prefix+ref]; ok {
			return commit, nil
		}
	}
	if shortPattern.MatchString(ref) {
		return ref, nil
	}
	known := slices.Concat(refs.below("refs/heads/"), refs.Tags())
	return "", fmt.Errorf("the repository has no branch or tag %.100q; the nearest are %.100q", ref, nearest.Names(ref, known, 5))
}

// Tags returns the names of the tags.
func (refs Refs) Tags() []string { return refs.below("refs/tags/") }

func (refs Refs) below(prefix string) (names []string) {
	for ref := range refs {
		if name, ok := strings.CutPrefix(ref, prefix); ok {
			names = append(names, name)
		}
	}
	return names
}
