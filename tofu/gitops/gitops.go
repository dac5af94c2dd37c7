// Package gitops keeps the manifests of each stored Repository applied, and plans its pull requests.
//
// A webhook, an interval and `nigari sync` all do one thing: they make the [Follower] look. It then asks
// git and the forge how things stand, compares that with its memory in the store, and does what is left
// to do. So a delivery that is repeated, late or lost changes nothing, and neither does a restart.
//
// Of several Followers on a store, one is at work. It submits applies, which a scheduler must run.
package gitops

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/internal/bookmark"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Options configure a [Follower].
type Options struct {
	// Forges holds the drivers by the names that spec.forge has for them.
	Forges map[string]forge.Driver
	// PublicURL is where people reach the console, for links.
	PublicURL string
	// Dir is an existing folder for the repositories' mirrors, which no run should see. The default is the temporary one.
	Dir string
	// Env is the environment, of which git gets PATH, proxies and certificates.
	Env []string
	// CAFiles and PlainHTTP are as for modules.
	CAFiles, PlainHTTP []string
	// Client calls the forges. The default has a timeout of 30 seconds.
	Client *http.Client
	// Admit, if set, can refuse a namespace, as a server's does.
	Admit func(namespace string) error
	// Person, if set, may give another name for "forge:HOST/LOGIN", by which that person is known elsewhere.
	Person func(name string) string
	// Logger hears of problems, which are also in the Repository's status. The default discards it.
	Logger *slog.Logger
}

// Follower follows a store's Repositories.
type Follower struct {
	options Options
	engine  *workspace.Engine
	// claiming is held while a Repository takes objects for its own.
	claiming sync.Mutex
}

// New starts nothing.
func New(e *workspace.Engine, o Options) *Follower {
	o.Logger, o.Client = cmp.Or(o.Logger, slog.New(slog.DiscardHandler)), cmp.Or(o.Client, &http.Client{Timeout: 30 * time.Second})
	o.PublicURL = strings.TrimSuffix(o.PublicURL, "/")
	if o.Admit == nil {
		o.Admit = func(string) error { return nil }
	}
	if o.Person == nil {
		o.Person = func(name string) string { return name }
	}
	return &Follower{options: o, engine: e}
}

// standBy is how often a Follower looks whether the work has been left to it.
const standBy = 5 * time.Second

// Run follows until ctx ends. While there is no Repository it writes nothing.
func (f *Follower) Run(ctx context.Context) {
	for going := true; going; going = sleep.For(ctx, min(standBy, f.engine.Capacity().Lease/2)) == nil {
		cursor, err := f.engine.Cursor(ctx)
		if err == nil {
			cursor, err = bookmark.AwaitKind(ctx, f.engine, manifest.KindRepository, cursor)
		}
		if err == nil {
			err = f.lead(ctx, cursor)
		}
		if !errors.Is(err, state.ErrConflict) && ctx.Err() == nil {
			f.options.Logger.Error("repositories are not followed", "error", err)
		}
	}
}

// lead works for as long as no other process does, which is [state.ErrConflict].
func (f *Follower) lead(ctx context.Context, cursor string) error {
	lease, err := bookmark.Take(ctx, f.engine, "gitops/leader", "")
	if err != nil {
		return err
	}
	defer lease.Release(ctx)
	group, leading := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		for err == nil {
			err = cmp.Or(sleep.For(leading, lease.Lease/3), lease.Save(leading))
		}
		return err
	})
	group.Go(func() error { return f.dispatch(leading, group, cursor) })
	return group.Wait()
}

// dispatch gives each Repository a goroutine, and tells that what has happened.
func (f *Follower) dispatch(ctx context.Context, group *errgroup.Group, cursor string) error {
	followed := map[manifest.Key]*repository{}
	wake := func(key manifest.Key) {
		if followed[key] == nil {
			r := f.repository(key)
			followed[key] = r
			group.Go(func() error { return r.run(ctx) })
		}
		followed[key].wake()
	}
	keys, err := f.engine.Keys(ctx, manifest.KindRepository, "")
	if err != nil {
		return err
	}
	for _, key := range keys {
		wake(key)
	}
	for t, err := range f.engine.Watch(ctx, cursor) {
		switch {
		case err != nil:
			return err
		case t.Object.Kind == manifest.KindRepository:
			wake(t.Object.Key)
		case t.Type == workspace.ObjectStored || t.Type == workspace.ObjectDeleted:
			for _, r := range followed {
				r.touched.Store(t.Object, true)
			}
		}
	}
	return nil
}

// Webhook takes a forge's delivery, in any process. It reads nothing from the body. One that is not signed
// with the Repository's webhookSecret is [workspace.ErrNotFound], as is one for a Repository that does not exist.
func (f *Follower) Webhook(ctx context.Context, key manifest.Key, header http.Header, body []byte) error {
	refusal := &workspace.Error{Kind: workspace.ErrNotFound, Message: "there is no such repository, or the delivery is not signed with its webhookSecret"}
	_, access, err := f.read(ctx, key)
	if errors.Is(err, workspace.ErrNotFound) || errors.Is(err, workspace.ErrRefused) {
		return refusal
	} else if err != nil {
		return err
	}
	secret := access.Secret["webhookSecret"]
	for _, driver := range f.options.Forges { // a Repository that names no forge may still have a webhook
		if secret != "" && driver.Verify(header, body, []byte(secret)) {
			_, err := f.engine.RequestSync(ctx, key, workspace.Caller{Name: "webhook"})
			return err
		}
	}
	return refusal
}

// read may return the Repository beside an error.
func (f *Follower) read(ctx context.Context, key manifest.Key) (*manifest.Repository, *workspace.RepositoryAccess, error) {
	set, err := f.engine.Object(ctx, workspace.Ref{Kind: manifest.KindRepository, Key: key})
	if err != nil {
		return nil, nil, err
	}
	access, err := f.engine.RepositoryAccess(ctx, set.Repositories[0])
	return set.Repositories[0], access, err
}

// PullRequestPlan returns the last plan of a pull request, until a week after that was closed.
func (f *Follower) PullRequestPlan(ctx context.Context, key manifest.Key, number int) (*api.PullRequestPlan, error) {
	plan := new(api.PullRequestPlan)
	if found, err := load(ctx, f.engine.Store(), planRecord(key, number), plan); err != nil || found {
		return plan, err
	}
	return nil, &workspace.Error{Kind: workspace.ErrNotFound, Message: "there is no plan of that pull request"}
}
