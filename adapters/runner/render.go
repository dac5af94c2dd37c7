package runner

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func (a *setup) renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render -f PATH...",
		Short: "Print manifests as they would be stored",
		Long: `Print manifests as they would be stored: with each Stack expanded, and defaults filled in.
Paths still start from each manifest's own folder. A Secret that holds values is left out.`,
		Example: `  nigari render -f infra/prod/app.yaml
  nigari render -f infra/ -l nigari.dev/instance=prod -o json`,
	}
	var files []string
	var selector session.SelectorFlag
	session.DeclareFiles(cmd, &files)
	selector.Declare(cmd)
	format := session.FormatFlag(cmd, "yaml", "json")
	cmd.Args = session.NeedsFiles(&files)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o := manifest.Options{Namespace: a.Settings.Namespace}
		if slices.Contains(files, "-") {
			o.Stdin = a.Stdin(cmd.Context())
		}
		set, err := manifest.Load(files, o)
		if err != nil {
			return err
		}
		objects := slices.DeleteFunc(set.Objects(), func(o manifest.Object) bool {
			if s, isSecret := o.(*manifest.Secret); isSecret && len(s.Data) > 0 {
				a.Warn("secret " + s.Metadata.Name + " is left out, since it holds values")
				return true
			}
			return !selector.Matches(manifest.HeaderOf(o).Metadata.Labels)
		})
		if format.Value == "json" {
			return a.PrintData("json", append([]manifest.Object{}, objects...))
		}
		for _, o := range objects {
			a.Out.Print("---\n")
			err = errors.Join(err, a.PrintData("yaml", o))
		}
		return err
	}
	return cmd
}
