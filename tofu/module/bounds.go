package module

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/filetree"
)

// Given is what a Workspace says that bears on which files its module reads.
type Given struct {
	// Include names more files and folders, by paths or patterns from the module's directory.
	// Even an empty list says that nothing else is needed; nil does not.
	Include []string
	// Vars holds the strings in each variable's value.
	Vars map[string][]string
}

// An Unfollowed is a path whose files may be missing from a snapshot without an error.
type Unfollowed struct {
	// Warning starts with "FILE:LINE: ", from the root module's directory.
	Warning string
	// Variable is set if the path starts with that variable, and so is known once that is.
	Variable string
}

var leadingVariable = regexp.MustCompile("^" + unknown + `([\pL\pN_-]+)` + nameEnd)

// bounded returns the path from the root module's directory, cleaned, or false if it starts
// anywhere else.
func (u use) bounded() (string, bool) {
	if u.path == "" || strings.IndexAny(u.path, unknown+"/~") == 0 || filepath.IsAbs(u.path) {
		return "", false
	}
	return path.Clean(strings.ReplaceAll(u.path, rootDir, ".")), true
}

const includeRemedy = "name what it needs in module.include, or set that to []"

func unfollowed(uses []use) (all []Unfollowed) {
	for _, u := range uses {
		name, ok := u.bounded()
		switch {
		case ok && climbs(name) && strings.HasSuffix(name, ".tfstate"):
			all = append(all, Unfollowed{Warning: u.place + ": it reads a state file, which a snapshot leaves out; name it in module.include, or take the outputs with varsFrom"})
		case ok || !u.silent || u.path == "":
		case strings.HasPrefix(u.path, unknown):
			found := Unfollowed{Warning: fmt.Sprintf("%s: the path in %s is not known before the run, and a file outside the module would read as missing; %s", u.place, u.function, includeRemedy)}
			if match := leadingVariable.FindStringSubmatch(u.path); match != nil {
				found.Variable = match[1]
			}
			all = append(all, found)
		default:
			all = append(all, Unfollowed{Warning: fmt.Sprintf("%s: the path in %s is on the machine that runs it, and elsewhere would read as missing; "+
				"move the file into the repository, or set module.include to []", u.place, u.function)})
		}
	}
	slices.SortFunc(all, func(a, b Unfollowed) int {
		return cmp.Or(cmp.Compare(a.Warning, b.Warning), cmp.Compare(a.Variable, b.Variable))
	})
	return slices.Compact(all)
}

// follower adds the files of a root module's paths to a list.
type follower struct {
	list *filetree.List
	dir  string // the root module's
	// repository is the folder that nothing is taken from above.
	repository string
	given      Given
}

func (f follower) follow(uses []use, modules map[string]*config) error {
	seen := map[string]bool{}
	for _, u := range uses {
		name, ok := u.bounded()
		if !ok || !strings.HasPrefix(name, "..") || seen[name] {
			continue
		}
		known, rest := name, ""
		if before, _, found := strings.Cut(name, unknown); found {
			known, _ = path.Split(before)
			rest = name[len(known):]
		}
		target := filepath.Join(f.dir, known)
		if _, err := os.Stat(target); err != nil || f.list.Has(target) || inModule(modules, target) {
			continue
		}
		if !f.inRepository(target) {
			if u.silent && f.given.Include == nil && !f.list.Added(target) {
				return fmt.Errorf("%s: %s reads %s, which lies outside the repository; move it in, name a wider root as in ROOT//DIR, "+
					"or set module.include to [] if it is not needed", u.place, u.function, known)
			}
			continue
		}
		seen[name] = true
		take := f.take
		if rest != "" && filetree.Within(target, f.dir) {
			take = func(folder string) error { return f.takeMatching(folder, rest) }
		}
		if err := take(known); err != nil {
			return fmt.Errorf("%s reads %s: %w", u.place, known, err)
		}
	}
	return nil
}

