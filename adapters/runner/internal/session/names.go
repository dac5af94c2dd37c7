package session

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Key reads an argument that is NAME or NAMESPACE//NAME.
func (a *App) Key(arg string) manifest.Key {
	if namespace, name, ok := strings.Cut(arg, "//"); ok {
		return manifest.Key{Namespace: namespace, Name: name}
	}
	return manifest.Key{Namespace: a.Settings.Namespace, Name: arg}
}

// CheckNames refuses arguments that no object could be called.
func CheckNames(args ...string) error {
	for _, arg := range args {
		for _, name := range strings.SplitN(arg, "//", 2) {
			if err := CheckName(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckName refuses what no object or namespace could be called.
func CheckName(name string) error {
	// A Namespace needs nothing but its name, which follows the one rule for all.
	if (&manifest.Namespace{Metadata: manifest.Metadata{Name: name}}).Validate() != nil {
		return fmt.Errorf(`%q is no name: one has up to 128 of a-z, 0-9, "-", "_" and ".", and starts with a letter or digit`, name)
	}
	return nil
}

// Name is the inverse of key.
func (a *App) Name(key manifest.Key) string {
	if key.Namespace == a.Settings.Namespace || key.Namespace == "" {
		return key.Name
	}
	return key.String()
}

// CommandLine returns a command about one Workspace, with the global flags of this one.
func (a *App) CommandLine(command string, key manifest.Key, args ...string) string {
	words := []string{"nigari", command, ShellWord(a.Name(key))}
	for _, arg := range args {
		words = append(words, ShellWord(arg))
	}
	return strings.Join(append(words, a.Settings.typed...), " ")
}

// KindFlag is --kind. It takes a kind in any case, singular or plural.
type KindFlag string

func (k *KindFlag) String() string { return string(*k) }

// Type is for the help.
func (k *KindFlag) Type() string { return "KIND" }

// Set refuses what is no kind.
func (k *KindFlag) Set(word string) error {
	for _, kind := range manifest.Kinds() {
		if strings.EqualFold(word, kind) || strings.EqualFold(word, kind+"s") {
			*k = KindFlag(kind)
			return nil
		}
	}
	return fmt.Errorf("unknown kind%s", suggestion(word, manifest.Kinds()))
}

// Declare adds --kind to a command.
func (k *KindFlag) Declare(cmd *cobra.Command) {
	*k = manifest.KindWorkspace
	cmd.Flags().Var(k, "kind", "one of "+strings.Join(manifest.Kinds(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("kind", cobra.FixedCompletions(manifest.Kinds(), cobra.ShellCompDirectiveNoFileComp))
}

// completer lists what may come next after some arguments.
type completer func(ctx context.Context, e target.Target, cmd *cobra.Command, args []string) ([]string, error)

// Completes gives each argument its completer. A nil one leaves it to the shell's file names.
func (a *App) Completes(completers ...completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(completers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		if completers[len(args)] == nil {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return a.CompletesAll(completers[len(args)])(cmd, args, prefix)
	}
}

// CompletesAll gives every argument the same completer.
func (a *App) CompletesAll(list completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 10*time.Second)
		defer cancel()
		if a.Settings.Complete(cmd, a.Getenv) != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		e, err := a.Open(ctx, Existing)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer e.Close()
		words, _ := list(ctx, e, cmd, args) // a shell has nowhere to show an error
		return slices.DeleteFunc(words, func(word string) bool {
			return !strings.HasPrefix(word, prefix) || ShellWord(word) != word
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

// StoredNames completes the Workspaces, or the objects of the command's --kind.
func (a *App) StoredNames(ctx context.Context, e target.Target, cmd *cobra.Command, args []string) ([]string, error) {
	kind := manifest.KindWorkspace
	if flag := cmd.Flags().Lookup("kind"); flag != nil {
		kind = flag.Value.String()
	}
	set, err := e.List(ctx, kind, a.Settings.Namespace, manifest.Selector{})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, o := range set.Objects() {
		if name := manifest.HeaderOf(o).Metadata.Name; !slices.Contains(args, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// KeyOf is key for an object of any kind.
func (a *App) KeyOf(kind, arg string) manifest.Key {
	if kind == manifest.KindNamespace {
		return manifest.Key{Name: arg}
	}
	return a.Key(arg)
}
