package module

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// versionPattern wants a dot, so that a build number or a commit is no version.
var versionPattern = regexp.MustCompile(`^v?\d+\.\d+`)

func parseConstraint(text string) (version.Constraints, error) {
	constraints, err := version.NewConstraint(text)
	if err != nil {
		return nil, fmt.Errorf(`%.80q is not a version constraint, such as "~> 1.4" or ">= 1.2, < 2"`, text)
	}
	return constraints, nil
}

// highest returns the tag with the highest version that meets the constraints.
func highest(tags []string, constraints version.Constraints) (string, error) {
	type release struct {
		tag     string
		version *version.Version
	}
	var releases []release
	for _, tag := range tags {
		// A registry's tag cannot hold the + of build metadata, so _ stands for it.
		if v, err := version.NewVersion(strings.Replace(tag, "_", "+", 1)); err == nil && versionPattern.MatchString(tag) {
			releases = append(releases, release{tag, v})
		}
	}
	// Of equal versions the fullest tag wins, since "1.4" moves and "1.4.0" does not.
	slices.SortFunc(releases, func(a, b release) int {
		return cmp.Or(b.version.Compare(a.version), strings.Count(b.tag, ".")-strings.Count(a.tag, "."), cmp.Compare(a.tag, b.tag))
	})
	var newest []string
	for _, r := range releases {
		if meets(r.version, constraints) {
			return r.tag, nil
		}
		newest = append(newest, r.tag)
	}
	if len(newest) == 0 {
		return "", fmt.Errorf("no tag meets %q: none of its %d tags is a version, such as 1.4.0", constraints, len(tags))
	}
	return "", fmt.Errorf("no tag meets %q; the highest are %s", constraints, strings.Join(newest[:min(5, len(newest))], ", "))
}

// meets admits a pre-release only if a constraint asks for one of that very version.
func meets(v *version.Version, constraints version.Constraints) bool {
	if v.Prerelease() == "" {
		return constraints.Check(v)
	}
	asked := false
	for _, c := range constraints {
		if !c.Prerelease() {
			if !c.Check(v.Core()) {
				return false
			}
			continue
		}
		if !c.Check(v) {
			return false
		}
		asked = asked || !strings.HasPrefix(strings.TrimSpace(c.String()), "!=")
	}
	return asked
}
