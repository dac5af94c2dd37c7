package run

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Unsettled returns the names that match a [path.Match] pattern, and whose directories
// have a [Leftover] and no holder.
func (r *Runner) Unsettled(pattern string) ([]string, error) {
	found, err := fs.Glob(os.DirFS(r.o.Dir), path.Join(pattern, leaf, pendingDir))
	var names []string
	for _, pending := range found {
		root := path.Dir(pending)
		probe := flock.New(filepath.Join(r.o.Dir, filepath.FromSlash(root), claimFile))
		if free, _ := probe.TryRLock(); free {
			names = append(names, path.Dir(root))
		}
		probe.Close()
	}
	return names, err
}
