package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/idna"

	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/nearest"
)

// filesystemMirror is a directory with, under HOST/NAMESPACE/TYPE, either
// VERSION/PLATFORM/ or terraform-provider-TYPE_VERSION_PLATFORM.zip.
type filesystemMirror struct{ dir string }

type localPackage struct {
	version, platform, path string
	packed                  bool
}

func (m filesystemMirror) String() string { return "the filesystem mirror " + m.dir }

// find returns a provider's directory, whose names may be in any case.
func (m filesystemMirror) find(a Address) (dir string, err error) {
	dir = m.dir
	for _, part := range []string{a.Host, a.Namespace, a.Type} {
		names, err := namesIn(dir)
		if err != nil {
			return "", err
		}
		spelt, _ := idna.ToUnicode(part)
		found := part
		for _, name := range names {
			if strings.EqualFold(name, part) || strings.EqualFold(name, spelt) {
				found = name
			}
		}
		dir = filepath.Join(dir, found)
	}
	return dir, nil
}

func (m filesystemMirror) packages(a Address) ([]localPackage, error) {
	if _, err := os.Stat(m.dir); err != nil {
		return nil, err
	}
	dir, err := m.find(a)
	var names []string
	if err == nil {
		names, err = namesIn(dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var found []localPackage
	add := func(version string, p localPackage) {
		v, ok := parseVersion(version)
		if info, err := os.Stat(p.path); ok && err == nil && info.IsDir() != p.packed {
			p.version = v.String()
			found = append(found, p)
		}
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		rest, named := strings.CutPrefix(strings.ToLower(name), "terraform-provider-"+a.Type+"_")
		if rest, zipped := strings.CutSuffix(rest, ".zip"); named && zipped {
			version, target, _ := strings.Cut(rest, "_")
			add(version, localPackage{platform: target, path: path, packed: true})
			continue
		}
		targets, _ := namesIn(path)
		for _, target := range targets {
			add(name, localPackage{platform: target, path: filepath.Join(path, target)})
		}
	}
	return found, err
}

func (m filesystemMirror) versions(_ context.Context, a Address) ([]string, error) {
	found, err := m.packages(a)
	var list []string
	for _, p := range found {
		list = append(list, p.version)
	}
	return list, err
}

func (m filesystemMirror) offer(_ context.Context, a Address, version string) (*offer, error) {
	found, err := m.packages(a)
	if err != nil {
		return nil, err
	}
	var others []string
	for _, p := range found {
		switch {
		case p.version != version:
		case p.platform != platform:
			others = append(others, p.platform)
		case p.packed:
			return offerFile(p.path)
		default:
			return &offer{dir: p.path}, nil
		}
	}
	return nil, otherPlatforms(others)
}

func otherPlatforms(names []string) error {
	return fmt.Errorf("%w: it is there only for [%s]", ErrNotFound, download.Printable(strings.Join(names, ", ")))
}

func offerFile(path string) (*offer, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > packageLimits().ArchiveBytes() {
		return nil, fmt.Errorf("%w: %s is over 4 GiB", ErrTooLarge, path)
	}
	zh, _, err := hashArchive(file)
	return &offer{hashes: []string{zh}, save: func(_ context.Context, to *os.File) error {
		from, err := openRegular(path)
		if err != nil {
			return err
		}
		defer from.Close()
		_, err = io.Copy(to, from)
		return err
	}}, err
}

// suggest ends a message with the provider of a filesystem mirror that was most likely meant.
func suggest(a Address, sources []source) string {
	var near []string
	for _, s := range sources {
		m, ok := s.(filesystemMirror)
		if !ok {
			continue
		}
		held, _ := fs.Glob(os.DirFS(m.dir), "*/*/*") // the pattern is valid
		for _, name := range held {
			other, err := ParseAddress(name)
			_, slip := nearest.Name(a.Type, []string{other.Type})
			if err == nil && other != a && slip {
				near = append(near, other.String())
			}
		}
	}
	if len(near) == 0 {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest.Names(a.String(), near, 1)[0])
}
