package module

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/internal/dircache"
	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/gitremote"
	"github.com/nigari-dev/nigari/internal/grant"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/internal/unpack"
	"github.com/nigari-dev/nigari/oci"
)

// Options configure a [Fetcher].
type Options struct {
	// CacheDir holds unpacked modules. Processes may share it.
	CacheDir string
	// CacheBytes is the size past which unused modules are evicted; 0 means 5 GiB.
	CacheBytes int64
	Limits     oci.Limits
	// Snapshots opens what [Pack] wrote for a tenant. Without it, local sources are refused.
	Snapshots func(ctx context.Context, tenant, digest string) (io.ReadCloser, error)

	// CAFiles hold PEM certificates to trust beside the system's, for registries and git.
	CAFiles []string
	// PlainHTTP names the hosts, as HOST or HOST:PORT, that may do without TLS. Loopback always may.
	PlainHTTP []string
	// TagAge is how long an answer about a tag, a branch or access is reused. With
	// 0 no answer is older than its question; concurrent questions still share requests.
	TagAge time.Duration
	// Progress hears of downloads from registries, as in [oci.Options].
	Progress func(oci.Progress)
	// Transport replaces the HTTP transport to registries.
	Transport http.RoundTripper
	// GitEnv is the environment for git, of which it gets PATH and the proxy and
	// certificate variables; with GitConfig it gets the rest too.
	GitEnv []string

	// The next three lend this machine's access to every tenant. They are for a
	// command line, not for a server.

	// DockerConfig lets the user's Docker configuration and its helpers supply registry credentials.
	DockerConfig bool
	// GitConfig lets git use the user's configuration, credential helpers and SSH keys.
	GitConfig bool
	// LocalGit allows git::file:// sources and absolute paths to repositories.
	LocalGit bool
}

// A Fetcher gets modules into a cache. It is safe for concurrent use.
type Fetcher struct {
	options  Options
	gate     grant.Gate
	registry *oci.Client
	declared coalesce.Group[place, Declarations]
	digests  coalesce.Group[place, string]
	refs     coalesce.Group[listing, gitremote.Refs]
}

// place is a directory in a cached tree. Its content never changes.
type place struct{ root, dir string }

const forever = math.MaxInt64

// NewFetcher returns a Fetcher. It touches nothing until it is used.
func NewFetcher(o Options) *Fetcher {
	return &Fetcher{
		options: o,
		gate:    grant.Gate{Cache: &dircache.Cache{Dir: o.CacheDir, MaxBytes: o.CacheBytes}},
		registry: oci.NewClient(oci.Options{
			CacheDir: o.CacheDir, CacheBytes: o.CacheBytes, Limits: o.Limits,
			DockerConfig: o.DockerConfig, CAFiles: o.CAFiles, PlainHTTP: o.PlainHTTP,
			Transport: o.Transport, TagAge: o.TagAge, Progress: o.Progress,
		}),
	}
}

// Fetch resolves ref and returns the module, which it downloads unless it is
// cached. It never reads a local Source from disk.
func (f *Fetcher) Fetch(ctx context.Context, ref Ref) (*Module, error) {
	m, release, err := f.fetch(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("module %s: %w", redact(ref.Source), err)
	}
	m.Pinned.Tenant = ref.Tenant
	m.Declared, err = f.declared.Do(ctx, place{m.Root, m.Dir}, forever, func() (Declarations, error) {
		if err := checkHasConfig(m.Root, m.Dir); err != nil {
			return Declarations{}, err
		}
		return Inspect(m.Root, m.Dir)
	})
	if err != nil {
		release()
		return nil, fmt.Errorf("module %s: %w", redact(ref.Source), err)
	}
	runtime.AddCleanup(m, func(release func()) { release() }, release)
	return m, nil
}

