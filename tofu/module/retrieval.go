package module

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"sync"

	"github.com/nigari-dev/nigari/internal/cliconfig"
	"github.com/nigari-dev/nigari/internal/dircache"
	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/gitremote"
	"github.com/nigari-dev/nigari/internal/grant"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/internal/pullsecret"
	"github.com/nigari-dev/nigari/oci"
)

// maxHops bounds the pages that may name another source, one after the other.
const maxHops = 10

// A retrieval is one fetch from a module registry, a web server or a bucket. The first
// two may hold no files themselves, and name an archive, a repository or an artifact.
type retrieval struct {
	*Fetcher
	ref    Ref
	root   modsource.Address
	secret pullsecret.Secret
	// cliConfig is read for each retrieval, so that a server need not restart after `tofu login`.
	cliConfig func() (*cliconfig.Config, error)
}

func (f *Fetcher) retrieve(ctx context.Context, ref Ref, root modsource.Address, secret pullsecret.Secret) (*Module, func(), error) {
	switch {
	case root.HoldsPassword():
		return nil, nil, modsource.ErrPassword
	case ref.Tag != "" && !gitremote.IsCommit(ref.Tag):
		return nil, nil, errors.New("only oci:// and git sources have a tag; a module registry takes a version")
	case ref.Version != "" && root.Kind != modsource.Registry:
		return nil, nil, errors.New("an archive has no version")
	case ref.Version != "" && root.Version != "":
		return nil, nil, errors.New("give only one of ?version and version")
	case root.Kind != modsource.Bucket && secret.IsFor(root.Host) && secret.Token() == "" && secret.Data[pullsecret.DockerConfig] == nil:
		return nil, nil, secret.Lacks("a module registry or an archive", "token, or username and password")
	}
	r := &retrieval{Fetcher: f, ref: ref, root: root, secret: secret}
	r.cliConfig = sync.OnceValues(func() (*cliconfig.Config, error) { return cliconfig.Load(f.options.Env, ".") })
	return r.fetch(ctx)
}

// A location is where a source leads in the end.
type location struct {
	modsource.Address
	version string // that the registry chose
	// service is the host of the registry's service, if that wants its token sent for the archive too.
	service string
}

// A receipt says where in the cache a pinned module's files are. It holds no signed URL.
type receipt struct {
	// Source pins a repository's commit or an artifact. Otherwise Tree is the key of an unpacked archive.
	Source, Tree string
	Dir, Version string
}

// A question is what must be equal for two retrievals to share an answer.
type question struct{ tenant, credentials, source, version string }

func (r *retrieval) question(source, version string) question {
	return question{r.ref.Tenant, r.credentials(), source, version}
}

func (r *retrieval) isPinned() bool { return r.ref.Tag+r.ref.Digest != "" }

