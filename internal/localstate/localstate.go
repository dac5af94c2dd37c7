// Package localstate finds the states that plain OpenTofu keeps in a module's own folder.
package localstate

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
)

const (
	defaultState = "terraform.tfstate"
	// otherStates has a folder for each of OpenTofu's own workspaces, but for the default one.
	otherStates = "terraform.tfstate.d"
)

// Find returns the states in dir that record a resource, as slash paths from there.
// One that cannot be read, such as an encrypted one, is taken to record some.
func Find(dir string) []string {
	names := []string{defaultState}
	others, _ := os.ReadDir(filepath.Join(dir, otherStates)) // most modules have none
	for _, other := range others {
		names = append(names, path.Join(otherStates, other.Name(), defaultState))
	}
	return slices.DeleteFunc(names, func(name string) bool { return !inUse(filepath.Join(dir, name)) })
}

func inUse(file string) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return true
	}
	defer f.Close()
	return !isEmpty(f)
}

// maxEmpty is more than a state of outputs and data sources alone is likely to have.
const maxEmpty = 1 << 20

// isEmpty reports whether r is blank, as after a migration to a backend, or is a state with no
// managed resource, as after a destroy.
func isEmpty(r io.Reader) bool {
	text := bufio.NewReader(io.LimitReader(r, maxEmpty))
	if first, _, err := text.ReadRune(); err == nil && first != '\ufeff' {
		_ = text.UnreadRune()
	}
	type resource struct {
		Mode      string
		Instances []struct{}
	}
	var state struct {
		Version   int
		Resources []resource
	}
	if err := json.NewDecoder(text).Decode(&state); err != nil {
		return errors.Is(err, io.EOF)
	}
	return state.Version == 4 && !slices.ContainsFunc(state.Resources, func(r resource) bool {
		return r.Mode != "data" && len(r.Instances) > 0
	})
}
