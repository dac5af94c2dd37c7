package session

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/trace"

	"github.com/nigari-dev/nigari/adapters/internal/telemetry"
	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Process is all that a command sees of its process. Package runner documents the fields.
type Process struct {
	Env               []string
	Stdin             io.Reader
	Stdout, Stderr    io.Writer
	Signals           <-chan os.Signal
	Version, Provider string
}

// App is what the commands of one run of the program share.
type App struct {
	Process  Process
	Out, Err *terminal.Screen
	Prompt   *terminal.Prompt // nil if there is nobody to ask
	Settings settings
	Tracing  trace.TracerProvider             // nil if no spans are sent
	engines  []*workspace.Engine              // all that were opened
	Display  atomic.Pointer[progress.Display] // set while Workspaces run
}

// New returns an app whose settings are still to be declared and parsed.
func New(p Process) *App {
	a := &App{Process: p}
	a.Out, a.Err = terminal.NewScreen(p.Stdout, a.Getenv), terminal.NewScreen(p.Stderr, a.Getenv)
	a.Prompt = terminal.NewPrompt(p.Stdin, a.Err, a.Out)
	return a
}

// Execute runs a command, stops it gracefully on a signal, and returns its exit status.
func (a *App) Execute(ctx context.Context, root *cobra.Command) int {
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan struct{})
	defer close(ended)
	defer stop()
	go a.watchSignals(stop, ended)

	tracing, stopTracing, err := telemetry.Start(ctx, "nigari", a.Getenv)
	if err != nil {
		a.Warn(err.Error())
	}
	defer stopTracing()
	a.Tracing = tracing

	status := a.finish(ctx, root.ExecuteContext(ctx))
	if found := a.handOver(); found {
		return int(ExitFailed)
	}
	return status
}

// Getenv reads the command's environment.
func (a *App) Getenv(name string) string { return environ.Get(a.Process.Env, name) }

// watchSignals stops the command at the first signal. No later one hurries it: OpenTofu
// would lose what it has created.
func (a *App) watchSignals(stop func(), ended <-chan struct{}) {
	for first := true; ; first = false {
		select {
		case <-ended:
			return
		case <-a.Process.Signals:
		}
		if !first {
			a.Note(terminal.Yellow, "Still waiting: stopping now could lose track of resources.")
		} else if a.Display.Load() != nil {
			a.Note(terminal.Yellow, "Stopping: waiting for OpenTofu to finish what it has begun and save its state.")
		}
		stop()
	}
}

// Note writes a line to standard error, above the live display if there is one.
func (a *App) Note(style terminal.Style, text string) {
	line := a.Err.Paint(style, text)
	if display := a.Display.Load(); display != nil {
		display.Note(line)
	} else {
		a.Err.Print(line + "\n")
	}
}

// Warn writes a warning to standard error.
func (a *App) Warn(text string) { a.Note(terminal.Yellow, "warning: "+text) }

// Stdin returns standard input as a reader that gives up when ctx ends.
func (a *App) Stdin(ctx context.Context) io.Reader {
	if a.Process.Stdin == nil {
		return strings.NewReader("")
	}
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, a.Process.Stdin)
		w.CloseWithError(err)
	}()
	return r
}

// Version returns the release of this program, or "devel".
func (a *App) Version() string {
	if a.Process.Version != "" {
		return a.Process.Version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// CacheDir is empty if neither a setting nor the environment names one.
func (a *App) CacheDir() string { return cmp.Or(a.Settings.cacheDir, environ.CacheDir(a.Process.Env)) }
