package runner

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/internal/lint"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/local"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func (a *setup) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f PATH...",
		Short: "Check manifests, with no store, run or network",
		Long: `Check manifests, the files that they name, their references and their order. For a local
module, also check the names of its variables and outputs. No Secret's value is read.

A reference to something that is not in the files is a warning, since a store may have it.`,
		Example: `  nigari validate -f infra/
  nigari validate -f infra/ --strict`,
	}
	var files []string
	session.DeclareFiles(cmd, &files)
	cmd.Args = session.NeedsFiles(&files)
	strict := cmd.Flags().Bool("strict", false, "take warnings for errors")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, o := cmd.Context(), manifest.Options{Namespace: a.Settings.Namespace}
		if slices.Contains(files, "-") {
			o.Stdin = a.Stdin(ctx)
		}
		bundle := local.Load(files, local.LoadOptions{Options: o, Exclude: a.OwnFolders(), Edit: lint.WithoutSecrets})
		bundle.Source = "" // there is no store to compare with
		// The cache is never touched, but must have a name.
		empty, err := nigari.Open(ctx, nigari.Options{Store: "mem://", Create: true, InheritEnv: true, CacheDir: "."})
		if err != nil {
			return err
		}
		defer empty.Close()
		err = empty.Check(ctx, bundle)
		found, ok := errors.AsType[manifest.Errors](err)
		if err != nil && !ok {
			return err
		}
		faults, warnings := lint.Judge(bundle, found)
		if *strict {
			faults, warnings = append(faults, warnings...), nil
			faults.Sort()
		}
		for _, warning := range warnings {
			a.Warn(warning.Error())
		}
		if len(faults) > 0 {
			a.Err.Say("%v", faults)
			a.Complain(words.Count(len(faults), "problem") + " in the manifests")
			return session.ExitFailed
		}
		a.Out.Say("Checked %s: no problem, %s.", words.Count(len(bundle.Refs()), "object"), words.Count(len(warnings), "warning"))
		return nil
	}
	return cmd
}
