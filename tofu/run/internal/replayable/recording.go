package replayable

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Recording is what a run stores of a plan that found no change.
type Recording struct {
	// Reads are the paths that [Inspect] gave, and Files the digest of what they held after the plan.
	// They are checked again, since a data source may write them.
	Reads []string `json:"reads,omitempty"`
	Files []byte   `json:"files"`
	// Calls are the broker's.
	Calls json.RawMessage `json:"calls"`
}

// Digest covers the seed, and the files at some paths of a tree or below them.
func Digest(tree *os.Root, seed []byte, paths []string) ([]byte, error) {
	sum := sha256.New()
	sum.Write(seed)
	for _, top := range paths {
		err := fs.WalkDir(tree.FS(), top, func(name string, d fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return nil
			case err != nil || d.IsDir():
				return err
			case !d.Type().IsRegular():
				return fs.ErrInvalid
			}
			f, err := tree.Open(name)
			if err != nil {
				return err
			}
			defer f.Close()
			size, err := io.Copy(sum, f)
			fmt.Fprintf(sum, "%q %d\n", name, size)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("a function reads %s, which holds more than plain files of the module", top)
		}
	}
	return sum.Sum(nil), nil
}
