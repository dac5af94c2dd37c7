package run

import (
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/nigari-dev/nigari/internal/workspacename"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/initcache"
)

// WorkspaceUse returns a place where the module, or any child module, uses terraform.workspace, as
// "FILE:LINE" from the root module's directory. It is empty if there is none.
//
// In a run that name is always "default", whichever of OpenTofu's workspaces the state came from.
func (r *Run) WorkspaceUse() (string, error) {
	installed, err := initcache.ParseModules(r.setup.Modules)
	if err != nil {
		return "", err
	}
	tree := r.dir.path(r.layout.tree)
	root, err := os.OpenRoot(tree)
	if err != nil {
		return "", err
	}
	defer root.Close()
	rootDir := r.layout.inTree(r.layout.module)
	seen := map[string]bool{}
	for _, m := range append([]initcache.InstalledModule{{Dir: "."}}, installed...) {
		if seen[m.Dir] {
			continue
		}
		seen[m.Dir] = true
		name, line, err := workspaceUseIn(root, path.Join(rootDir, m.Dir))
		if err != nil {
			return "", fmt.Errorf("look for terraform.workspace: %w", err)
		}
		if line != 0 {
			return fmt.Sprintf("%s:%d", path.Join(m.Dir, name), line), nil
		}
	}
	return "", nil
}

func workspaceUseIn(root *os.Root, dir string) (name string, line int, err error) {
	if info, err := root.Stat(dir); err != nil || !info.IsDir() { // opening a pipe would wait
		return "", 0, fmt.Errorf("%s is not a directory of the run", dir)
	}
	entries, err := fs.ReadDir(root.FS(), dir)
	if err != nil {
		return "", 0, err
	}
	for _, e := range entries {
		if !disk.IsConfigFile(e) {
			continue
		}
		text, err := disk.ReadFile(root.OpenFile, path.Join(dir, e.Name()), disk.MaxRecord)
		if err != nil {
			return "", 0, err
		}
		if line := workspacename.Line(e.Name(), text); line != 0 {
			return e.Name(), line, nil
		}
	}
	return "", 0, nil
}
