package workspaces

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func (a *commands) graphCommand() *cobra.Command {
	var scope session.ScopeFlags
	cmd := &cobra.Command{
		Use:   "graph",
		Short: "Draw how Workspaces depend on one another, with their status",
		Long: `Draw how Workspaces depend on one another, with their status. A parent is drawn even
if it is in another namespace or does not match -l.`,
		Example: `  nigari graph
  nigari graph -A -o dot | dot -Tsvg > graph.svg
  nigari graph -o mermaid`,
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	scope.Declare(cmd)
	format := session.FormatFlag(cmd, "tree", "dot", "mermaid")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, _ []string) error {
		d, err := a.drawing(ctx, e, &scope)
		switch {
		case err != nil:
			return err
		case format.Value == "dot":
			a.Out.Print(d.dot())
		case format.Value == "mermaid":
			a.Out.Print(d.mermaid())
		case d.Len() == 0:
			a.SayNone(manifest.KindWorkspace, &scope)
		default:
			a.Out.Print(d.tree(a.Out))
		}
		return nil
	})
	return cmd
}

// drawing is a graph of names, each with its status.
type drawing struct {
	dag.Graph[string]
	status map[string]terminal.Cell
}

func (a *commands) drawing(ctx context.Context, e target.Target, scope *session.ScopeFlags) (*drawing, error) {
	graph, err := e.Graph(ctx)
	if err != nil {
		return nil, err
	}
	all, err := e.List(ctx, manifest.KindWorkspace, "", manifest.Selector{})
	if err != nil {
		return nil, err
	}
	d := &drawing{status: map[string]terminal.Cell{}}
	name := func(key manifest.Key) string { return words.Line(a.Name(key)) }
	for _, ws := range all.Workspaces {
		key := ws.Metadata.Key()
		d.status[name(key)], _ = standing(ws.Status)
		if (scope.Everywhere || key.Namespace == a.Settings.Namespace) && scope.Selector.Matches(ws.Metadata.Labels) {
			d.Add(name(key))
			for _, parent := range graph.Parents(key) {
				d.Add(name(key), name(parent))
			}
		}
	}
	for _, node := range d.Nodes() {
		if _, ok := d.status[node]; !ok {
			d.status[node] = terminal.Cell{Text: "Missing", Style: terminal.Red}
		}
	}
	return d, nil
}

// tree puts each Workspace under its parents, and its own children under its first mention.
func (d *drawing) tree(s *terminal.Screen) string {
	var out strings.Builder
	drawn := map[string]bool{}
	var draw func(node, branch, indent string)
	draw = func(node, branch, indent string) {
		out.WriteString(s.Paint(terminal.Faint, branch) + node + "  ")
		if drawn[node] {
			out.WriteString(s.Paint(terminal.Faint, "(see above)") + "\n")
			return
		}
		drawn[node] = true
		out.WriteString(s.Paint(d.status[node].Style, d.status[node].Text) + "\n")
		children := slices.Sorted(slices.Values(d.Children(node)))
		for i, child := range children {
			if i < len(children)-1 {
				draw(child, indent+"├─ ", indent+"│  ")
			} else {
				draw(child, indent+"└─ ", indent+"   ")
			}
		}
	}
	for _, node := range slices.Sorted(slices.Values(d.Nodes())) {
		if len(d.Parents(node)) == 0 {
			draw(node, "", "")
		}
	}
	for node := range d.Cycles() { // which may have no root above them
		if !drawn[node] {
			draw(node, "", "")
		}
	}
	return out.String()
}

// fill returns a node's colour.
func (d *drawing) fill(node string) string {
	switch d.status[node].Style {
	case terminal.Green:
		return "#d3f0d8"
	case terminal.Yellow:
		return "#fdf0c2"
	case terminal.Red:
		return "#fad4d4"
	}
	return "#d6e8fa"
}

func (d *drawing) dot() string {
	var out strings.Builder
	out.WriteString("digraph workspaces {\n  rankdir=LR\n  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\"]\n")
	for _, node := range d.Nodes() {
		fmt.Fprintf(&out, "  %q [label=%q, fillcolor=%q]\n", node, node+"\n"+d.status[node].Text, d.fill(node))
	}
	for _, node := range d.Nodes() {
		for _, parent := range d.Parents(node) {
			fmt.Fprintf(&out, "  %q -> %q\n", parent, node)
		}
	}
	return out.String() + "}\n"
}

// mermaid numbers the nodes, because a name such as "end" is a keyword there.
func (d *drawing) mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	ids := map[string]string{}
	text := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;")
	for i, node := range d.Nodes() {
		ids[node] = "w" + strconv.Itoa(i)
		fmt.Fprintf(&out, "  %s[\"%s<br>%s\"]\n", ids[node], text.Replace(node), text.Replace(words.Line(d.status[node].Text)))
		fmt.Fprintf(&out, "  style %s fill:%s,color:#000\n", ids[node], d.fill(node))
	}
	for _, node := range d.Nodes() {
		for _, parent := range d.Parents(node) {
			fmt.Fprintf(&out, "  %s --> %s\n", ids[parent], ids[node])
		}
	}
	return out.String()
}
