package session

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/repofile"
)

// fromRepository fills in from .nigari.yaml what neither a flag nor a variable has set.
func (s *settings) fromRepository(cmd *cobra.Command, getenv func(string) string) error {
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("looking for %s: %w", repofile.Name, err)
	}
	file, err := repofile.Find(dir)
	if file == nil {
		return err
	}
	given := func(flag string) bool {
		return cmd.Flags().Changed(flag) || getenv("NIGARI_"+strings.ToUpper(flag)) != ""
	}
	if file.Key != "" && !given("key") {
		s.Key = file.Key
	}
	if file.Namespace != "" && !given("namespace") {
		s.Namespace = file.Namespace
	}
	switch {
	case given("store") || given("server"):
	case file.Store != "":
		s.Store = file.Store
	case cmd.Name() == "serve" || cmd.Name() == "worker":
		return fmt.Errorf("%s names a server, and %s needs a store; give it with --store", file.Path, cmd.Name())
	default:
		s.Server, s.serverNamedBy = file.Server, file.Path
	}
	return nil
}

// checkTie refuses a server that only a repository names. Anyone can write that file, and the
// server would get the token, and the values that Secrets take from this machine.
func (a *App) checkTie() error {
	s := a.Settings
	if s.serverNamedBy == "" || strings.TrimRight(a.Getenv("NIGARI_TOKEN_SERVER"), "/") == strings.TrimRight(s.Server, "/") {
		return nil
	}
	return fmt.Errorf("%s names the server %s, to which no token is tied, so nothing was sent\n"+
		"If you trust it and it has single sign-on, run `nigari login --server %[3]s`\nIf your token is for that server, set NIGARI_TOKEN_SERVER=%[3]s",
		s.serverNamedBy, s.Server, ShellWord(s.Server))
}