func (f *Fetcher) fetch(ctx context.Context, ref Ref) (m *Module, release func(), err error) {
	switch {
	case ref.Version != "" && ref.Tag+ref.Digest != "":
		return nil, nil, errors.New("give only one of tag, digest and version")
	case strings.HasPrefix(ref.Source, "oci://"):
		return f.fetchArtifact(ctx, ref)
	case strings.HasPrefix(ref.Source, "git::"):
		return f.fetchGit(ctx, ref)
	case IsLocal(ref.Source):
		return f.fetchSnapshot(ctx, ref)
	}
	return nil, nil, errors.New("a source is oci://HOST/REPOSITORY, git::URL or a directory")
}

func (f *Fetcher) fetchSnapshot(ctx context.Context, ref Ref) (*Module, func(), error) {
	if f.options.Snapshots == nil || ref.Digest == "" {
		return nil, nil, errors.New("a local path is not read here; apply it with the command line, which sends a snapshot")
	}
	if ref.Tag != "" || ref.Version != "" {
		return nil, nil, errors.New("a directory has no tag or version")
	}
	key := fmt.Sprintf("snapshot %q %q", ref.Tenant, ref.Digest)
	entry, err := f.gate.Cache.Get(ctx, key, func(e *dircache.Entry, _ string) error {
		r, err := f.options.Snapshots(ctx, ref.Tenant, ref.Digest)
		if err != nil {
			return fmt.Errorf("opening the snapshot %s: %w", ref.Digest, err)
		}
		defer r.Close()
		limits := unpack.Limits(f.options.Limits)
		return unpack.Into(e.Path, limits, func(tree *unpack.Tree) error {
			dir, err := readSnapshot(r, ref.Digest, tree, limits)
			if err != nil {
				return err
			}
			return e.SetNote("dir", path.Clean(dir))
		})
	})
	if err != nil {
		return nil, nil, err
	}
	dir, _ := entry.Note("dir")
	if dir == "" {
		entry.Release()
		return nil, nil, damaged(entry)
	}
	pinned := Ref{Source: ref.Source, Digest: ref.Digest}
	return &Module{Root: entry.Path, Dir: dir, Digest: ref.Digest, Pinned: pinned}, entry.Release, nil
}

func damaged(entry *dircache.Entry) error {
	return fmt.Errorf("its cache entry is damaged; remove %s", filepath.Dir(entry.Path))
}

// checkHasConfig refuses a directory with no configuration, whose plan would destroy everything.
func checkHasConfig(root, dir string) error {
	if names, _ := configFiles(filepath.Join(root, dir)); len(names) > 0 {
		return nil
	}
	var others []string
	err := filepath.WalkDir(root, func(file string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filetree.IsConfig(entry.Name()) {
			other, _ := filepath.Rel(root, filepath.Dir(file))
			others = append(others, filepath.ToSlash(other))
		}
		return err
	})
	if err != nil {
		return err
	}
	if len(others) == 0 {
		return errors.New("it has no .tf or .tofu files")
	}
	slices.Sort(others)
	closest := nearest.Names(dir, slices.Compact(others), 5)
	return fmt.Errorf("it has no .tf or .tofu files in %q; end the source with one of //%s", dir, strings.Join(closest, ", //"))
}

var userinfoPattern = regexp.MustCompile(`://[^/]*@|://[^/:]*:\d*[^\d/].*@`)

// redact removes what may be a credential from a source.
func redact(source string) string {
	source, _, _ = strings.Cut(userinfoPattern.ReplaceAllString(source, "://"), "?")
	return source
}

// Verify reads what [Pack] wrote, and fails unless Fetch would take it under that digest.
func (f *Fetcher) Verify(snapshot io.Reader, digest string) error {
	dir, err := os.MkdirTemp("", "nigari-snapshot-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	limits := unpack.Limits(f.options.Limits)
	return unpack.Into(dir, limits, func(tree *unpack.Tree) error {
		_, err := readSnapshot(snapshot, digest, tree, limits)
		return err
	})
}
