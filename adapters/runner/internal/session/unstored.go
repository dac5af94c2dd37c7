package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// OpenEngine is [nigari.Open] for an engine that may apply. As the command ends, [app.handOver]
// saves the states that it could not store.
func (a *App) OpenEngine(ctx context.Context, o nigari.Options) (*nigari.Engine, error) {
	e, err := nigari.Open(ctx, o)
	if err == nil {
		a.engines = append(a.engines, e.Engine)
	}
	return e, err
}

// handOver gives a person each state that would end with this process, and reports whether there was one.
func (a *App) handOver() (found bool) {
	for _, e := range a.engines {
		for _, held := range e.Unstored() {
			found = true
			a.handOverState(held)
		}
	}
	return found
}

// handOverState prefers a file, since what a process prints is often kept where secrets should not be.
func (a *App) handOverState(held *workspace.UnstoredError) {
	lost := fmt.Sprintf("the state of workspace %s after run %s is not in the store", held.Key.Name, held.RunID)
	push := func(file string) string { return "`" + a.CommandLine("state push", held.Key, ShellWord(file)) + "`" }
	for _, dir := range []string{".", cmp.Or(a.Getenv("TMPDIR"), os.TempDir())} {
		path, err := savePrivately(dir, held.Key.Name+"-"+held.RunID+"-*.tfstate", held.State)
		if err == nil {
			a.Complain(fmt.Sprintf("%s. It is saved, with its secrets, in %s.\nOnce the store works, run %s before anything else, and delete the file.",
				lost, path, push(path)))
			return
		}
	}
	a.Complain(fmt.Sprintf("%s, and no file could be written. It follows, with its secrets.\n"+
		"Copy what is between the marks to a file. Once the store works, run %s before anything else.", lost, push("FILE")))
	a.Err.Print("-----BEGIN STATE-----\n" + words.InertJSON(strings.TrimSpace(string(held.State))) + "\n-----END STATE-----\n")
}

// savePrivately writes a new file that only its owner can read, durably or not at all.
func savePrivately(dir, pattern string, data []byte) (path string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		os.Remove(f.Name())
		return "", err
	}
	return f.Name(), nil
}
