package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/gitremote"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// repository follows one Repository. Only its own goroutine uses it, but for wake and touched. What
// takes long is done in the background, and comes back as a function in results.
type repository struct {
	*Follower
	key     manifest.Key
	awake   chan struct{}
	results chan func() error
	// touched holds the [workspace.Ref] of each object that anyone has stored or deleted since the last look.
	touched    sync.Map
	background sync.WaitGroup

	view
	status manifest.RepositoryStatus
	memory *memory // nil until it is read
	saved  string  // its digest in the store
	// forgeConfig digests what forge was opened with. It is kept, since it knows its rate limit.
	forgeConfig string
	loaded      *checkout // of the branch's head
	compared    bool      // all that it owns, with the store
	// unexplained is since when a new head has waited to be named a merge.
	unexplained time.Time
	// pause is the last one after a look that ended in [errSoon].
	pause time.Duration
	// soon asks for another look in a few seconds.
	soon     bool
	planning map[int]*job
	awaited  map[string]bool // operations
}

// view is how to reach a Repository, as of one look. Work in the background gets a copy.
type view struct {
	spec       manifest.RepositorySpec
	namespaces []string
	mirror     gitremote.Mirror
	forge      forge.Forge // nil if it has none
}

func (f *Follower) repository(key manifest.Key) *repository {
	return &repository{Follower: f, key: key, awake: make(chan struct{}, 1), results: make(chan func() error), planning: map[int]*job{}, awaited: map[string]bool{}}
}

func (r *repository) wake() {
	select {
	case r.awake <- struct{}{}:
	default:
	}
}

// errSoon ends a look that is to be made again in a moment, and is no problem.
var errSoon = errors.New("not yet")

func (r *repository) run(ctx context.Context) (err error) {
	// The name is the same after a crash, so that what that has left goes now. Nobody without the store can guess it.
	r.mirror.Dir = filepath.Join(cmp.Or(r.options.Dir, os.TempDir()), fmt.Sprintf("nigari-mirror-%.16x", r.engine.Store().MAC([]byte("mirror "+r.key.String()))))
	if err := cmp.Or(os.RemoveAll(r.mirror.Dir), os.Mkdir(r.mirror.Dir, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(r.mirror.Dir)
	defer r.background.Wait()
	next := time.NewTimer(0)
	defer next.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case result := <-r.results:
			if r.memory == nil {
				continue
			}
			if err := cmp.Or(result(), r.conclude(ctx)); err != nil {
				r.options.Logger.Warn("a repository is held up", "repository", r.key, "error", err)
				next.Reset(standBy)
			}
			continue
		case <-r.awake:
		case <-next.C:
		}
		next.Reset(r.look(ctx))
	}
}

// inBackground runs work, and then in the repository's own goroutine the function that it returns.
func (r *repository) inBackground(ctx context.Context, work func() func() error) {
	r.background.Go(func() {
		select {
		case r.results <- work():
		case <-ctx.Done():
		}
	})
}

// look does all that is due, and returns the time until the next look.
func (r *repository) look(ctx context.Context) time.Duration {
	stored, access, err := r.read(ctx, r.key)
	if stored == nil && errors.Is(err, workspace.ErrNotFound) {
		if err = r.forget(ctx); err == nil {
			return 24 * time.Hour
		}
	}
	if stored == nil {
		r.options.Logger.Warn("a repository cannot be read", "repository", r.key, "error", err)
		return standBy
	}
	r.status = stored.Status
	if err == nil {
		err = r.connect(ctx, stored.Spec, access)
	}
	if err == nil {
		err = r.sync(ctx)
	}
	wait := time.Duration(cmp.Or(stored.Spec.Interval, manifest.Duration(time.Minute)))
	if r.soon {
		wait, r.soon = min(wait, mergeDelay), false
	}
	if errors.Is(err, errSoon) { // a run can keep it waiting for an hour, and each look asks the forge
		r.pause = min(max(r.pause*5/4, 500*time.Millisecond), 15*time.Second)
		wait = r.pause
	} else {
		r.pause, r.status.Served, r.status.Problem = 0, stored.Status.Requests, ""
		if err != nil {
			r.status.Problem = words.Clip(err.Error(), maxProblem)
		}
	}
	unsaid := r.conclude(ctx)
	if unsaid != nil {
		wait, r.status.Problem = min(wait, time.Minute), cmp.Or(r.status.Problem, words.Clip(unsaid.Error(), maxProblem))
		_ = r.engine.SetRepositoryStatus(ctx, r.key, r.status) // the log has it too
	}
	if limit, ok := errors.AsType[*forge.RateLimitError](errors.Join(err, unsaid)); ok {
		wait = max(time.Until(limit.Until), time.Second)
	}
	if r.status.Problem != stored.Status.Problem && r.status.Problem != "" && ctx.Err() == nil {
		r.options.Logger.Warn("a repository has a problem", "repository", r.key, "problem", r.status.Problem)
	}
	return wait
}

const maxProblem = 8000

