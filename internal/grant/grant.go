// Package grant keeps a shared cache from serving one tenant what only another could download.
//
// The origin is asked each time. Only while it cannot be reached does its last
// answer to the same tenant, with the same credentials, stand in for it.
package grant

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/internal/dircache"
)

// patience is how long the origin is waited for when the cache could answer instead.
const patience = 5 * time.Second

// A Verdict is what an origin's error says about access.
type Verdict int

// The verdicts.
const (
	Unclear     Verdict = iota // nothing is served, and nothing is forgotten
	Unreachable                // the last answer stands
	Gone                       // this content may no longer be had
	Denied                     // nothing may be had from this origin
)

// A Request asks for content from one origin, such as a repository.
type Request struct {
	Tenant, Origin, Credentials string
	// Pinned is the content's ID, if that is known without asking.
	Pinned string
	// Resolve asks the origin, with the credentials, for the content's ID.
	Resolve func(context.Context) (id string, err error)
	// Judge reads an error of Resolve.
	Judge func(error) Verdict
	// Fill downloads the content, as for [dircache.Cache.Get].
	Fill func(id string, e *dircache.Entry, scratch string) error
}

// A Gate stands before a cache.
type Gate struct {
	Cache *dircache.Cache
	names coalesce.Group[[sha256.Size]byte, string]
}

// Get returns the content and its ID.
func (g *Gate) Get(ctx context.Context, r Request) (*dircache.Entry, string, error) {
	who, err := g.name(ctx, r)
	if err != nil {
		return nil, "", err
	}
	asking := ctx
	fallback := g.granted(ctx, who, r)
	if fallback != nil {
		var cancel func()
		asking, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	id, err := r.Resolve(asking)
	verdict := Unclear
	if err != nil && ctx.Err() == nil {
		verdict = r.Judge(err)
		if verdict == Unclear && asking.Err() != nil {
			verdict = Unreachable
		}
	}
	if fallback != nil {
		if verdict == Unreachable {
			return fallback, r.Pinned, nil
		}
		defer fallback.Release()
	}
	if err != nil {
		switch {
		case verdict == Denied:
			err = errors.Join(err, g.revoke(ctx, who))
		case verdict == Gone && fallback != nil:
			err = errors.Join(err, fallback.DeleteNote(who))
		}
		return nil, "", err
	}
	entry, err := g.Cache.Get(ctx, key(r.Origin, id), func(e *dircache.Entry, scratch string) error { return r.Fill(id, e, scratch) })
	if err != nil {
		return nil, "", err
	}
	if err := g.record(ctx, who, entry); err != nil {
		entry.Release()
		return nil, "", err
	}
	return entry, id, nil
}

// A grant has two halves: a note on the content, and a pass for the origin,
// which is an empty entry with a note. Voiding the pass voids all of who's grants.
func (g *Gate) record(ctx context.Context, who string, content *dircache.Entry) error {
	pass, err := g.Cache.Get(ctx, key("pass", who), func(*dircache.Entry, string) error { return nil })
	if err != nil {
		return err
	}
	defer pass.Release()
	return errors.Join(pass.SetNote(who, ""), content.SetNote(who, ""))
}

func (g *Gate) revoke(ctx context.Context, who string) error {
	pass := g.noted(context.WithoutCancel(ctx), key("pass", who), who)
	if pass == nil {
		return nil
	}
	defer pass.Release()
	return pass.DeleteNote(who)
}

// granted returns the pinned content, if it is cached and who has a grant for it.
func (g *Gate) granted(ctx context.Context, who string, r Request) *dircache.Entry {
	if r.Pinned == "" {
		return nil
	}
	pass := g.noted(ctx, key("pass", who), who)
	if pass == nil {
		return nil
	}
	pass.Release()
	return g.noted(ctx, key(r.Origin, r.Pinned), who)
}

func (g *Gate) noted(ctx context.Context, key, who string) *dircache.Entry {
	entry, err := g.Cache.Get(ctx, key, nil)
	if err != nil {
		return nil
	}
	if _, ok := entry.Note(who); !ok {
		entry.Release()
		return nil
	}
	return entry
}

// name stands for a tenant with its credentials. It reaches the disk, so it is slow to guess from.
func (g *Gate) name(ctx context.Context, r Request) (string, error) {
	quick := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", r.Tenant, r.Origin, r.Credentials))
	if r.Credentials == "" {
		return hex.EncodeToString(quick[:]), nil
	}
	return g.names.Do(ctx, quick, 24*time.Hour, func() (string, error) {
		slow, err := pbkdf2.Key(sha256.New, string(quick[:]), []byte("nigari module grant"), 10_000, sha256.Size)
		return hex.EncodeToString(slow), err
	})
}

// key holds the origin, since to have a manifest in one repository proves no right to its blobs in another.
func key(origin, id string) string { return fmt.Sprintf("%q %q", origin, id) }
