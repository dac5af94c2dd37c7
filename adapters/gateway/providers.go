package gateway

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/tofu/gateway"
)

func (s *sources) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&s.Files, "config", nil, "a `FILE` that describes one provider; may be repeated")
	flags.StringArrayVar(&s.Providers, "provider", nil, "serve every type of `SOURCE[@VERSION]`, such as hashicorp/random; may be repeated")
	flags.StringVar(&s.CacheDir, "cache-dir", "", "the `DIR` of downloaded providers (default: nigari in the user's cache)")
}

// sources are the flags that say which providers to serve.
type sources struct{ gateway.Sources }

// with takes the arguments for more files, as a shell expands --config *.yaml.
func (s *sources) with(args, env []string) (gateway.Sources, error) {
	all := s.Sources
	all.Files, all.Env = slices.Concat(s.Files, args), env
	if len(all.Files)+len(all.Providers) == 0 {
		return all, errors.New("name a provider with --config FILE or --provider SOURCE")
	}
	return all, nil
}

func (p Process) openAPICommand() *cobra.Command {
	var from sources
	var store string
	var noAuth bool
	cmd := &cobra.Command{
		Use: "openapi (--config FILE | --provider SOURCE)", Short: "Check a file, and print its contract",
		RunE: func(cmd *cobra.Command, args []string) error {
			named, err := from.with(args, p.Env)
			if err != nil {
				return err
			}
			document, err := gateway.Contract(cmd.Context(), named, gateway.Access{Stateless: store == noStore, NoAuth: noAuth})
			if err == nil {
				_, err = p.Stdout.Write(document)
			}
			return err
		},
	}
	from.addFlags(cmd)
	cmd.Flags().StringVar(&store, "store", "", "with `none`, describe a gateway that keeps no records")
	cmd.Flags().BoolVar(&noAuth, "no-auth", false, "describe a gateway that asks for no token")
	return cmd
}