// connect readies the forge, the mirror and the memory.
func (r *repository) connect(ctx context.Context, spec manifest.RepositorySpec, access *workspace.RepositoryAccess) (err error) {
	spec.Branch = cmp.Or(spec.Branch, "main")
	r.spec, r.namespaces = spec, access.Namespaces
	if config := digestOf(spec.URL, spec.Forge, access.Secret); spec.Forge == "" {
		r.forge, r.forgeConfig = nil, ""
	} else if config != r.forgeConfig {
		driver, known := r.options.Forges[spec.Forge]
		if !known {
			return fmt.Errorf("this server has no driver for %s", spec.Forge)
		}
		// The address is judged before a token is sent to it.
		if _, err := gitremote.Open(spec.URL, gitremote.Options{PlainHTTP: r.options.PlainHTTP}); err != nil {
			return err
		}
		opened, err := driver.Open(forge.Config{URL: spec.URL, Secret: access.Secret, Client: r.options.Client})
		if err != nil {
			return err
		}
		r.forge, r.forgeConfig = opened, config
	}
	credentials, err := r.gitCredentials(ctx, access.Secret)
	if err != nil {
		return err
	}
	o := r.options
	if r.mirror.Remote, err = gitremote.Open(spec.URL, gitremote.Options{Env: o.Env, PlainHTTP: o.PlainHTTP, CAFiles: o.CAFiles, Secret: credentials}); err != nil {
		return err
	}
	if r.memory == nil {
		m := new(memory)
		if _, err := load(ctx, r.engine.Store(), memoryRecord(r.key), m); err != nil {
			return err
		}
		r.memory, r.saved = m, digestOf(m)
	}
	remote := spec.URL + " " + spec.Branch
	if err := r.dropPulls(ctx, func(*pull) bool { return r.forge == nil || r.memory.Remote != remote }); err != nil {
		return err
	}
	if r.memory.Remote != remote {
		r.memory = &memory{Remote: remote, Owned: r.memory.Owned, Since: time.Now().UTC()}
	}
	return nil
}

func (r *repository) gitCredentials(ctx context.Context, secret map[string]string) (_ map[string][]byte, err error) {
	username, password := cmp.Or(secret["username"], "git"), cmp.Or(secret["password"], secret["token"])
	if r.forge != nil {
		username, password, err = r.forge.GitCredentials(ctx)
	}
	switch {
	case strings.HasPrefix(r.spec.URL, "ssh:"):
		return map[string][]byte{"identity": []byte(secret["identity"] + "\n"), "known_hosts": []byte(secret["known_hosts"] + "\n")}, err
	case password == "":
		return nil, err
	}
	return map[string][]byte{"username": []byte(username), "password": []byte(password)}, err
}

// sync asks git before the forge, so that the forge knows at least as much.
func (r *repository) sync(ctx context.Context) error {
	head, err := r.mirror.Fetch(ctx, "refs/heads/"+r.spec.Branch)
	if err == nil && r.forge != nil {
		err = r.readPulls(ctx)
	}
	if err != nil {
		return err
	}
	// A pull request is served even while the branch has a fault: it may be the remedy.
	problem := r.follow(ctx, head)
	if r.forge != nil && !errors.Is(problem, errSoon) {
		problem = cmp.Or(r.servePulls(ctx, head), problem)
	}
	return problem
}

// conclude remembers what was done, and then tells the forge and the status.
func (r *repository) conclude(ctx context.Context) (err error) {
	if r.memory != nil {
		r.awaitApplies(ctx)
		if err = r.remember(ctx); err == nil && r.forge != nil {
			err = errors.Join(r.publish(ctx), r.remember(ctx))
		}
		r.status.PullRequests = nil
		for _, p := range r.pulls() {
			if state, summary := r.standing(p); p.Open {
				r.status.PullRequests = append(r.status.PullRequests, manifest.PullRequestStatus{Number: p.Number, URL: p.URL, Author: p.Author, State: string(state), Summary: summary})
			}
		}
	}
	return errors.Join(err, r.engine.SetRepositoryStatus(ctx, r.key, r.status))
}

func (r *repository) remember(ctx context.Context) error {
	digest := digestOf(r.memory)
	if digest == r.saved {
		return nil
	}
	err := save(ctx, r.engine.Store(), memoryRecord(r.key), r.memory)
	if err == nil {
		r.saved = digest
	}
	return err
}

// forget drops all that is known of a Repository that was deleted. Its objects stay.
func (r *repository) forget(ctx context.Context) error {
	if r.memory != nil {
		if err := r.dropPulls(ctx, func(*pull) bool { return true }); err != nil {
			return err
		}
	}
	r.memory, r.loaded, r.compared = nil, nil, false
	return save(ctx, r.engine.Store(), memoryRecord(r.key), nil)
}

// pulls returns those in memory, by their numbers.
func (r *repository) pulls() []*pull {
	return slices.SortedFunc(maps.Values(r.memory.Pulls), func(a, b *pull) int { return a.Number - b.Number })
}

// people returns the names under which some of the forge's users are recorded.
func (r *repository) people(logins []string) (names []string) {
	u, _ := url.Parse(r.spec.URL) // it was checked when it was stored
	for _, login := range logins {
		names = append(names, r.options.Person("forge:"+u.Host+"/"+login))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// caller is the Repository itself, which keeps to its namespaces.
func (r *repository) caller() workspace.Caller {
	name, namespaces := "repository:"+r.key.String(), r.namespaces
	return workspace.Caller{Name: name, Authors: []string{name}, Reaches: func(namespace string) bool { return slices.Contains(namespaces, namespace) }}
}
