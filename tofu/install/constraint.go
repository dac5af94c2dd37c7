package install

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/apparentlymart/go-versions/versions/constraints"

	"github.com/nigari-dev/nigari/internal/download"
)

const maxConstraintBytes = 4096

var (
	versionPattern = regexp.MustCompile(`^[0-9][0-9A-Za-z.+-]{0,127}$`)
	// go-versions panics at a number that overflows.
	hugeNumber = regexp.MustCompile(`(^|[^0-9A-Za-z+-])[vV]?[0-9]{19}`)
)

// parseConstraint follows OpenTofu's rule for providers, by the library that it uses.
func parseConstraint(text string) (versions.Set, error) {
	if strings.TrimSpace(text) == "" {
		return versions.Released, nil
	}
	if len(text) > maxConstraintBytes || hugeNumber.MatchString(text) {
		return versions.None, fmt.Errorf("the version constraint %.80q is too long", text)
	}
	spec, err := constraints.ParseRubyStyleMulti(text)
	if err != nil {
		return versions.None, fmt.Errorf(`%.200q is not a version constraint such as "~> 3.6": %s`, text, download.Printable(err.Error()))
	}
	return versions.MeetingConstraints(spec), nil
}

// parseVersion accepts only what is safe as a segment of a path.
func parseVersion(text string) (versions.Version, bool) {
	if !versionPattern.MatchString(text) || hugeNumber.MatchString(text) {
		return versions.Unspecified, false
	}
	v, err := versions.ParseVersion(text)
	return v, err == nil && v != versions.Unspecified
}

// parseVersions returns those of texts that are versions, newest first.
func parseVersions(texts []string) versions.List {
	var list versions.List
	for _, text := range texts {
		if v, ok := parseVersion(text); ok {
			list = append(list, v)
		}
	}
	slices.SortFunc(list, func(a, b versions.Version) int {
		switch {
		case a.GreaterThan(b):
			return -1
		case a.LessThan(b):
			return 1
		}
		return strings.Compare(string(b.Metadata), string(a.Metadata))
	})
	return slices.Compact(list)
}

// noVersion explains that none of list, which is newest first, meets a constraint.
func noVersion(constraint string, list versions.List) error {
	var newest []string
	for _, v := range list[:min(5, len(list))] {
		newest = append(newest, v.String())
	}
	if constraint == "" {
		return fmt.Errorf("%w: there are only pre-releases, which must be named exactly: %s", ErrNotFound, strings.Join(newest, ", "))
	}
	return fmt.Errorf("%w: no version meets %q; the newest are %s", ErrNotFound, constraint, strings.Join(newest, ", "))
}
