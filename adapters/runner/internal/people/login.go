package people

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/oauth2"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/loginfile"
)

func (a commands) loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Sign in to a server through its single sign-on",
		Long: `Sign in to a server through its single sign-on, in a browser. The session is kept in a private
file, for that server only. Other commands and the provider use it unless NIGARI_TOKEN is set.

On a machine with no browser, open the address on another, and paste the code that it shows.
BROWSER names the program that opens the address.`,
		Example: `  nigari login --server https://nigari.acme.example
  nigari login --no-browser
  nigari login --elevate`,
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	noBrowser := cmd.Flags().Bool("no-browser", false, "sign in on another machine, and paste a code")
	elevate := cmd.Flags().Bool("elevate", false, "sign in afresh, so that for some minutes you may destroy, unlock and write state")
	cmd.RunE = a.onServer(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		ctx, verifier := cmd.Context(), oauth2.GenerateVerifier()
		getCode := a.codeFromBrowser
		if *noBrowser || browserCommand(a.Getenv) == nil {
			getCode = a.codeFromPerson
		}
		code, err := getCode(ctx, c, sso.Request{Challenge: oauth2.S256ChallengeFromVerifier(verifier), Elevate: *elevate})
		if err != nil {
			return err
		}
		started, err := c.RedeemLogin(ctx, code, verifier)
		if err != nil {
			return err
		}
		return a.keep(ctx, started)
	})
	return cmd
}

func (a commands) codeFromPerson(ctx context.Context, c *client.Client, r sso.Request) (string, error) {
	address, err := c.LoginURL(ctx, r)
	if err != nil {
		return "", err
	}
	a.Err.Print("Open this address in a browser, on any machine:\n\n  " + address + "\n\nThen paste the code that it shows: ")
	line, err := bufio.NewReader(io.LimitReader(a.Stdin(ctx), 1024)).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	if strings.TrimSpace(line) == "" {
		return "", errors.New("no code was given, so you are not signed in")
	}
	return strings.TrimSpace(line), nil
}

// keep saves a new session, and ends the one that it replaces.
func (a commands) keep(ctx context.Context, started auth.Session) error {
	file := loginfile.For(a.Process.Env, a.Settings.Server)
	former, _ := file.Read() // one that cannot be read is only replaced
	if err := file.Write(started.Token); err != nil {
		return fmt.Errorf("keeping the session: %w", err)
	}
	if former != "" {
		if err := a.end(ctx, former); err != nil {
			a.Warn("your earlier session could not be ended: " + err.Error())
		}
	}
	c, err := a.ConnectWith(auth.StaticToken(started.Token))
	if err != nil {
		return err
	}
	defer c.Close()
	who, err := c.Whoami(ctx)
	if err != nil {
		return err
	}
	a.Out.Say("Signed in to %s as %s, until %s.", a.Settings.Server, who.Identity.Name, session.Timestamp(who.Expires))
	if who.Elevated {
		a.Out.Say("You are elevated until %s.", session.Timestamp(who.ElevatedUntil))
	}
	if a.Getenv("NIGARI_TOKEN") != "" {
		a.Warn("NIGARI_TOKEN is set, and is used instead of the session; unset it")
	}
	return nil
}

// end returns nil once a session no longer works.
func (a commands) end(ctx context.Context, token string) error {
	c, err := a.ConnectWith(auth.StaticToken(token))
	if err != nil {
		return err
	}
	defer c.Close()
	if err := c.Logout(ctx); client.CodeOf(err) != client.CodeUnauthenticated {
		return err
	}
	return nil
}

func (a commands) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "logout",
		Short:             "End your session on the server, and forget it",
		Example:           "  nigari logout",
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			server := a.Settings.Server
			if server == "" {
				return errNoServer
			}
			file := loginfile.For(a.Process.Env, server)
			token, err := file.Read()
			if errors.Is(err, auth.ErrNoToken) {
				a.Out.Say("You are not signed in to %s.", server)
				return nil
			} else if err != nil {
				return err
			}
			if err := a.end(cmd.Context(), token); err != nil {
				return fmt.Errorf("you are still signed in: %w", err)
			}
			if err := file.Remove(); err != nil {
				return err
			}
			a.Out.Say("Signed out of %s.", server)
			return nil
		},
	}
}
