package workspaces

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/outputs"
)

func (a *commands) outputCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "output NAME [KEY]",
		Short: "Print a Workspace's published outputs",
		Long: `Print the outputs of a Workspace's last successful run, or those of a RemoteState.

-o json has the shape of "tofu output -json". -o raw prints one output: a string as it is,
anything else as JSON. -o env prints assignments for a POSIX shell. No format shows a
sensitive value without --show-sensitive.`,
		Example: `  nigari output network
  nigari output network subnet_id -o raw
  nigari output database -o json --show-sensitive
  eval "$(nigari output network -o env)"`,
		Args:              session.Takes(1, 2),
		ValidArgsFunction: a.Completes(a.StoredNames, a.outputNames),
	}
	format := session.FormatFlag(cmd, "text", "json", "raw", "env")
	sensitive := cmd.Flags().Bool("show-sensitive", false, "print sensitive values too")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
		if format.Value == "raw" && len(args) == 1 {
			return session.UsageError(cmd, errors.New("-o raw prints one output, and KEY is missing"))
		}
		published, err := e.ReadOutputs(ctx, a.Key(args[0]), *sensitive)
		if err != nil {
			return err
		}
		if len(args) == 1 {
			return a.printOutputs(published.Outputs, format.Value, *sensitive)
		}
		name, key := args[0], args[1]
		output, ok := published.Outputs[key]
		switch {
		case len(published.Outputs) == 0:
			return fmt.Errorf("%s has no outputs", name)
		case !ok:
			return fmt.Errorf("%s has no output %q; it has %s", name, key, strings.Join(published.Outputs.Names(), ", "))
		case output.Sensitive && !*sensitive:
			return fmt.Errorf("output %q of %s is sensitive; add --show-sensitive to print it", key, name)
		}
		return a.printOutput(key, output, format.Value)
	})
	return cmd
}

func (a *commands) printOutputs(set outputs.Set, format string, showSensitive bool) error {
	switch format {
	case "env":
		text, err := set.Env(showSensitive)
		if err == nil {
			a.PrintExact(text)
		}
		return err
	case "json":
		var withheld []string
		set = maps.Clone(set)
		for _, name := range set.Names() {
			if set[name].Sensitive && !showSensitive {
				// An object's type would give away its keys.
				set[name] = outputs.Output{Value: cty.NullVal(cty.DynamicPseudoType), Sensitive: true, Deprecated: set[name].Deprecated}
				withheld = append(withheld, name)
			}
		}
		if len(withheld) > 0 {
			a.Note(terminal.Faint, "Sensitive, and null without --show-sensitive: "+strings.Join(withheld, ", "))
		}
		return a.PrintData(format, set)
	}
	if len(set) == 0 {
		a.Err.Say("No outputs.")
	}
	a.Out.Print(words.Inert(set.Text(showSensitive)))
	return nil
}

func (a *commands) printOutput(name string, output outputs.Output, format string) error {
	switch format {
	case "env":
		return a.printOutputs(outputs.Set{name: output}, format, true)
	case "json":
		text, err := ctyjson.Marshal(output.Value)
		if err != nil {
			return err
		}
		return a.PrintData(format, json.RawMessage(text))
	case "raw":
		a.PrintExact(output.Raw())
	default:
		a.Out.Say("%s", ctyjson.Format(output.Value))
	}
	return nil
}

func (a *commands) outputNames(ctx context.Context, e target.Target, _ *cobra.Command, args []string) ([]string, error) {
	published, err := e.ReadOutputs(ctx, a.Key(args[0]), false)
	if err != nil {
		return nil, err
	}
	return published.Outputs.Names(), nil
}
