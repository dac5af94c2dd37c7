// Package repofile reads .nigari.yaml, in which a repository names its store or server.
package repofile

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/yamlfile"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Name is the file's name.
const Name = ".nigari.yaml"

// File holds a repository's settings. Exactly one of Store and Server is set, and no path
// in it depends on the working directory.
type File struct {
	Path      string `json:"-"`
	Store     string `json:"store"`
	Server    string `json:"server"`
	Key       string `json:"key"`
	Namespace string `json:"namespace"`
}

// Find reads the file in the absolute folder dir, or in the nearest one above it.
// It returns nil if there is none.
func Find(dir string) (*File, error) {
	for ; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, Name)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return read(path)
		}
		if misspelt := filepath.Join(dir, ".nigari.yml"); exists(misspelt) {
			return nil, fmt.Errorf("%s would be ignored: rename it to %s", misspelt, Name)
		}
		if dir == filepath.Dir(dir) {
			return nil, nil
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func read(path string) (*File, error) {
	const shared = fs.ModeSticky | 0o002
	if dir, err := os.Stat(filepath.Dir(path)); err == nil && dir.Mode()&shared == shared {
		return nil, fmt.Errorf("%s is in a folder where any user could have put it; move it into the repository", path)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := yamlfile.Read(f)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads the content of the file at an absolute path. Its error has every fault, with its line.
func Parse(path string, data []byte) (*File, error) {
	f := &File{Path: path}
	documents, faults := yamlfile.Parse(Name, data)
	if len(documents) > 1 {
		faults = append(faults, &yamlfile.Error{Line: documents[1].Line, Message: "there must be only one document"})
	} else if len(documents) == 1 && len(faults) == 0 {
		_, faults = yamlfile.Decode(documents[0], f, yamlfile.Options{Private: true})
		if len(faults) == 0 {
			faults = f.check(documents[0])
		}
	}
	var errs []error
	for _, fault := range faults {
		if fault.Line == 0 {
			errs = append(errs, fmt.Errorf("%s: %s", path, fault.Message))
		} else {
			errs = append(errs, fmt.Errorf("%s:%d: %s", path, fault.Line, fault.Message))
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	f.resolve()
	return f, nil
}

func (f *File) check(document *yamlfile.Node) (faults []*yamlfile.Error) {
	for _, field := range document.Fields {
		why := ""
		switch text := field.Value.Scalar(); {
		case strings.TrimSpace(text) == "":
			why = "is empty"
		case strings.HasPrefix(strings.TrimPrefix(text, "file://"), "~"), strings.Contains(text, "$"):
			why = `has "~" or "$", which are not expanded here; set NIGARI_` + strings.ToUpper(field.Name) + " instead"
		case field.Name == "server" && f.Store != "":
			why = "and store cannot both be set"
		case field.Name == "key" && strings.HasPrefix(text, "base64key:"):
			why = "is the key itself, which must not be committed; name a key service or a file://, or set NIGARI_KEY"
		case field.Name == "namespace" && (&manifest.Namespace{Metadata: manifest.Metadata{Name: text}}).Validate() != nil:
			why = `must be up to 128 of a-z, 0-9, "-", "_" and ".", and start with a letter or digit`
		default:
			continue
		}
		faults = append(faults, &yamlfile.Error{Line: field.Line, Message: field.Name + " " + why})
	}
	return faults
}

func (f *File) resolve() {
	dir := filepath.Dir(f.Path)
	if f.Store == "" && f.Server == "" {
		f.Store = ".nigari"
	}
	if path, local := location.Path(f.Store); local && f.Store != "" && !filepath.IsAbs(path) {
		f.Store = filepath.Join(dir, path)
	}
	if path, _ := location.Path(f.Key); strings.HasPrefix(f.Key, "file://") && !filepath.IsAbs(path) {
		f.Key = "file://" + (&url.URL{Path: filepath.ToSlash(filepath.Join(dir, path))}).EscapedPath()
	}
}