func (r *retrieval) fetch(ctx context.Context) (*Module, func(), error) {
	var at *location
	if r.isPinned() {
		held, err := r.receipts(ctx, r.ref, func(ctx context.Context) (err error) {
			at, err = r.confirm(ctx)
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		note, _ := held.Note("receipt")
		held.Release()
		// A repository or a registry that was just named knows best what it has.
		var kept receipt
		if json.Unmarshal([]byte(note), &kept) == nil && (at == nil || kept.Tree != "") {
			if m, release, err := r.open(ctx, kept); !errors.Is(err, dircache.ErrMissing) {
				return m, release, err
			}
		}
	}
	if at == nil {
		var err error
		if at, err = r.locate(ctx); err != nil {
			return nil, nil, err
		}
	}
	return r.fetchFrom(ctx, at)
}

// confirm asks the source whether the tenant may still read it, and downloads nothing.
func (r *retrieval) confirm(ctx context.Context) (*location, error) {
	at, err := r.locate(ctx)
	switch {
	case err != nil:
	case r.root.Kind == modsource.Bucket:
		err = r.probeBucket(ctx, at)
	case r.root.Format != "":
		err = r.site(at).Get(ctx, at.URL, r.limits().ArchiveBytes(), func(download.Answer) error { return nil })
	}
	if err != nil {
		return nil, err
	}
	return at, nil
}

// receipts returns the cache's entry for a pinned module, once confirm has agreed or cannot be had.
func (r *retrieval) receipts(ctx context.Context, pinned Ref, confirm func(context.Context) error) (*dircache.Entry, error) {
	id := pinned.Tag + pinned.Digest
	entry, _, err := r.gate.Get(ctx, grant.Request{
		Tenant: r.ref.Tenant, Origin: fmt.Sprintf("source %q %q", r.ref.Tenant, pinned.Source), Credentials: r.credentials(), Pinned: id,
		Resolve: func(ctx context.Context) (string, error) { return id, confirm(ctx) },
		Judge:   judgeDownload,
		Fill:    func(string, *dircache.Entry, string) error { return nil },
	})
	return entry, err
}

func judgeDownload(err error) grant.Verdict {
	switch {
	case errors.Is(err, download.ErrUnauthorized), errors.Is(err, download.ErrForbidden):
		return grant.Denied
	case errors.Is(err, download.ErrNotFound):
		return grant.Gone
	case errors.Is(err, download.ErrUnreachable):
		return grant.Unreachable
	}
	return grant.Unclear
}

// locate follows the registry and the pages that lie between the source and its files.
func (r *retrieval) locate(ctx context.Context) (*location, error) {
	return r.locations.Do(ctx, r.question(r.root.String(), r.ref.Version), r.options.TagAge, func() (at *location, err error) {
		at = &location{Address: r.root}
		if r.root.Kind == modsource.Registry {
			at, err = r.askRegistry(ctx)
		}
		for hops := 0; err == nil && at.Kind == modsource.Web && at.Format == ""; hops++ {
			if hops == maxHops {
				return nil, fmt.Errorf("it leads through over %d pages that each name another source", maxHops)
			}
			at, err = r.askPage(ctx, at)
		}
		return at, err
	})
}

// follow reads the source that the answer from a URL names. dir is the module's directory within that.
func (r *retrieval) follow(from *url.URL, source, dir string) (modsource.Address, error) {
	if relative.MatchString(source) {
		root, query := splitQuery(source)
		root, within := modsource.SplitDir(root)
		u, err := download.Link(from, "source", root+query)
		if err != nil {
			return modsource.Address{}, err
		}
		source, dir = u.String(), path.Join(within, dir)
	}
	a, err := modsource.Parse(source)
	a.Dir = path.Join(a.Dir, dir)
	switch {
	case err != nil:
	case a.Host == "" || a.Kind == modsource.Registry:
		err = errors.New("it is no remote repository, artifact or archive")
	case a.Dir != "" && !filepath.IsLocal(a.Dir):
		err = fmt.Errorf("the directory %.80q lies outside its package", a.Dir)
	default:
		err = r.guard().Check(&url.URL{Scheme: "https", Host: a.Host})
	}
	if err != nil {
		return a, fmt.Errorf("%s names a source that cannot be used: %w", download.Shown(from), err)
	}
	return a, nil
}

// fetchFrom gets the files, and keeps a receipt by which their pin finds them again.
func (r *retrieval) fetchFrom(ctx context.Context, at *location) (m *Module, release func(), err error) {
	kept := receipt{Dir: at.Dir, Version: at.version}
	switch {
	case at.Kind == modsource.Git, at.Kind == modsource.OCI:
		kept.Source = heldTo(r.ref, at.Address)
	case r.ref.Tag != "":
		err = errors.New("it no longer leads to the repository whose commit is pinned")
	default:
		kept.Tree, err = r.fetchTree(ctx, at)
	}
	if err == nil {
		m, release, err = r.open(ctx, kept)
	}
	if err != nil {
		return nil, nil, err
	}
	if kept.Source != "" {
		kept.Source = heldTo(m.Pinned, at.Address)
	}
	if err := r.keep(ctx, m.Pinned, kept); err != nil {
		release()
		return nil, nil, err
	}
	return m, release, nil
}

// heldTo returns the source of a repository or an artifact at the revision that ref pins, if it
// pins one: the tag that it was named with may have moved.
func heldTo(ref Ref, a modsource.Address) string {
	if a.Kind == modsource.Git && ref.Tag != "" {
		a.Query = "ref=" + ref.Tag
	}
	if artifact, err := oci.ParseReference(a.String()); err == nil && ref.Digest != "" {
		artifact.Digest = ref.Digest
		return artifact.String()
	}
	return a.String()
}

func (r *retrieval) keep(ctx context.Context, pinned Ref, kept receipt) error {
	note, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	entry, err := r.receipts(ctx, pinned, func(context.Context) error { return nil })
	if err != nil {
		return err
	}
	defer entry.Release()
	return entry.SetNote("receipt", string(note))
}

// open returns the module that a receipt names. It is [dircache.ErrMissing] for an archive that was evicted.
func (r *retrieval) open(ctx context.Context, kept receipt) (m *Module, release func(), err error) {
	if kept.Source != "" {
		m, release, err = r.openElsewhere(ctx, kept.Source)
	} else {
		m, release, err = r.openTree(ctx, kept.Tree, kept.Dir)
	}
	if err != nil {
		return nil, nil, err
	}
	if r.ref.Digest != "" && m.Digest != r.ref.Digest {
		release()
		return nil, nil, fmt.Errorf("its files now have the digest %s, not %s; they were replaced where they are published", m.Digest, r.ref.Digest)
	}
	pinned := r.root
	if kept.Version != "" {
		pinned.Query = "version=" + kept.Version
	}
	m.Pinned.Source, m.Revision = pinned.String(), cmp.Or(kept.Version, m.Revision)
	return m, release, nil
}

// openElsewhere fetches from the repository or the OCI registry that the source led to.
func (r *retrieval) openElsewhere(ctx context.Context, source string) (m *Module, release func(), err error) {
	a, err := modsource.Parse(source)
	if err != nil {
		return nil, nil, err
	}
	ref := r.ref
	ref.Source, ref.Tag, ref.Digest, ref.Version = source, "", "", ""
	if m, release, err = r.fetchAt(ctx, ref, a, r.secret); err != nil {
		return nil, nil, fmt.Errorf("it leads to %s: %w", download.Printable(redact(source)), err)
	}
	m.Pinned.Tag = "" // An artifact's digest is enough, and a commit has no other place.
	if a.Kind == modsource.Git {
		m.Pinned.Tag = m.Revision
	}
	return m, release, nil
}
