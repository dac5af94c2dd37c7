package runner

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/auth/issuer"
	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// issuerFlags say how a server gives its runs an identity.
type issuerFlags struct {
	url      string
	rotation time.Duration
}

func (f *issuerFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.url, "issuer-url", "", "the `URL` at which you publish what \"nigari issuer\" prints, if clouds cannot reach --public-url; no key is then rotated unasked")
	flags.DurationVar(&f.rotation, "issuer-rotation", 30*24*time.Hour, "how long one key signs the runs' identity tokens")
}

// start makes the store an issuer if the server has an address, and rotates its keys until ctx ends.
func (f issuerFlags) start(ctx context.Context, store *state.Store, publicURL string, logger *slog.Logger) error {
	i := issuer.Issuer{Store: store}
	switch {
	case f.rotation < time.Hour:
		return errors.New("--issuer-rotation must be at least 1h")
	case f.url != "":
		return i.SetUp(ctx, f.url)
	case publicURL == "":
		return nil
	}
	if err := i.SetUp(ctx, publicURL); err != nil && strings.HasPrefix(publicURL, "https:") {
		return err
	} else if err != nil {
		logger.Warn("runs get no identity", "why", err)
		return nil
	}
	go func() {
		for going := true; going; going = sleep.For(ctx, time.Hour) == nil {
			if err := i.Rotate(ctx, f.rotation); err != nil && ctx.Err() == nil {
				logger.Warn("the issuer's key was not rotated", "error", err)
			}
		}
	}()
	return nil
}

func (a *setup) issuerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "issuer (discovery | keys | rotate)",
		Short: "Print the documents by which clouds know the runs, or rotate the key",
		Long: `Print the issuer's discovery document or its public keys. If clouds cannot reach the server,
publish them at ` + issuer.DiscoveryPath + ` and ` + issuer.KeysPath + `
below its --issuer-url.

rotate lets the next key sign, which is published already. It works on the store itself.
If a key may have leaked, rotate three times: none of the former ones is then published.`,
		Example:   "  nigari issuer keys >jwks.json\n  nigari issuer rotate --store s3://acme-nigari/prod",
		Args:      cobra.MatchAll(session.Takes(1, 1), cobra.OnlyValidArgs),
		ValidArgs: []string{"discovery", "keys", "rotate"},
	}
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
		if args[0] == "rotate" {
			local, ok := e.(interface{ Store() *state.Store })
			if !ok {
				return errors.New("keys are rotated on the store itself; give --store")
			}
			if err := (issuer.Issuer{Store: local.Store()}).Rotate(ctx, 0); err != nil {
				return err
			}
			a.Out.Say("The next key signs now.")
			return nil
		}
		documents, err := e.Issuer(ctx)
		if err != nil {
			return err
		} else if args[0] == "keys" {
			return a.PrintData("json", documents.Keys)
		}
		return a.PrintData("json", documents.Discovery)
	})
	return cmd
}

// examineIdentities says what must trust whom, for each Provider of the files, or else of the namespace, that has an identity.
func (a *setup) examineIdentities(ctx context.Context, files []string) (findings []finding) {
	e, err := a.Open(ctx, session.Existing)
	if err != nil {
		return nil // another check says so
	}
	defer e.Close()
	set := &manifest.Set{}
	if len(files) > 0 && !slices.Contains(files, "-") {
		set, _ = manifest.Load(files, manifest.Options{Namespace: a.Settings.Namespace})
	} else {
		for _, kind := range []string{manifest.KindProvider, manifest.KindWorkspace} {
			if stored, err := e.List(ctx, kind, a.Settings.Namespace, manifest.Selector{}); err == nil {
				set.Add(stored.Objects()...)
			}
		}
	}
	for _, p := range slices.DeleteFunc(set.Providers, func(p *manifest.Provider) bool { return p.Spec.Identity == nil || p.Validate() != nil }) {
		var users []manifest.Key
		for _, ws := range set.Workspaces {
			if ws.Metadata.Namespace == p.Metadata.Namespace && slices.Contains(ws.Spec.Providers, manifest.LocalRef{Name: p.Metadata.Name}) {
				users = append(users, ws.Metadata.Key())
			}
		}
		name := "provider " + a.Name(p.Metadata.Key())
		switch documents, err := e.Issuer(ctx); {
		case err != nil:
			findings = append(findings, finding{broken, "identity", name + ": " + err.Error(), ""})
		case len(users) == 0:
			findings = append(findings, finding{doubtful, "identity", name + " is used by no Workspace, so there is no subject to trust", ""})
		default:
			findings = append(findings, finding{sound, "identity", name + ":\n" + workspace.TrustPolicy(documents.URL, p.Spec.Identity, users), ""})
		}
	}
	return findings
}
