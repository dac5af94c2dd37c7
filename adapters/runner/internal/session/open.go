package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Options turns the settings into those of an engine on an existing store.
func (a *App) Options() nigari.Options {
	s := a.Settings
	o := nigari.Options{
		TracerProvider: a.Tracing,
		Store:          s.Store, Key: s.Key, Tofu: s.Tofu, TofuKeyFile: s.tofuKey, CacheDir: s.cacheDir, NoShortcuts: s.noShortcuts,
		Env: a.Process.Env, InheritEnv: true, Helpers: s.helpers.helpers(a.Process.Env), Pools: s.pools, Provider: a.Process.Provider,
		Parallelism: s.parallelism, GracePeriod: s.gracePeriod, PlainHTTP: s.PlainHTTP, CAFiles: s.RegistryCA,
		Logger: slog.New(slog.NewTextHandler(logLines{a}, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: withoutTimeAndLevel})),
	}
	if s.TofuMirror != NoTofuMirror {
		o.TofuMirror = s.TofuMirror
	}
	if s.policyCommand != "" {
		o.Policy = nigari.PolicyCommand(s.policyCommand, a.Process.Env)
	}
	return o
}

// logLines shows the engine's log records as warnings.
type logLines struct{ app *App }

func (l logLines) Write(record []byte) (int, error) {
	l.app.Warn(strings.TrimSpace(strings.TrimPrefix(string(record), "msg=")))
	return len(record), nil
}

func withoutTimeAndLevel(groups []string, attr slog.Attr) slog.Attr {
	if len(groups) == 0 && (attr.Key == slog.TimeKey || attr.Key == slog.LevelKey) {
		return slog.Attr{}
	}
	return attr
}

// Open returns the engine of the server, or else of the store after adjust has had its say.
func (a *App) Open(ctx context.Context, adjust func(*nigari.Options)) (target.Target, error) {
	if a.Settings.Server != "" {
		c, err := a.Connect()
		return target.Server(c, a.Warn), err
	}
	o := a.Options()
	adjust(&o)
	e, err := a.OpenEngine(ctx, o)
	if err != nil {
		return nil, ExplainStore(o.Store, err)
	}
	return target.OnStore(e, a.Caller(), a.Warn), nil
}

// Existing has [App.Open] open the store that the settings name.
func Existing(*nigari.Options) {}

func creating(o *nigari.Options) { o.Create = true }

// Imaginary has [App.Open] open an empty store in memory.
func Imaginary(o *nigari.Options) {
	o.Store, o.Key, o.Create = "mem://", "", true
}

// OpenToWrite is open for a command that stores something. It creates a store only if
// trial succeeds on an empty one, so that bad input leaves none behind.
func (a *App) OpenToWrite(ctx context.Context, trial func(target.Target) error) (target.Target, error) {
	e, err := a.Open(ctx, Existing)
	if !errors.Is(err, state.ErrNoStore) {
		return e, err
	}
	if e, err = a.Open(ctx, Imaginary); err != nil {
		return nil, err
	}
	if err := errors.Join(trial(e), e.Close()); err != nil {
		return nil, err
	}
	if e, err = a.Open(ctx, creating); err == nil {
		a.Note(terminal.Faint, "Created a store at "+location.Shown(a.Settings.Store))
	}
	return e, err
}

// noStore is [state.ErrNoStore] with what to do about it.
type noStore struct{ place string }

func (noStore) Unwrap() error { return state.ErrNoStore }

func (e noStore) Error() string {
	return "there is no store at " + e.place + "; name yours with --store or NIGARI_STORE, or create one with `nigari apply`"
}

// ExplainStore adds the remedy to an error from opening a store.
func ExplainStore(place string, err error) error {
	switch {
	case errors.Is(err, state.ErrNoStore):
		return noStore{location.Shown(place)}
	case errors.Is(err, state.ErrWrongKey):
		return fmt.Errorf("%w\nThe store's key is given with --key or NIGARI_KEY", err)
	}
	return err
}

// OnTarget makes the body of a command that needs an existing store.
func (a *App) OnTarget(run func(ctx context.Context, e target.Target, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		e, err := a.Open(cmd.Context(), Existing)
		if err != nil {
			return err
		}
		defer e.Close()
		return run(cmd.Context(), e, args)
	}
}

// Caller names the person at this machine, for the records, and tells them of a wait.
func (a *App) Caller() workspace.Caller {
	name := cmp.Or(a.Getenv("USER"), a.Getenv("USERNAME"))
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
			a.Note(terminal.Faint, a.Name(e.Key)+": "+e.Message)
		}
	}}
}

// clientLog shows what a server's client waits for as a note, and the rest of its log as warnings.
type clientLog struct {
	slog.Handler
	app *App
}

func (clientLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (l clientLog) Handle(ctx context.Context, record slog.Record) error {
	if record.Level > slog.LevelInfo {
		return l.Handler.Handle(ctx, record)
	}
	l.app.Note(terminal.Faint, record.Message)
	return nil
}

// Connect returns a client of --server.
func (a *App) Connect() (*client.Client, error) {
	s := a.Settings
	if s.policyCommand != "" {
		a.Warn("--policy-command has no effect through a server, which has its own")
	}
	if len(s.helpers)+len(s.pools) > 0 {
		a.Warn("--helper and --pool have no effect through a server, which has its own")
	}
	saved := client.SavedLogin(a.Process.Env, s.Server)
	if untied := a.checkTie(); untied != nil {
		// Signing in ties the session to the server, but no other credential.
		if _, err := saved.Token(context.Background()); err != nil {
			return nil, untied
		}
		return a.ConnectWith(saved)
	}
	o := a.clientOptions(auth.PreferJob(auth.StaticToken(a.Getenv("NIGARI_TOKEN")), saved))
	o.IDToken = oidc.JobSource(a.Getenv, cmp.Or(a.Getenv("NIGARI_OIDC_AUDIENCE"), s.Server), nil)
	if cache := a.CacheDir(); cache != "" {
		o.SessionDir = filepath.Join(cache, "sessions")
	}
	return client.New(s.Server, o)
}

// ConnectWith returns a client of --server that sends no other credential than token.
func (a *App) ConnectWith(token auth.TokenSource) (*client.Client, error) {
	return client.New(a.Settings.Server, a.clientOptions(token))
}

func (a *App) clientOptions(token auth.TokenSource) client.Options {
	return client.Options{
		Token: token, CAFile: a.Settings.caFile, UserAgent: "nigari/" + a.Version(), Logger: slog.New(clientLog{a.Options().Logger.Handler(), a}),
	}
}
