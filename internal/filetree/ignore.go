package filetree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	ignoreFile     = ".terraformignore"
	maxIgnoreBytes = 64 << 10
)

// neverTaken reports whether a name belongs to a tool or a state rather than to a module.
func neverTaken(name string) bool {
	switch name {
	case ".git", ".terraform", ".terragrunt-cache", ".nigari", ".nigari.yaml", ".DS_Store", "terraform.tfstate.d":
		return true
	}
	return strings.HasSuffix(name, ".tfstate") || strings.HasSuffix(name, ".tfstate.lock.info") ||
		strings.Contains(name, ".tfstate.") && strings.HasSuffix(name, ".backup")
}

// NeverTaken reports whether a slash path is, or lies in, a state or a tool's directory.
func NeverTaken(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), neverTaken)
}

type rule struct {
	base    string // the directory of the rule's file, with a final separator
	glob    string
	dirOnly bool
	negated bool
}

// rules are those in force in one directory. The last one that matches a path,
// or a directory above it, decides.
type rules struct {
	list    []rule
	decided int // 1 + the index of the last rule that matched the directory; 0 if none did
}

func parseRules(dir, text string) ([]rule, error) {
	var list []rule
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") {
			continue
		}
		r := rule{base: withSeparator(dir)}
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		if line == "" {
			continue
		}
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		line = strings.TrimPrefix(strings.TrimPrefix(line, "./"), "/")
		r.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(line)
		if !doublestar.ValidatePattern(r.glob) {
			return nil, fmt.Errorf("%s:%d: not a valid pattern", filepath.Join(dir, ignoreFile), i+1)
		}
		list = append(list, r)
	}
	return list, nil
}

// enter adds the rules of dir's own file.
func (r rules) enter(dir string) (rules, error) {
	path := filepath.Join(dir, ignoreFile)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return r, nil
	case err != nil:
		return r, err
	case !info.Mode().IsRegular() || info.Size() > maxIgnoreBytes:
		return r, fmt.Errorf("%s is not a file of at most %d KiB", path, maxIgnoreBytes>>10)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	own, err := parseRules(dir, string(text))
	r.list = slices.Concat(r.list, own)
	return r, err
}

// match returns the rules as they stand for path, an entry of the directory.
func (r rules) match(path string, isDir bool) rules {
	for i := len(r.list); i > r.decided; i-- {
		rule := r.list[i-1]
		name := filepath.ToSlash(strings.TrimPrefix(path, rule.base))
		if (isDir || !rule.dirOnly) && doublestar.MatchUnvalidated(rule.glob, name) {
			r.decided = i
			break
		}
	}
	return r
}

func (r rules) ignored() bool { return r.decided > 0 && !r.list[r.decided-1].negated }

// mayReturn reports whether a later rule could bring back something below an ignored directory.
func (r rules) mayReturn() bool {
	return slices.ContainsFunc(r.list[r.decided:], func(r rule) bool { return r.negated })
}