// inModule reports whether a path lies in a module's own directory, where .terraformignore has the last word.
func inModule(modules map[string]*config, path string) bool {
	for ; modules[path] == nil; path = filepath.Dir(path) {
		if path == filepath.Dir(path) {
			return false
		}
	}
	return true
}

func (f follower) inRepository(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && filetree.Within(f.repository, path) && filetree.Within(f.repository, resolved) && !holdsEverything(resolved)
}

func (f follower) take(name string) error {
	if err := f.list.Reach(f.dir, name); err != nil {
		return err
	}
	_, err := f.list.Add(filepath.Join(f.dir, name))
	return err
}

var unknownPart = regexp.MustCompile(unknown + "([^" + unknown + nameEnd + "]*" + nameEnd + ")?")

// takeMatching takes only what a pattern can name from a folder above the module, since all of
// it would be every neighbour too.
func (f follower) takeMatching(folder, pattern string) error {
	matches, err := matcher(pattern)
	if err != nil {
		return f.take(folder)
	}
	return fs.WalkDir(os.DirFS(filepath.Join(f.dir, folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case filetree.NeverTaken(name) || slices.Contains(f.list.Exclude, filepath.Join(f.dir, folder, name)):
		case matches.MatchString(name):
			err = f.take(path.Join(folder, name))
		default:
			return nil
		}
		if err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}

func (f follower) include() error {
	for _, pattern := range f.given.Include {
		fixed := path.Clean(pattern)
		for strings.ContainsAny(fixed, `*?[\`) {
			fixed = path.Dir(fixed)
		}
		if !filetree.Within(f.repository, filepath.Join(f.dir, fixed)) {
			return fmt.Errorf("include: %s lies outside the repository", pattern)
		}
		below, _ := filepath.Rel(fixed, pattern) // fixed is a part of it
		names, err := fs.Glob(os.DirFS(filepath.Join(f.dir, fixed)), filepath.ToSlash(below))
		if below == "." {
			names = []string{"."}
		}
		if err != nil {
			return fmt.Errorf("include: %s: %w", pattern, err)
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !f.inRepository(filepath.Join(f.dir, fixed, name)) })
		if len(names) == 0 {
			return fmt.Errorf("include: nothing in the repository matches %s, which is a path from the module's folder", pattern)
		}
		for _, name := range names {
			name = path.Join(fixed, name)
			if strings.HasSuffix(name, ".tfstate") {
				f.list.States = append(f.list.States, filepath.Join(f.dir, name))
			}
			if err := f.take(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// repositoryOf returns the top of the checkout that holds dir, or of the disk if there is none.
func repositoryOf(dir string) string {
	checkout := ""
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, ".git")); err == nil && info.IsDir() {
			return dir
		} else if err == nil { // a work tree, or a submodule of a checkout further up
			checkout = dir
		}
	}
	return cmp.Or(checkout, dir)
}

// holdsEverything reports whether a folder is one that no project has to itself: the top of the
// disk, the temporary folder, or anybody's home.
func holdsEverything(dir string) bool {
	isHome := slices.ContainsFunc([]string{".ssh", ".aws", ".profile", ".Trash", "NTUSER.DAT"}, func(sign string) bool {
		_, err := os.Lstat(filepath.Join(dir, sign))
		return err == nil
	})
	return isHome || dir == filepath.Dir(dir) || slices.Contains(filetree.RealAll([]string{os.TempDir()}), dir)
}

// listsOwnFolder returns the first place that would take in a JSON file of nigari's beside the root module.
func listsOwnFolder(uses []use) string {
	for _, u := range uses {
		name, ok := u.bounded()
		if !ok || u.function != "" && u.function != "fileset" {
			continue
		}
		if matches, err := matcher(name); name == "." || u.function == "fileset" && err == nil && matches.MatchString("zz_nigari.tf.json") {
			return u.place
		}
	}
	return ""
}

// matcher returns an expression for the texts that a guessed one stands for.
func matcher(guessed string) (*regexp.Regexp, error) {
	return regexp.Compile("(?s)^" + unknownPart.ReplaceAllString(regexp.QuoteMeta(guessed), ".*") + "$")
}
