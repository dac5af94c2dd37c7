package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/environ"
)

// ErrNotInstalled reports that there is no binary to run.
var ErrNotInstalled = errors.New("OpenTofu is not installed")

// Find returns the absolute path of the binary that t runs. If there is none,
// the error is [ErrNotInstalled] and says how to get one. In place of the wrapper that
// setup-opentofu or setup-terraform installs, it returns the real binary beside it.
func (t *Tofu) Find() (string, error) {
	path, err := child.LookPath(cmp.Or(t.Binary, "tofu"), t.Env)
	if err != nil && t.Binary == "" && environ.Get(t.Env, "PATH") == "" {
		return "", fmt.Errorf("%w, as far as an environment with no PATH can tell; give one, or the binary's path", ErrNotInstalled)
	} else if err != nil {
		return "", fmt.Errorf("%w (%w); install it with `brew install opentofu` or "+
			"`micromamba install -c conda-forge opentofu`, or see https://opentofu.org/docs/intro/install/", ErrNotInstalled, err)
	}
	return unwrapped(path), nil
}

// run runs one command. If read is set, it gets the standard output of a
// command that succeeded; otherwise that is a stream of events.
func (t *Tofu) run(ctx context.Context, args []string, read func(*os.File) error) (*digest, error) {
	return t.runReading(ctx, args, readMessages, read)
}

// runReading is run for a command whose messages are read in another way.
func (t *Tofu) runReading(ctx context.Context, args []string, messages func(io.Reader, func(*message)) error, read func(*os.File) error) (*digest, error) {
	seen := new(digest)
	binary, err := t.Find()
	if err != nil {
		return seen, err
	}
	transcript, discard, err := t.createTranscript()
	if err != nil {
		return seen, err
	}
	defer discard()
	written, err := os.Open(transcript.Name())
	if err != nil {
		return seen, err
	}
	defer written.Close()

	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = t.Dir, append([]string{}, t.Env...), transcript, transcript
	var document *os.File
	if read != nil {
		if document, discard, err = createTemp(filepath.Dir(transcript.Name())); err != nil {
			return seen, err
		}
		defer discard()
		cmd.Stdout = document
	}

	var exit error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if t.Launch != nil {
			exit = t.Launch(ctx, cmd, transcript)
		} else {
			exit = child.Run(ctx, cmd, child.Options{Witness: transcript})
		}
	}()
	err = messages(child.Follow(written, exited), func(m *message) {
		if m.Type == "version" {
			t.release = Release{Terraform: m.Terraform != "", Version: cmp.Or(m.Terraform, m.Tofu)}
		}
		seen.add(m)
		if e, ok := m.event(); ok && t.OnEvent != nil && !seen.usage {
			t.OnEvent(e)
		}
	})
	<-exited

	switch {
	case exit != nil:
		return seen, newError(ctx, args[0], exit, seen)
	case len(seen.errors) > 0:
		return seen, failure(ctx, args[0], seen)
	case err != nil || read == nil:
		return seen, err
	}
	if _, err := document.Seek(0, io.SeekStart); err != nil {
		return seen, err
	}
	return seen, read(document)
}

func (t *Tofu) createTranscript() (f *os.File, discard func(), err error) {
	if t.Transcript == "" {
		return createTemp("")
	}
	f, err = os.OpenFile(t.Transcript, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	return f, func() { f.Close() }, err
}

func createTemp(dir string) (f *os.File, discard func(), err error) {
	f, err = os.CreateTemp(dir, "tofu-output-")
	return f, func() {
		f.Close()
		os.Remove(f.Name())
	}, err
}
