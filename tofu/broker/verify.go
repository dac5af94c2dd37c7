package broker

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// program is a verified provider.
type program struct {
	address  string
	path     string
	checksum string
	size     int64
}

// verify makes the checks that OpenTofu skips for a provider to which it attaches.
func (b *Broker) verify(p Package) (program, error) {
	if err := checkVersion(p); err != nil {
		return program{}, err
	}
	dir, err := filepath.EvalSymlinks(p.Dir)
	if err != nil {
		return program{}, err
	}
	sum, err := b.checksum(dir)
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
