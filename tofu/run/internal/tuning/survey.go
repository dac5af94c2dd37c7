package tuning

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"unicode"

	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/initcache"
)

// escapedWord matches an escape, of HCL or JSON, that may stand for a part of a type's name.
var escapedWord = regexp.MustCompile(`\\(u00|U000000)(2[dD]|3[0-9]|[4-7])`)

// A Survey is what a look at the configuration's text tells, without parsing it.
type Survey struct {
	words map[string]bool // nil if some are not known
	size  int
}

// MayName is false only for a word that no file holds.
func (s Survey) MayName(word string) bool { return s.words == nil || s.words[word] }

// SurveyConfig reads the root module and those that init's record lists.
func SurveyConfig(tree, rootDir string, record []byte) Survey {
	root, err := os.OpenRoot(tree)
	if err != nil {
		return Survey{}
	}
	defer root.Close()
	names, err := initcache.ConfigFiles(root, rootDir, record)
	if err != nil {
		return Survey{}
	}
	s := Survey{words: map[string]bool{}}
	for _, name := range names {
		text, err := disk.ReadFile(root.OpenFile, path.Join(rootDir, name), disk.MaxRecord)
		if err != nil || escapedWord.Match(text) {
			return Survey{}
		}
		s.size += len(text)
		for word := range bytes.FieldsFuncSeq(text, endsWord) {
			s.words[string(word)] = true
		}
	}
	return s
}

func endsWord(c rune) bool {
	return c <= unicode.MaxASCII && c != '_' && c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
}

// MayProvision is false only if no file of the configuration in a tree names a provisioner. It skips the providers' folder.
func MayProvision(tree, providers string) bool {
	found := errors.New("found")
	return filepath.WalkDir(tree, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == providers && d.IsDir():
			return fs.SkipDir
		case d.Type() == fs.ModeSymlink:
			if path, err = filepath.EvalSymlinks(path); err != nil || !disk.Within(tree, path) {
				return found
			}
		}
		if !disk.IsConfigFile(d) {
			return nil
		}
		text, err := disk.ReadFile(os.OpenFile, path, disk.MaxRecord)
		if bytes.Contains(text, []byte("provisioner")) {
			return found
		}
		return err
	}) != nil
}
