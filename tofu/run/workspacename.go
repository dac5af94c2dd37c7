package run

import (
	"fmt"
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
	tree, err := os.OpenRoot(r.dir.path(r.layout.tree))
	if err != nil {
		return "", err
	}
	defer tree.Close()
	rootDir := r.layout.inTree(r.layout.module)
	names, err := initcache.ConfigFiles(tree, rootDir, r.setup.Modules)
	if err != nil {
		return "", fmt.Errorf("look for terraform.workspace: %w", err)
	}
	for _, name := range names {
		text, err := disk.ReadFile(tree.OpenFile, path.Join(rootDir, name), disk.MaxRecord)
		if err != nil {
			return "", fmt.Errorf("look for terraform.workspace: %w", err)
		}
		if line := workspacename.Line(name, text); line != 0 {
			return fmt.Sprintf("%s:%d", name, line), nil
		}
	}
	return "", nil
}
