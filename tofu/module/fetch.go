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
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/internal/dircache"
	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/gitremote"
	"github.com/nigari-dev/nigari/internal/grant"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/internal/pullsecret"
	"github.com/nigari-dev/nigari/internal/trust"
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

	// CAFiles hold PEM certificates to trust beside the system's.
	CAFiles []string
	// PlainHTTP names the hosts, as HOST or HOST:PORT, that may do without TLS. Loopback always may.
	PlainHTTP []string
	// TagAge is how long an answer about a tag, a branch or access is reused. With
	// 0 no answer is older than its question; concurrent questions still share requests.
	TagAge time.Duration
	// Progress hears of downloads from OCI registries, as in [oci.Options].
	Progress func(oci.Progress)
	// Transport replaces the HTTP transport, for all but git.
	Transport http.RoundTripper
	// GitEnv is the environment for git, of which it gets PATH and the proxy and
	// certificate variables; with GitConfig it gets the rest too.
	GitEnv []string
	// Env leads, as it would OpenTofu, to the CLI configuration and to .netrc. The host blocks
	// there always count; the credentials, with TF_TOKEN_*, only where [Ref.Lends] says so.
	Env []string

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
	digests  coalesce.Group[selection, string]
	refs     coalesce.Group[listing, gitremote.Refs]

	transport func() (http.RoundTripper, error)
	locations coalesce.Group[question, *location]
	trees     coalesce.Group[question, string]
}

// place is a directory in a cached tree. Its content never changes.
type place struct{ root, dir string }

const forever = math.MaxInt64

// NewFetcher returns a Fetcher. It touches nothing until it is used.
func NewFetcher(o Options) *Fetcher {
	return &Fetcher{
		options:   o,
		transport: sync.OnceValues(func() (http.RoundTripper, error) { return trust.Transport(o.Transport, o.CAFiles) }),
		gate:      grant.Gate{Cache: &dircache.Cache{Dir: o.CacheDir, MaxBytes: o.CacheBytes}},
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
	if err == nil {
		m.access, err = f.childAccess(ref)
	}
	if err != nil {
		release()
		return nil, fmt.Errorf("module %s: %w", redact(ref.Source), err)
	}
	runtime.AddCleanup(m, func(release func()) { release() }, release)
	return m, nil
}

func (f *Fetcher) fetch(ctx context.Context, ref Ref) (m *Module, release func(), err error) {
	if ref.Version != "" && ref.Tag+ref.Digest != "" {
		return nil, nil, errors.New("give only one of tag, digest and version")
	}
	if modsource.IsSnapshot(ref.Source, ref.Digest) {
		return f.fetchSnapshot(ctx, ref)
	}
	address, err := modsource.Parse(ref.Source)
	if err != nil {
		return nil, nil, err
	}
	secret, err := pullsecret.New(ref.PullSecret, address)
	if err != nil {
		return nil, nil, err
	}
	m, release, err = f.fetchAt(ctx, ref, address, secret)
	if err != nil && modsource.IsShorthand(ref.Source) {
		err = fmt.Errorf("it names no folder, so it was read as %s: %w", redact(address.String()), err)
	}
	return m, release, err
}

// fetchAt fetches a module that is no snapshot. The address and the secret are ref's, parsed.
func (f *Fetcher) fetchAt(ctx context.Context, ref Ref, address modsource.Address, secret pullsecret.Secret) (m *Module, release func(), err error) {
	ref.PullSecret = secret.For(address)
	switch address.Kind {
	case modsource.OCI:
		m, release, err = f.fetchArtifact(ctx, ref)
	case modsource.Git:
		ref.Source = address.String()
		m, release, err = f.fetchGit(ctx, ref)
	default:
		return f.retrieve(ctx, ref, address, secret)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w%s", err, secret.Withheld(address.Host))
	}
	return m, release, nil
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

// redact removes what may be a credential from a source.
func redact(source string) string {
	source, _, _ = strings.Cut(modsource.WithoutCredentials(source), "?")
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
