package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
)

// A Request asks for a provider.
type Request struct {
	// Source is its address, as for [ParseAddress].
	Source string
	// Version is a constraint such as "~> 3.6". The newest version that meets it is
	// chosen, and a pre-release only if it is named exactly. Empty allows any release.
	Version string
	// LockFile is the text of a .terraform.lock.hcl, or nil. If it names the provider, that
	// version is chosen: it must meet Version, and its package must have one of the hashes.
	LockFile []byte
}

// A Provider is ready to be started.
type Provider struct {
	Address Address
	// Version is empty for a provider from dev_overrides, which is not verified.
	Version string
	// Path is the executable's absolute path. The rest of its package lies beside it;
	// treat all of it as read-only.
	Path string
	// Hashes are what a lock file would record: the package's "h1:" first, then the
	// "zh:" of its archive, or of every platform's if a registry vouches for them.
	Hashes []string
}

// A source is one method of installation.
type source interface {
	fmt.Stringer
	// versions lists what it has of a provider, and may include text that is no version.
	versions(ctx context.Context, a Address) ([]string, error)
	// offer describes the package for this platform.
	offer(ctx context.Context, a Address, version string) (*offer, error)
}

// Provider resolves a request to a verified binary. It downloads a package
// once, however many goroutines and processes ask.
//
// A cached package that a lock file vouches for costs no request. While a source is
// [ErrUnreachable], the newest version that it has served and that meets the request stands in.
func (i *Installer) Provider(ctx context.Context, r Request) (*Provider, error) {
	a, err := ParseAddress(r.Source)
	if err != nil {
		return nil, err
	}
	p, err := i.provider(ctx, a, r)
	if err != nil {
		return nil, fmt.Errorf("provider %s: %w", a, err)
	}
	return p, nil
}

func (i *Installer) provider(ctx context.Context, a Address, r Request) (*Provider, error) {
	c, err := i.config()
	if err != nil {
		return nil, err
	}
	if dir, ok := c.overrides[a]; ok {
		i.o.Logger.Warn("a development override is in effect", "provider", a.String(), "dir", dir)
		path, err := executable(dir, a)
		return &Provider{Address: a, Path: path}, err
	}
	w, err := newWish(a, r)
	if err != nil {
		return nil, err
	}
	sources := i.sources(c, a)
	if len(sources) == 0 {
		return nil, fmt.Errorf("%w: no method of provider_installation in %s includes it", ErrNotFound, c.methodsFile)
	}
	w.shelf = fmt.Sprint(a, platform, sources)
	if len(w.locked) > 0 {
		if p := i.recall(ctx, w); p != nil {
			return p, nil
		}
	}
	p, err := i.fetch(ctx, w, sources)
	if errors.Is(err, ErrUnreachable) {
		if p := i.recall(ctx, w); p != nil {
			i.o.Logger.Warn("using a cached provider", "provider", a.String(), "version", p.Version, "error", err)
			return p, nil
		}
	}
	return p, err
}

// wish is a request, parsed.
type wish struct {
	address    Address
	constraint string
	allowed    versions.Set
	locked     []string // the hashes of which the package must have one, if there are any
	shelf      string   // under which the cache remembers what these sources served
}

func newWish(a Address, r Request) (*wish, error) {
	allowed, err := parseConstraint(r.Version)
	if err != nil {
		return nil, err
	}
	w := &wish{address: a, constraint: strings.TrimSpace(r.Version), allowed: allowed}
	lock, err := findLock(r.LockFile, a)
	if err != nil || lock == nil {
		return w, err
	}
	if w.constraint != "" && !allowed.Has(lock.version) {
		return nil, fmt.Errorf("the lock file has version %s, which does not meet %q; run `tofu init -upgrade`, or change the constraint", lock.version, w.constraint)
	}
	w.constraint, w.allowed, w.locked = lock.version.String(), versions.Only(lock.version), lock.hashes
	return w, nil
}

// fetch chooses among the versions of all sources, and takes the package from the first that has it.
func (i *Installer) fetch(ctx context.Context, w *wish, sources []source) (*Provider, error) {
	var all, names []string
	lists := make([]versions.List, len(sources))
	for n, s := range sources {
		texts, err := s.versions(ctx, w.address)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, fmt.Errorf("%s: %w", s, err)
		}
		all, names, lists[n] = append(all, texts...), append(names, s.String()), parseVersions(texts)
	}
	list := parseVersions(all)
	if len(list) == 0 {
		return nil, fmt.Errorf("%w in %s%s", ErrNotFound, strings.Join(names, ", or in "), suggest(w.address, sources))
	}
	newest := slices.IndexFunc(list, w.allowed.Has)
	if newest < 0 {
		return nil, noVersion(w.constraint, list)
	}
	version := list[newest].String()
	var absent error
	for n, s := range sources {
		if !slices.Contains(lists[n], list[newest]) {
			continue
		}
		o, err := s.offer(ctx, w.address, version)
		if errors.Is(err, ErrNotFound) {
			absent = fmt.Errorf("version %s for %s, from %s: %w", version, platform, s, err)
			continue
		}
		var p *Provider
		if err == nil {
			p, err = i.accept(ctx, w, version, s, o)
		}
		if err != nil {
			return nil, fmt.Errorf("version %s from %s: %w", version, s, err)
		}
		return p, nil
	}
	return nil, absent
}

// sources returns those that may serve a provider, in order.
func (i *Installer) sources(c *config, a Address) []source {
	var sources []source
	if c.methodsFile == "" {
		// As for OpenTofu, a provider in an implied mirror is never sought in its registry.
		for _, dir := range c.impliedMirrors {
			if found, _ := (filesystemMirror{dir}).packages(a); len(found) > 0 {
				sources = append(sources, filesystemMirror{dir})
			}
		}
		if sources == nil {
			sources = append(sources, &registry{installer: i, config: c, host: a.Host})
		}
	}
	for _, m := range c.methods {
		if !m.exclude.match(a) && (len(m.include) == 0 || m.include.match(a)) {
			sources = append(sources, m.open(i, c, a))
		}
	}
	return sources
}
