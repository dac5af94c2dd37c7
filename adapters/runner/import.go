package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/terragrunt"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/internal/words"
)

// importFolder is where the manifests of an estate go by default.
const importFolder = "nigari"

func (a *setup) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "terragrunt [DIR]",
		Short: "Write manifests for a Terragrunt estate",
		Long: `Write a Workspace for each unit below DIR, by default this folder, that adopts the unit's state.
It reads the files itself: it runs no command or hook, decrypts nothing, and changes nothing
in the estate. What cannot be carried over is listed, and the exit status is then 3.`,
		Example: `  nigari import terragrunt live --out infra
  nigari import terragrunt live/dev --out infra/dev --literal-env AWS_ACCOUNT_ID`,
		Args: session.Takes(0, 1),
	}
	out := cmd.Flags().String("out", importFolder, "the `DIR` to write; no file in it is overwritten")
	literal := cmd.Flags().StringSlice("literal-env", nil, "write the value of the environment variable `NAME` into the manifests, in place of a reference")
	offline := cmd.Flags().Bool("offline", false, "do not fetch remote modules to check the inputs against their variables")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, name := range *literal {
			if _, set := environ.Lookup(a.Process.Env, name); !set {
				return fmt.Errorf("--literal-env names %s, which is not set", name)
			}
		}
		options := terragrunt.Options{Env: a.Process.Env, LiteralEnv: *literal}
		if !*offline {
			options.Fetch = func(ctx context.Context, source string) (string, error) {
				m, err := a.fetchModule(ctx, source)
				if err != nil {
					return "", err
				}
				return filepath.Join(m.Root, m.Dir), nil
			}
		}
		found, err := terragrunt.Import(cmd.Context(), append(args, ".")[0], options)
		if err != nil {
			return err
		}
		return a.writeEstate(cmd, found, *out)
	}
	return session.Group("import", "Write manifests for what another tool runs", cmd)
}

// writeEstate writes the manifests, and says what is left to do.
func (a *setup) writeEstate(cmd *cobra.Command, e *estate.Estate, out string) error {
	dir, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	namespace := ""
	if cmd.Flags().Changed("namespace") {
		namespace = a.Settings.Namespace
	}
	files := e.Files(dir, namespace)
	if err := estate.Write(out, files); err != nil {
		return err
	}
	a.printNotes("Good to know:", e, false)
	lost := a.printNotes("Not carried over:", e, true)
	if len(e.Workspaces) == 0 {
		return errors.New("no unit could be imported")
	}
	if len(e.Secrets) > 0 {
		a.Out.Say("Set these variables first; the commands start in %s:", fromHere(e.Dir))
		for _, name := range slices.Sorted(maps.Keys(e.Secrets)) {
			if command := e.Secrets[name]; command != "" {
				name += `="$(` + command + `)"`
			}
			a.Out.Say("  export %s", name)
		}
		a.Out.Say("")
	}
	a.Out.Say("Wrote %s in %s below %s.", words.Count(len(e.Workspaces), "Workspace"), words.Count(len(files), "file"), out)
	if incomplete := e.Incomplete(); len(incomplete) > 0 {
		a.Out.Say("Incomplete: %s.", strings.Join(incomplete, ", "))
	}
	a.Out.Say("The move is proved when this shows no change: nigari plan -f %s --detailed-exitcode", session.ShellWord(out))
	if lost {
		return session.ExitWaiting
	}
	return nil
}

// printNotes prints those of one kind, and reports whether there are any.
func (a *setup) printNotes(title string, e *estate.Estate, lost bool) bool {
	notes := slices.DeleteFunc(slices.Clone(e.Notes), func(n estate.Note) bool { return n.Lost != lost })
	if len(notes) == 0 {
		return false
	}
	slices.SortStableFunc(notes, func(a, b estate.Note) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	a.Out.Say("%s", title)
	for _, n := range notes {
		whom := ""
		if count := len(n.Workspaces); count > 3 {
			whom = fmt.Sprintf(" (%s and %d more)", n.Workspaces[0], count-1)
		} else if count > 0 {
			whom = " (" + strings.Join(n.Workspaces, ", ") + ")"
		}
		a.Out.Say("  %s:%d: %s%s", fromHere(n.File), n.Line, n.Text, whom)
	}
	a.Out.Say("")
	return true
}

func fromHere(path string) string { return strings.TrimPrefix(pathFrom(".", path), "./") }
