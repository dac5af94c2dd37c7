package workspaces

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func (a *commands) getCommand() *cobra.Command {
	var scope session.ScopeFlags
	var kind session.KindFlag
	cmd := &cobra.Command{
		Use:     "get [NAME...]",
		Aliases: []string{"ls"},
		Short:   "List Workspaces with their status, or other objects",
		Long: `List Workspaces with their status, or other objects. One named Workspace is shown in full.
What -o json and -o yaml print can be applied again, but for Secrets: their values are never shown.`,
		Example: `  nigari get
  nigari get app
  nigari get -A -l env=prod -o json
  nigari get --kind secret`,
		Args:              scope.CheckArgs,
		ValidArgsFunction: a.CompletesAll(a.StoredNames),
	}
	scope.Declare(cmd)
	kind.Declare(cmd)
	format := session.FormatFlag(cmd, "table", "json", "yaml", "name")
	labels := cmd.Flags().Bool("show-labels", false, "add a column of labels to the table")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, names []string) error {
		objects, err := a.findObjects(ctx, e, string(kind), names, &scope)
		if err != nil {
			return err
		}
		switch {
		case format.Value == "name":
			for _, o := range objects {
				a.Out.Say("%s", a.Name(o.metadata.Key()))
			}
		case format.Value != "table" && len(names) == 1:
			return a.PrintData(format.Value, objects[0].manifest)
		case format.Value != "table":
			manifests := make([]any, len(objects))
			for i, o := range objects {
				manifests[i] = o.manifest
			}
			return a.PrintData(format.Value, manifests)
		case len(objects) == 0:
			a.SayNone(string(kind), &scope)
		case len(names) == 1 && kind == manifest.KindWorkspace:
			a.describe(objects[0].manifest.(*manifest.Workspace))
		default:
			a.printObjects(objects, scope.Everywhere, *labels)
		}
		return nil
	})
	return cmd
}

// findObjects returns the named objects or, with no names, those in scope.
func (a *commands) findObjects(ctx context.Context, e target.Target, kind string, names []string, scope *session.ScopeFlags) ([]object, error) {
	if len(names) == 0 {
		return listObjects(ctx, e, kind, scope.Namespace(a.App), scope.Selector.Selector)
	}
	objects := make([]object, len(names))
	for i, name := range names {
		var err error
		if objects[i], err = getObject(ctx, e, kind, a.KeyOf(kind, name)); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func getObject(ctx context.Context, e target.Target, kind string, key manifest.Key) (object, error) {
	if kind == manifest.KindWorkspace {
		ws, err := e.Get(ctx, key)
		if err != nil {
			return object{}, err
		}
		return workspaceObject(ws), nil
	}
	objects, err := listObjects(ctx, e, kind, key.Namespace, manifest.Selector{})
	if err != nil {
		return object{}, err
	}
	var names []string
	for _, o := range objects {
		if o.metadata.Name == key.Name {
			return o, nil
		}
		names = append(names, o.metadata.Name)
	}
	text := fmt.Sprintf("there is no %s %q", strings.ToLower(kind), key.Name)
	if key.Namespace != "" {
		text += " in namespace " + key.Namespace
	}
	return object{}, errors.New(text + nearest.Hint(key.Name, names))
}

func (a *commands) printObjects(objects []object, namespaces, labels bool) {
	header := []string{"NAMESPACE", "NAME", "LABELS"}
	for _, f := range objects[0].fields {
		header = append(header, f.title)
	}
	rows := make([][]terminal.Cell, len(objects))
	for i, o := range objects {
		row := terminal.Row("", a.Name(o.metadata.Key()), "")
		if namespaces {
			row[0].Text, row[1].Text = o.metadata.Namespace, o.metadata.Name
		}
		if labels {
			row[2].Text = labelText(o.metadata.Labels)
		}
		for _, f := range o.fields {
			row = append(row, f.Cell)
		}
		rows[i] = row
	}
	a.Out.Table(header, rows)
}

func labelText(labels map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ",")
}
