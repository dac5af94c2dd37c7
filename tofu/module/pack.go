package module

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/unpack"
	"github.com/nigari-dev/nigari/oci"
)

// PackOptions adjust [Pack].
type PackOptions struct {
	// Exclude holds directories and files to leave out, such as the store.
	Exclude []string
	Limits  oci.Limits
	Given   Given
	// Within, if set, is a directory that the module, and all that it calls or links to, must lie in.
	Within string
}

// Pack writes a snapshot of the module at source and returns its digest. With
// [io.Discard] it only computes the digest.
//
// source is "dir", or "root//dir" to take all of root. The snapshot also holds
// the local modules that the module calls, the files of its repository that it
// may read, and what its links lead to. It leaves out .git,
// .terraform, .nigari, states, nigari's manifests and what .terraformignore files list.
//
// The digest covers names, contents, run bits, links and the root module's
// place among them. It does not depend on where the files lie, nor on their
// times, owners or other permissions.
func Pack(w io.Writer, source string, o PackOptions) (digest string, err error) {
	dir, files, err := gather(source, o)
	if errors.Is(err, ErrTooLarge) {
		return "", fmt.Errorf("module %s: %w; list what it does not need in .terraformignore", source, err)
	}
	if err == nil {
		err = refusePointers(files, "run `git lfs pull`, or list it in .terraformignore")
	}
	if err == nil {
		digest, err = writeSnapshot(w, dir, files)
	}
	if err != nil {
		return "", fmt.Errorf("module %s: %w", source, err)
	}
	return digest, nil
}

var errLeaves = errors.New("it, or a module that it calls, lies outside the files that were given")

func (o PackOptions) leaves(dir string) bool {
	if o.Within == "" {
		return false
	}
	dir, _ = filepath.Abs(dir)
	return !filetree.Within(o.Within, dir) && !filetree.Within(filetree.RealAll([]string{o.Within})[0], dir)
}

// gather returns a snapshot's files, below the lowest directory that holds them all.
func gather(source string, o PackOptions) (dir string, files []filetree.File, err error) {
	root, dir := splitDir(source)
	if !filepath.IsLocal(cmp.Or(dir, ".")) {
		return "", nil, errors.New("the directory after // lies outside the one before it")
	}
	if o.leaves(root) {
		return "", nil, errLeaves
	}
	if !isDir(filepath.Join(root, dir)) {
		return "", nil, errors.New("no such directory; a source is a directory, oci://HOST/REPOSITORY or git::URL")
	}
	if root, err = filetree.Real(root); err != nil {
		return "", nil, err
	}
	start, exclude := filepath.Join(root, dir), filetree.RealAll(o.Exclude)
	if slices.Contains(exclude, start) {
		return "", nil, errors.New("its directory is the store; give the store a directory of its own")
	}
	repository := repositoryOf(root)
	for top := root; ; {
		if o.leaves(top) {
			return "", nil, errLeaves
		}
		list := &filetree.List{Top: top, Exclude: exclude, EmptyDirs: true, Budget: unpack.Budget{Limits: unpack.Limits(o.Limits)}}
		if _, err = list.Add(root); err == nil {
			files, err = follower{list, start, repository, o.Given}.collect()
		}
		outside, ok := errors.AsType[*filetree.OutsideError](err)
		if !ok {
			dir, _ = filepath.Rel(top, start)
			return filepath.ToSlash(dir), files, err
		}
		// Start again, since a higher top may bring another .terraformignore into force.
		for !filetree.Within(top, outside.Peak) {
			if top == filepath.Dir(top) {
				return "", nil, err
			}
			top = filepath.Dir(top)
		}
	}
}
