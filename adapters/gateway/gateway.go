// Package gateway is the nigari-gateway program, which serves OpenTofu providers as REST APIs.
//
// docs/gateway.md describes its commands, its files and its routes.
package gateway

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/internal/environ"
)

// Main runs the program with the process's arguments, environment and signals,
// and returns its exit status. Version may be empty.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, info.Main.Version)
	}
	return Run(ctx, Process{Args: os.Args[1:], Env: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr, Version: version})
}

// Process is all that a command sees of its surroundings.
type Process struct {
	// Args are the arguments, less the program's name.
	Args []string
	// Env is the environment, as [os.Environ] gives it.
	Env []string
	// Stdout gets results, and Stderr errors and the log. Both are required.
	Stdout, Stderr io.Writer
	// Version is the release.
	Version string
}

// Run carries out one command, and returns its exit status. When ctx ends, a server stops gracefully.
func Run(ctx context.Context, p Process) int {
	root := p.rootCommand()
	root.SetArgs(append([]string{}, p.Args...)) // cobra takes nil for os.Args
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(p.Stderr, "nigari-gateway:", err)
		return 1
	}
	return 0
}

func (p Process) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "nigari-gateway", Short: "Serve OpenTofu providers as REST APIs", Version: p.Version, SilenceErrors: true, SilenceUsage: true,
		Long:              "Serve OpenTofu providers as REST APIs.\n\nEach flag of serve, and --store and --key, can be set as a variable: --tls-cert is NIGARI_TLS_CERT.",
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return p.flagsFromEnv(cmd) },
	}
	root.AddCommand(p.serveCommand(), p.openAPICommand(), p.tokenCommand(), p.auditCommand())
	return root
}

func (p Process) flagsFromEnv(cmd *cobra.Command) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		name := "NIGARI_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		shared := flag.Name == "store" || flag.Name == "key" || flag.Name == "cache-dir"
		if value := p.getenv(name); value != "" && !flag.Changed && (shared || cmd.Name() == "serve") && flag.Value.Set(value) != nil {
			err = fmt.Errorf("%s must be of type %s", name, flag.Value.Type())
		}
	})
	return err
}

func (p Process) getenv(name string) string { return environ.Get(p.Env, name) }
