package module

import (
	"bytes"
	"fmt"
	"os"

	"github.com/nigari-dev/nigari/internal/filetree"
)

// The bounds of a Git LFS pointer's size.
const minPointerBytes, maxPointerBytes = 100, 1024

// refusePointers refuses a module that has a Git LFS pointer in place of a file.
func refusePointers(files []filetree.File, remedy string) error {
	for _, f := range files {
		if f.Size < minPointerBytes || f.Size > maxPointerBytes {
			continue
		}
		text, _ := os.ReadFile(f.Path) // copying it will tell why it cannot be read
		if bytes.HasPrefix(text, []byte("version https://git-lfs.github.com/spec/v1")) && bytes.Contains(text, []byte("\noid sha256:")) {
			return fmt.Errorf("%s is a Git LFS pointer, not the file; %s", f.Name, remedy)
		}
	}
	return nil
}
