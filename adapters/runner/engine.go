package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// engine is what the commands ask of a store's engine. [workspace.Engine] documents the methods.
type engine interface {
	Apply(ctx context.Context, b *workspace.Bundle, o workspace.ApplyOptions) (workspace.Report, error)
	Plan(ctx context.Context, b *workspace.Bundle, o workspace.ApplyOptions) (workspace.Report, error)
	Do(ctx context.Context, w workspace.Work, c workspace.Caller) (workspace.Report, error)
	Deletions(ctx context.Context, refs []workspace.Ref) ([]workspace.Deletion, error)

	Approve(ctx context.Context, key manifest.Key, planID string, c workspace.Caller) (workspace.Report, error)
	Reject(ctx context.Context, key manifest.Key, planID string, c workspace.Caller) error
	Cancel(ctx context.Context, key manifest.Key, c workspace.Caller) error
	Unlock(ctx context.Context, key manifest.Key, lockID string, c workspace.Caller) error
	Suspend(ctx context.Context, key manifest.Key, reason string, c workspace.Caller) error
	Resume(ctx context.Context, key manifest.Key, c workspace.Caller) error

	Get(ctx context.Context, key manifest.Key) (*manifest.Workspace, error)
	List(ctx context.Context, kind, namespace string, s manifest.Selector) (*manifest.Set, error)
	Graph(ctx context.Context) (*dag.Graph[manifest.Key], error)
	Outputs(ctx context.Context, key manifest.Key) (*outputs.State, error)
	Show(ctx context.Context, key manifest.Key) (*workspace.Review, error)
	Runs(ctx context.Context, key manifest.Key, limit int) ([]workspace.Run, error)
	Log(ctx context.Context, key manifest.Key, runID string, w io.Writer, follow bool) error

	PullState(ctx context.Context, key manifest.Key, version int64) ([]byte, error)
	PullFiles(ctx context.Context, key manifest.Key, version int64) ([]byte, error)
	PushState(ctx context.Context, key manifest.Key, doc []byte, force bool, c workspace.Caller) error
	StateHistory(ctx context.Context, key manifest.Key) ([]state.StateInfo, error)
	RestoreState(ctx context.Context, key manifest.Key, version int64, c workspace.Caller) error
	Prune(ctx context.Context) (removed int, err error)

	io.Closer
}

// options turns the settings into those of an engine on an existing store.
func (a *app) options() nigari.Options {
	s := a.settings
	o := nigari.Options{
		TracerProvider: a.tracing,
		Store:          s.store, Key: s.key, Tofu: s.tofu, TofuKeyFile: s.tofuKey, CacheDir: s.cacheDir, NoShortcuts: s.noShortcuts,
		Env: a.process.Env, InheritEnv: true, Helpers: s.helpers.helpers(a.process.Env), Pools: s.pools, Provider: a.process.Provider,
		Parallelism: s.parallelism, GracePeriod: s.gracePeriod, PlainHTTP: s.plainHTTP, CAFiles: s.registryCA,
		Logger: slog.New(slog.NewTextHandler(logLines{a}, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: withoutTimeAndLevel})),
	}
	if s.tofuMirror != noTofuMirror {
		o.TofuMirror = s.tofuMirror
	}
	if s.policyCommand != "" {
		o.Policy = nigari.PolicyCommand(s.policyCommand, a.process.Env)
	}
	return o
}

// logLines shows the engine's log records as warnings.
type logLines struct{ app *app }

func (l logLines) Write(record []byte) (int, error) {
	l.app.note(terminal.Yellow, "warning: "+strings.TrimSpace(strings.TrimPrefix(string(record), "msg=")))
	return len(record), nil
}

func withoutTimeAndLevel(groups []string, attr slog.Attr) slog.Attr {
	if len(groups) == 0 && (attr.Key == slog.TimeKey || attr.Key == slog.LevelKey) {
		return slog.Attr{}
	}
	return attr
}

// open returns the engine of the server, or else of the store after adjust has had its say.
func (a *app) open(ctx context.Context, adjust func(*nigari.Options)) (engine, error) {
	if a.settings.server != "" {
		c, err := a.connect()
		return remote{c, a}, err
	}
	o := a.options()
	adjust(&o)
	e, err := a.openEngine(ctx, o)
	if err != nil {
		return nil, explainStore(o.Store, err)
	}
	return e, nil
}

func existing(*nigari.Options)   {}
func creating(o *nigari.Options) { o.Create = true }
func imaginary(o *nigari.Options) {
	o.Store, o.Key, o.Create = "mem://", "", true
}

// openToWrite is open for a command that stores something. It creates a store only if
// trial succeeds on an empty one, so that bad input leaves none behind.
func (a *app) openToWrite(ctx context.Context, trial func(engine) error) (engine, error) {
	e, err := a.open(ctx, existing)
	if !errors.Is(err, state.ErrNoStore) {
		return e, err
	}
	if e, err = a.open(ctx, imaginary); err != nil {
		return nil, err
	}
	if err := errors.Join(trial(e), e.Close()); err != nil {
		return nil, err
	}
	if e, err = a.open(ctx, creating); err == nil {
		a.note(terminal.Faint, "Created a store at "+location.Shown(a.settings.store))
	}
	return e, err
}

// noStore is [state.ErrNoStore] with what to do about it.
type noStore struct{ place string }

func (noStore) Unwrap() error { return state.ErrNoStore }
func (e noStore) Error() string {
	return "there is no store at " + e.place + "; name yours with --store or NIGARI_STORE, or create one with `nigari apply`"
}

func explainStore(place string, err error) error {
	switch {
	case errors.Is(err, state.ErrNoStore):
		return noStore{location.Shown(place)}
	case errors.Is(err, state.ErrWrongKey):
		return fmt.Errorf("%w\nThe store's key is given with --key or NIGARI_KEY", err)
	}
	return err
}

// onStore makes the body of a command that needs an existing store.
func (a *app) onStore(run func(ctx context.Context, e engine, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		e, err := a.open(cmd.Context(), existing)
		if err != nil {
			return err
		}
		defer e.Close()
		return run(cmd.Context(), e, args)
	}
}

// caller names the person at this machine, for the records, and tells them of a wait.
func (a *app) caller() workspace.Caller {
	name := cmp.Or(a.getenv("USER"), a.getenv("USERNAME"))
	if name == "" {
		name = "unknown"
		if current, err := user.Current(); err == nil {
			name = current.Username
		}
	}
	if host, err := os.Hostname(); err == nil {
		name += "@" + host
	}
	return workspace.Caller{Name: name, Observe: func(e workspace.Event) {
		if e.Phase == workspace.PhaseLocking && e.Message != "" {
			a.note(terminal.Faint, a.name(e.Key)+": "+e.Message)
		}
	}}
}
