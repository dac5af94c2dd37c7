package module

import (
	"fmt"
	"path/filepath"

	"github.com/nigari-dev/nigari/internal/workspacename"
)

// workspaceUse returns the first place where the module in dir uses terraform.workspace, if it does.
func (c *config) workspaceUse(rootDir, dir string) string {
	for _, file := range c.files {
		name := file.Body.MissingItemRange().Filename
		if line := workspacename.Line(name, file.Bytes); line != 0 {
			fromRoot, _ := filepath.Rel(rootDir, dir) // both are absolute
			return fmt.Sprintf("%s:%d", filepath.ToSlash(filepath.Join(fromRoot, name)), line)
		}
	}
	return ""
}
