// Package people has the commands by which people sign in to a server, and manage their sessions.
package people

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
)

type commands struct{ *session.App }

// Commands returns login, logout, whoami and session.
func Commands(app *session.App) []*cobra.Command {
	a := commands{app}
	return []*cobra.Command{
		a.loginCommand(), a.logoutCommand(), a.whoamiCommand(),
		session.Group("session", "List and revoke people's sessions", a.listCommand(), a.revokeCommand()),
	}
}

var errNoServer = errors.New("this needs a server; name it with --server or NIGARI_SERVER")

// onServer makes the body of a command that has no meaning on a store.
func (a commands) onServer(run func(cmd *cobra.Command, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if a.Settings.Server == "" {
			return errNoServer
		}
		c, err := a.Connect()
		if err != nil {
			return err
		}
		defer c.Close()
		return run(cmd, c, args)
	}
}
