package run

import (
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"

	"github.com/nigari-dev/nigari/internal/child"
)

// connect gives a command its streams, and returns a function to call once it has
// ended. Output for a writer that is not a file goes through a file all the same:
// on a pipe, OpenTofu would die with this process, its state unsaved.
func (d *Dir) connect(cmd *exec.Cmd, stdin io.Reader, stdout, stderr io.Writer) (finish func(), err error) {
	var copying sync.WaitGroup
	var files []*os.File
	ended := make(chan struct{})
	finish = func() {
		close(ended)
		copying.Wait()
		for _, f := range files {
			f.Close()
			os.Remove(f.Name())
		}
	}
	relay := func(w io.Writer) (io.Writer, error) {
		if _, direct := w.(*os.File); direct || w == nil {
			return w, nil
		}
		in, err := os.CreateTemp(d.path(workDir), "stream-")
		if err != nil {
			return nil, err
		}
		files = append(files, in)
		out, err := os.Open(in.Name())
		if err != nil {
			return nil, err
		}
		files = append(files, out)
		copying.Go(func() { io.Copy(w, child.Follow(out, ended)) }) //nolint:errcheck // a reader that left must not stop the command
		return in, nil
	}

	if cmd.Stdout, err = relay(stdout); err != nil {
		return finish, err
	}
	if reflect.ValueOf(stdout).Comparable() && stdout == stderr {
		cmd.Stderr = cmd.Stdout
	} else if cmd.Stderr, err = relay(stderr); err != nil {
		return finish, err
	}
	if _, direct := stdin.(*os.File); direct || stdin == nil {
		cmd.Stdin = stdin
		return finish, nil
	}
	// Left to os/exec, a reader that never ends would hold up the end of the command.
	pipe, err := cmd.StdinPipe()
	if err == nil {
		go func() {
			io.Copy(pipe, stdin) //nolint:errcheck // the command need not read it all
			pipe.Close()
		}()
	}
	return finish, err
}
