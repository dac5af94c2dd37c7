package child

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// View is what a sandbox shows beside the system's programs and certificates. Each path
// keeps its name. One that does not exist is left out.
type View struct {
	ReadOnly []string
	// Writable paths hold no other path of the view: a child could put a link in its way.
	Writable []string
	// Hidden paths stay out of sight even below one that is shown. One shown below them is seen.
	Hidden []string
	// Links maps the paths of symbolic links, below none of the others, to their targets.
	Links map[string]string
	// Temp is the directory that appears as /tmp.
	Temp string
}

// Sandbox confines children with bubblewrap. They share its files and the
// network, and each has processes of its own, which end with it.
type Sandbox struct {
	program string
	args    []string
}

// NewSandbox finds bwrap in the PATH of env, which no child may have chosen.
func NewSandbox(env []string, v View) (*Sandbox, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("bubblewrap runs on Linux only")
	}
	program, err := LookPath("bwrap", env)
	if err != nil {
		return nil, errors.New("there is no bwrap in PATH; install the package bubblewrap")
	}
	s := &Sandbox{program: program, args: []string{
		"--unshare-all", "--share-net", "--unshare-user", "--cap-drop", "ALL", "--new-session", "--proc", "/proc", "--dev", "/dev",
	}}
	m := mounts{}
	for _, name := range []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"} {
		if target, err := os.Readlink(name); err == nil && name != "/usr" {
			m[name] = mount{symlink, target}
		} else if source, err := filepath.EvalSymlinks(name); err == nil {
			m[name] = mount{readOnly, source}
		}
	}
	// The rest of /etc is where servers keep their secrets.
	for _, name := range []string{
		"alternatives", "ca-certificates", "crypto-policies", "group", "hosts", "ld.so.cache", "localtime", "nsswitch.conf",
		"os-release", "passwd", "pki/ca-trust", "pki/tls/cert.pem", "pki/tls/certs", "protocols", "resolv.conf", "services",
		"ssh/ssh_known_hosts", "ssl/cert.pem", "ssl/certs", "ssl/openssl.cnf",
	} {
		if source, err := filepath.EvalSymlinks("/etc/" + name); err == nil {
			m["/etc/"+name] = mount{readOnly, source}
		}
	}
	if err := m.add(v); err != nil {
		return nil, err
	}
	s.args = append(s.args, m.arguments()...)
	return s, nil
}

const (
	readOnly = "--ro-bind"
	writable = "--bind"
	empty    = "--tmpfs"
	symlink  = "--symlink"
)

type mount struct{ kind, source string }

// mounts are by their place in the sandbox.
type mounts map[string]mount

func (m mounts) add(v View) error {
	if err := errors.Join(m.show(readOnly, v.ReadOnly), m.show(writable, v.Writable)); err != nil {
		return err
	}
	for path, target := range v.Links {
		m[path] = mount{symlink, target}
	}
	for _, path := range v.Hidden {
		if err := m.hide(path); err != nil {
			return err
		}
	}
	// What lies below /tmp hangs from a mount point of its own, which no child can
	// rename, so bwrap never follows a child's link when it next builds the view.
	for _, place := range slices.Collect(maps.Keys(m)) {
		if rest, ok := strings.CutPrefix(place, "/tmp/"); ok {
			top, _, _ := strings.Cut(rest, "/")
			m["/tmp/"+top] = cmp.Or(m["/tmp/"+top], mount{kind: empty})
		}
	}
	m["/tmp"] = mount{kind: empty}
	if v.Temp != "" {
		m["/tmp"] = mount{writable, v.Temp}
	}
	return nil
}

func (m mounts) show(kind string, paths []string) error {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		source, err := filepath.EvalSymlinks(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return err
		case !filepath.IsAbs(path) || source == "/" || source == "/tmp" || below("/proc", source):
			return fmt.Errorf("%s cannot be shown to an isolated run: name the absolute path of a tool's own file or directory", path)
		}
		m[source] = mount{kind, source}
		// Below another mount, the link that leads to it shows already.
		path = filepath.Clean(path)
		if !m.covers(path) {
			m[path] = mount{kind, source}
		}
	}
	return nil
}

func (m mounts) covers(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		if _, ok := m[path]; ok {
			return true
		}
	}
	return false
}

func (m mounts) hide(path string) error {
	source, err := filepath.Abs(path)
	if err == nil {
		source, err = filepath.EvalSymlinks(source)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	cover := mount{kind: empty}
	if info, err := os.Stat(source); err == nil && !info.IsDir() {
		cover = mount{readOnly, os.DevNull}
	}
	for place, shown := range maps.Clone(m) {
		if shown.kind == readOnly && below(shown.source, source) {
			m[place+source[len(shown.source):]] = cover
		}
	}
	return nil
}

func below(dir, path string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// arguments mounts each directory before what lies below it.
func (m mounts) arguments() []string {
	var args, seal []string
	for _, place := range slices.Sorted(maps.Keys(m)) {
		if at := m[place]; at.kind == empty {
			args, seal = append(args, empty, place), append(seal, "--remount-ro", place)
		} else {
			args = append(args, at.kind, at.source, place)
		}
	}
	return append(append(args, seal...), "--remount-ro", "/")
}
