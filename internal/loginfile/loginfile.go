// Package loginfile keeps the session of `nigari login`, in one private file for each server.
package loginfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/environ"
)

// File is the place of one server's session.
type File struct{ path, server string }

type content struct {
	Server string `json:"server"`
	Token  string `json:"token"`
}

// For returns the file of a server, for the user whose environment is env. It is not in the cache,
// which CI systems copy and share.
func For(env []string, server string) File {
	f := File{server: strings.TrimRight(server, "/")}
	if dir := configDir(env); dir != "" {
		f.path = filepath.Join(dir, "nigari", "logins", fmt.Sprintf("%x.json", sha256.Sum256([]byte(f.server))))
	}
	return f
}

func configDir(env []string) string {
	switch home, xdg := environ.Get(env, "HOME"), environ.Get(env, "XDG_CONFIG_HOME"); {
	case runtime.GOOS == "windows":
		return environ.Get(env, "LocalAppData")
	case filepath.IsAbs(xdg):
		return xdg
	case home != "":
		return filepath.Join(home, ".config")
	}
	return ""
}

// Read returns the session's token, or [auth.ErrNoToken] if there is none.
func (f File) Read() (string, error) {
	data, err := os.ReadFile(f.path)
	// A home that is missing or another user's, as in many containers, holds no session.
	if f.path == "" || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return "", auth.ErrNoToken
	} else if err != nil {
		return "", fmt.Errorf("reading the session: %w", err)
	}
	var c content
	if json.Unmarshal(data, &c) != nil || c.Server != f.server || c.Token == "" {
		return "", fmt.Errorf("%s holds no session of this server; run `nigari login` again", f.path)
	}
	return c.Token, nil
}

// Write replaces the file in one step, with one that only the user can read.
func (f File) Write(token string) error {
	if f.path == "" {
		return errors.New("there is no place to keep the session; set HOME or XDG_CONFIG_HOME")
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(f.path), "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := cmp.Or(json.NewEncoder(draft).Encode(content{f.server, token}), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), f.path)
}

// Remove deletes the file.
func (f File) Remove() error { return os.Remove(f.path) }
