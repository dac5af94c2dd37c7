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
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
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
	return Program{Version: version, Env: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr}.Run(ctx, os.Args[1:]...)
}

// A Program is the command line with its surroundings.
type Program struct {
	Version string
	// Env is the environment, as NAME=value.
	Env []string
	// Stdout gets results, and Stderr errors and the log. Both are required.
	Stdout, Stderr io.Writer
}

// Run carries out one command, and returns its exit status. When ctx ends, a server stops gracefully.
func (p Program) Run(ctx context.Context, args ...string) int {
	root := &cobra.Command{
		Use: "nigari-gateway", Short: "Serve OpenTofu providers as REST APIs", Version: p.Version, SilenceErrors: true, SilenceUsage: true,
		Long:              "Serve OpenTofu providers as REST APIs.\n\nEach flag of serve, and --store and --key, can be set as a variable: --tls-cert is NIGARI_TLS_CERT.",
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return p.flagsFromEnv(cmd) },
	}
	root.AddCommand(p.serveCommand(), p.openAPICommand(), p.tokenCommand(), p.auditCommand())
	root.SetArgs(append([]string{}, args...))
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(p.Stderr, "nigari-gateway:", err)
		return 1
	}
	return 0
}

func (p Program) flagsFromEnv(cmd *cobra.Command) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		name := "NIGARI_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		shared := flag.Name == "store" || flag.Name == "key" || flag.Name == "cache-dir"
		if value := p.getenv(name); value != "" && !flag.Changed && (shared || cmd.Name() == "serve") && flag.Value.Set(value) != nil {
			err = fmt.Errorf("%s must be of type %s", name, flag.Value.Type())
		}
	})
	return err
}

func (p Program) lookupEnv(name string) (string, bool) {
	for _, pair := range slices.Backward(p.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

func (p Program) getenv(name string) string {
	value, _ := p.lookupEnv(name)
	return value
}
