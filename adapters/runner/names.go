package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// key reads an argument that is NAME or NAMESPACE//NAME.
func (a *app) key(arg string) manifest.Key {
	if namespace, name, ok := strings.Cut(arg, "//"); ok {
		return manifest.Key{Namespace: namespace, Name: name}
	}
	return manifest.Key{Namespace: a.settings.namespace, Name: arg}
}

// checkNames refuses arguments that no object could be called.
func checkNames(args ...string) error {
	for _, arg := range args {
		for _, name := range strings.SplitN(arg, "//", 2) {
			if err := checkName(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkName(name string) error {
	// A Namespace needs nothing but its name, which follows the one rule for all.
	if (&manifest.Namespace{Metadata: manifest.Metadata{Name: name}}).Validate() != nil {
		return fmt.Errorf(`%q is no name: one has up to 128 of a-z, 0-9, "-", "_" and ".", and starts with a letter or digit`, name)
	}
	return nil
}

// name is the inverse of key.
func (a *app) name(key manifest.Key) string {
	if key.Namespace == a.settings.namespace || key.Namespace == "" {
		return key.Name
	}
	return key.String()
}

// commandLine returns a command about one Workspace, with the global flags of this one.
func (a *app) commandLine(command string, key manifest.Key, args ...string) string {
	words := []string{"nigari", command, shellWord(a.name(key))}
	for _, arg := range args {
		words = append(words, shellWord(arg))
	}
	return strings.Join(append(words, a.settings.typed...), " ")
}

// kindFlag is --kind. It takes a kind in any case, singular or plural.
type kindFlag string

func kinds() []string {
	return []string{manifest.KindWorkspace, manifest.KindProvider, manifest.KindSecret, manifest.KindRemoteState, manifest.KindNamespace}
}

func (k *kindFlag) String() string { return string(*k) }
func (k *kindFlag) Type() string   { return "KIND" }

func (k *kindFlag) Set(word string) error {
	for _, kind := range kinds() {
		if strings.EqualFold(word, kind) || strings.EqualFold(word, kind+"s") {
			*k = kindFlag(kind)
			return nil
		}
	}
	return fmt.Errorf("unknown kind%s", suggestion(word, kinds()))
}

func (k *kindFlag) declare(cmd *cobra.Command) {
	*k = manifest.KindWorkspace
	cmd.Flags().Var(k, "kind", "one of "+strings.Join(kinds(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("kind", cobra.FixedCompletions(kinds(), cobra.ShellCompDirectiveNoFileComp))
}

// completer lists what may come next after some arguments.
type completer func(ctx context.Context, e engine, cmd *cobra.Command, args []string) ([]string, error)

// completes gives each argument its completer. A nil one leaves it to the shell's file names.
func (a *app) completes(completers ...completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(completers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		if completers[len(args)] == nil {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return a.completesAll(completers[len(args)])(cmd, args, prefix)
	}
}

// completesAll gives every argument the same completer.
func (a *app) completesAll(list completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 10*time.Second)
		defer cancel()
		if a.settings.complete(cmd, a.getenv) != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		e, err := a.open(ctx, existing)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer e.Close()
		words, _ := list(ctx, e, cmd, args) // a shell has nowhere to show an error
		return slices.DeleteFunc(words, func(word string) bool {
			return !strings.HasPrefix(word, prefix) || shellWord(word) != word
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

// storedNames completes the Workspaces, or the objects of the command's --kind.
func (a *app) storedNames(ctx context.Context, e engine, cmd *cobra.Command, args []string) ([]string, error) {
	kind := manifest.KindWorkspace
	if flag := cmd.Flags().Lookup("kind"); flag != nil {
		kind = flag.Value.String()
	}
	objects, err := listObjects(ctx, e, kind, a.settings.namespace, manifest.Selector{})
	var names []string
	for _, o := range objects {
		if !slices.Contains(args, o.metadata.Name) {
			names = append(names, o.metadata.Name)
		}
	}
	return names, err
}

// keyOf is key for an object of any kind.
func (a *app) keyOf(kind, arg string) manifest.Key {
	if kind == manifest.KindNamespace {
		return manifest.Key{Name: arg}
	}
	return a.key(arg)
}
