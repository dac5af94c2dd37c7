package run

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"sync"
	"unicode"
)

// escapedWord matches an escape, of HCL or JSON, that may stand for a part of a type's name.
var escapedWord = regexp.MustCompile(`\\(u00|U000000)(2[dD]|3[0-9]|[4-7])`)

// A survey is what a look at the configuration's text tells, without parsing it.
type survey struct {
	words map[string]bool // nil if some are not known
	size  int
}

// survey reads the configuration when the function that it returns is first called.
func (r *Run) survey() func() survey {
	installed, l := r.setup.Modules, r.layout
	return sync.OnceValue(func() survey { return surveyConfig(r.dir.path(l.tree), l.inTree(l.module), installed) })
}

// mayName is false only for a word that no file holds.
func (s survey) mayName(word string) bool { return s.words == nil || s.words[word] }

// mayUse returns a test that is false only for a resource type that neither the state nor
// any file of the configuration names.
func (r *Run) mayUse(config func() survey) func(typeName string) bool {
	stored := r.stored
	return func(typeName string) bool {
		return stored.opaque || slices.Contains(stored.types, typeName) || config().mayName(typeName)
	}
}

// surveyConfig reads the root module and those that init's record lists.
func surveyConfig(tree, rootDir string, record []byte) survey {
	installed, err := parseModules(record)
	if err != nil {
		return survey{}
	}
	dirs := map[string]bool{path.Clean(rootDir): true}
	for _, m := range installed {
		if !path.IsAbs(m.Dir) {
			m.Dir = path.Join(rootDir, m.Dir)
		}
		dirs[m.Dir] = true
	}
	root, err := os.OpenRoot(tree)
	if err != nil {
		return survey{}
	}
	defer root.Close()
	s := survey{words: map[string]bool{}}
	for dir := range dirs {
		if !s.add(root, dir) {
			return survey{}
		}
	}
	return s
}

func (s *survey) add(root *os.Root, dir string) (complete bool) {
	if info, err := root.Stat(dir); err != nil || !info.IsDir() { // opening a pipe would wait
		return false
	}
	entries, err := fs.ReadDir(root.FS(), dir)
	if err != nil {
		return false
	}
	for _, e := range entries {
		if !isConfigFile(e) {
			continue
		}
		text, err := readFile(root.OpenFile, path.Join(dir, e.Name()), maxRecord)
		if err != nil || escapedWord.Match(text) {
			return false
		}
		s.size += len(text)
		for word := range bytes.FieldsFuncSeq(text, endsWord) {
			s.words[string(word)] = true
		}
	}
	return true
}

func endsWord(c rune) bool {
	return c <= unicode.MaxASCII && c != '_' && c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
}
