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

// mayUse returns a test that is false only for a resource type that neither the state nor
// any file of the configuration names. The files are read when it is first called.
func (r *Run) mayUse() func(typeName string) bool {
	stored, installed := r.stored, r.setup.Modules
	words := sync.OnceValues(func() (map[string]bool, bool) {
		return configWords(r.dir.path(treeDir), r.spec.Module.Dir, installed)
	})
	return func(typeName string) bool {
		if stored.opaque || slices.Contains(stored.types, typeName) {
			return true
		}
		named, complete := words()
		return !complete || named[typeName]
	}
}

// configWords returns the words in the root module and in those that init's record lists.
func configWords(tree, rootDir string, record []byte) (words map[string]bool, complete bool) {
	installed, err := parseModules(record)
	if err != nil {
		return nil, false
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
		return nil, false
	}
	defer root.Close()
	words = map[string]bool{}
	for dir := range dirs {
		if !addWords(words, root, dir) {
			return nil, false
		}
	}
	return words, true
}

func addWords(words map[string]bool, root *os.Root, dir string) (complete bool) {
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
		for word := range bytes.FieldsFuncSeq(text, endsWord) {
			words[string(word)] = true
		}
	}
	return true
}

func endsWord(c rune) bool {
	return c <= unicode.MaxASCII && c != '_' && c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
}
