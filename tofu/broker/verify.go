package broker

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
	"golang.org/x/mod/sumdb/dirhash"
)

// program is a verified provider.
type program struct {
	address  string
	path     string
	checksum string
	size     int64
}

// checksums hashes a package again only when one of its files has changed.
type checksums struct {
	mu    sync.Mutex
	byDir map[string]*checksum
}

type checksum struct {
	mu    sync.Mutex
	files []fs.FileInfo // as they were when it was worked out
	sum   string
}

// verify makes the checks that OpenTofu skips for a provider to which it attaches.
func (c *checksums) verify(p Package) (program, error) {
	if err := checkVersion(p); err != nil {
		return program{}, err
	}
	dir, err := filepath.EvalSymlinks(p.Dir)
	if err != nil {
		return program{}, err
	}
	sum, err := c.of(dir)
	if err != nil {
		return program{}, err
	}
	if !slices.Contains(p.Hashes, sum) {
		return program{}, fmt.Errorf("the package in %s has none of the lock file's checksums", dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return program{}, err
	}
	for _, e := range entries {
		rest, ok := strings.CutPrefix(e.Name(), "terraform-provider-"+path.Base(p.Address))
		if !ok || e.IsDir() || rest != "" && rest[0] != '_' && rest[0] != '.' {
			continue
		}
		file := filepath.Join(dir, e.Name())
		info, err := os.Stat(file)
		if err != nil {
			return program{}, err
		}
		return program{p.Address, file, sum, info.Size()}, nil
	}
	return program{}, fmt.Errorf("%s holds no provider's program", dir)
}

func checkVersion(p Package) error {
	if p.Constraints == "" {
		return nil
	}
	allowed, err := version.NewConstraint(p.Constraints)
	if err != nil {
		return err
	}
	if v, err := version.NewVersion(p.Version); err != nil || !allowed.Check(v) {
		return fmt.Errorf("version %s does not meet %q", p.Version, p.Constraints)
	}
	return nil
}

func (c *checksums) of(dir string) (string, error) {
	c.mu.Lock()
	if c.byDir == nil {
		c.byDir = map[string]*checksum{}
	}
	if c.byDir[dir] == nil {
		c.byDir[dir] = new(checksum)
	}
	known := c.byDir[dir]
	c.mu.Unlock()

	names, err := dirhash.DirFiles(dir, "")
	if err != nil {
		return "", err
	}
	files := make([]fs.FileInfo, len(names))
	for i, name := range names {
		if files[i], err = os.Stat(filepath.Join(dir, name)); err != nil {
			return "", err
		}
	}
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.sum == "" || !slices.EqualFunc(known.files, files, unchanged) {
		known.files = files
		known.sum, err = dirhash.HashDir(dir, "", dirhash.Hash1)
	}
	return known.sum, err
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Name() == b.Name() && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
