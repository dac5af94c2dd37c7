package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/roots"
	"github.com/nigari-dev/nigari/adapters/runner/internal/lint"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/starter"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/tofu/module"
)

func (a *setup) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [SOURCE]",
		Short: "Write a first manifest from a module's variables",
		Long: `Write a Workspace for a module: a folder, by default this one, or any other source.
It lists the required variables. A terraform.tfstate in the folder is adopted.

For a folder of root modules, write a Workspace for each. It adopts the state in the module's
backend, and waits for those that it reads through terraform_remote_state.

No file is overwritten, and nothing is stored or run.`,
		Example: `  nigari init modules/network
  nigari init envs --out infra
  nigari init oci://registry.example/acme/app:1.4.0 --name shop --out envs/shop.yaml`,
		Args: session.Takes(0, 1),
	}
	name := cmd.Flags().String("name", "", "the Workspace's `NAME`; by default the module's")
	out := cmd.Flags().String("out", "", "the `FILE` to write, or - for standard output; by default NAME.yaml. For a folder of root modules it is a folder, by default "+importFolder)
	all := cmd.Flags().Bool("all-variables", false, "list the optional variables too, however many there are")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		w := starter.Workspace{Name: *name, Source: append(args, ".")[0], AllVariables: *all}
		if modsource.IsFolder(".", w.Source, false) && !strings.Contains(w.Source, "//") && len(estate.ModuleFiles(w.Source)) == 0 {
			// If there is no root module, reading it as one says what is wrong.
			if found, err := roots.Import(w.Source); err == nil && len(found.Workspaces) > 0 {
				if *name != "" || *out == "-" {
					return fmt.Errorf("%s holds several modules, so --name does not apply and --out must name a folder", w.Source)
				}
				return a.writeEstate(cmd, found, cmp.Or(*out, importFolder))
			}
		}
		if cmd.Flags().Changed("namespace") {
			w.Namespace = a.Settings.Namespace
		}
		if strings.EqualFold(filepath.Ext(*out), ".json") {
			return errors.New("--out must name a YAML file, since JSON has no comments")
		}
		if modsource.IsFolder(".", w.Source, false) {
			err = a.readLocal(&w, filepath.Dir(*out))
		} else {
			err = a.readRemote(cmd.Context(), &w)
		}
		if err = cmp.Or(err, session.CheckName(w.Name)); err != nil {
			return err
		}
		if w.Declared.Malformed != "" {
			return errors.New("the module does not parse: " + w.Declared.Malformed)
		}
		if *out == "-" {
			a.Out.Print(w.Manifest())
			return nil
		}
		return a.writeStarter(w, cmp.Or(*out, w.Name+".yaml"))
	}
	return cmd
}

// readLocal inspects w's module, and spells its paths from the manifest's folder.
func (a *setup) readLocal(w *starter.Workspace, folder string) error {
	if _, err := module.Pack(io.Discard, w.Source, module.PackOptions{Exclude: a.OwnFolders()}); err != nil {
		return err
	}
	root, below, wide := strings.Cut(w.Source, "//")
	root, err := filepath.Abs(root)
	if err != nil {
		return err
	}
	if w.Declared, err = module.Inspect(root, below); err != nil {
		return err
	}
	dir := filepath.Join(root, below)
	w.Name, w.Source = cmp.Or(w.Name, starter.Name(dir)), pathFrom(folder, root)
	if wide {
		w.Source += "//" + below
	}
	own, _ := lint.OwnVariables(dir) // what cannot be read stays required
	for name, v := range w.Declared.Variables {
		if _, set := own[name]; set {
			v.Required = false
			w.Declared.Variables[name] = v
		}
	}
	others, _ := os.ReadDir(filepath.Join(dir, "terraform.tfstate.d"))
	w.OtherStates = len(others) > 0
	stateFile := filepath.Join(dir, "terraform.tfstate")
	if info, err := os.Stat(stateFile); err == nil && info.Size() > 0 && w.Declared.Backend == nil && !w.OtherStates {
		w.StateFrom = pathFrom(folder, stateFile)
	}
	return nil
}

// pathFrom spells an absolute path as a manifest in that folder would.
func pathFrom(folder, path string) string {
	folder, _ = filepath.Abs(folder)
	relative, err := filepath.Rel(folder, path)
	switch {
	case err != nil: // it is on another drive
		return filepath.ToSlash(path)
	case relative != "." && filepath.IsLocal(relative):
		return "./" + filepath.ToSlash(relative)
	}
	return filepath.ToSlash(relative)
}

// fetchModule gets a remote module with the user's own credentials.
func (a *setup) fetchModule(ctx context.Context, source string) (*module.Module, error) {
	cache := a.CacheDir()
	if cache == "" {
		return nil, errors.New("there is no place for the cache; name one with --cache-dir")
	}
	return module.NewFetcher(module.Options{
		CacheDir: filepath.Join(cache, "modules"), CAFiles: a.Settings.RegistryCA, PlainHTTP: a.Settings.PlainHTTP,
		GitEnv: a.Process.Env, Env: a.Process.Env, DockerConfig: true, GitConfig: true, LocalGit: true,
	}).Fetch(ctx, module.Ref{Source: source, Tenant: a.Settings.Namespace, Lends: func(string) bool { return true }})
}

// readRemote inspects w's module.
func (a *setup) readRemote(ctx context.Context, w *starter.Workspace) error {
	m, err := a.fetchModule(ctx, w.Source)
	if err != nil {
		return err
	}
	name := w.Source
	if address, _ := modsource.Parse(w.Source); address.Kind == modsource.Registry {
		// The manifest keeps to the version whose variables it lists.
		w.Source, name = m.Pinned.Source, cmp.Or(address.Dir, path.Dir(address.Package))
	}
	w.Name, w.Declared = cmp.Or(w.Name, starter.Name(name)), m.Declared
	return nil
}

func (a *setup) writeStarter(w starter.Workspace, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; choose another file with --out, or another name with --name", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(w.Manifest())
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	a.Out.Say("Wrote %s.", path)
	if required := w.Todo(); len(required) > 0 {
		a.Out.Say("Required: %s.", strings.Join(required, ", "))
	}
	a.Out.Say("Next: nigari plan -f %s", session.ShellWord(path))
	return nil
}
