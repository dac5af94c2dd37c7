package module

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A Read is a nigari_outputs block, in the root module or a local one. A module that is
// called twice can give two.
type Read struct {
	// Workspace is the literal that names the producer. Variable is set if a variable of the
	// root module names it, and Workspace is then the value that the module itself gives that
	// variable, if any. With neither, the producer is not known before a run.
	Workspace, Variable string
	// Position is "FILE:LINE", from the root module's directory.
	Position string
}

// maxReads bounds one module's, which calls can multiply.
const maxReads = 10_000

// outputsBlock is what a nigari_outputs block and its overrides say.
type outputsBlock struct {
	workspace hcl.Expression
	place     hcl.Range
	// aliased means that another configuration of the provider decides what the name means.
	aliased bool
}

// wiring is the part of a module that tells which Workspaces it reads.
type wiring struct {
	reads     map[string]outputsBlock
	arguments map[string]hcl.Expression // by "CALL.NAME"
	defaults  map[string]hcl.Expression
	// elsewhere and otherNamespace tell that the provider's block has a server_url, or a namespace.
	elsewhere, otherNamespace bool
}

func newWiring() wiring {
	return wiring{reads: map[string]outputsBlock{}, arguments: map[string]hcl.Expression{}, defaults: map[string]hcl.Expression{}}
}

func (w *wiring) note(block *hcl.Block) {
	switch {
	case block.Type == "check":
		for _, data := range blocks(block.Body, header("data", "type", "name")) {
			w.note(data)
		}
	case block.Type == "variable":
		w.defaults[block.Labels[0]] = cmp.Or(attribute(block.Body, "default"), w.defaults[block.Labels[0]])
	case block.Type == "module":
		attrs, _ := block.Body.JustAttributes()
		for name, attr := range attrs {
			w.arguments[block.Labels[0]+"."+name] = attr.Expr
		}
	case block.Type == "provider" && block.Labels[0] == "nigari" && attribute(block.Body, "alias") == nil:
		w.elsewhere = w.elsewhere || attribute(block.Body, "server_url") != nil
		w.otherNamespace = w.otherNamespace || attribute(block.Body, "namespace") != nil
	case (block.Type == "data" || block.Type == "ephemeral") && block.Labels[0] == "nigari_outputs":
		address := block.Type + "." + block.Labels[1]
		read := w.reads[address]
		if expr := attribute(block.Body, "workspace"); expr != nil {
			read.workspace, read.place = expr, block.DefRange
		}
		if expr := attribute(block.Body, "provider"); expr != nil {
			reference, _ := hcl.AbsTraversalForExpr(expr)
			read.aliased = len(reference) != 1
		}
		w.reads[address] = read
	}
}

// tracer follows each block's argument up through the calls of local modules.
type tracer struct {
	start   string
	configs map[string]*config // by directory
	traced  map[string][]Read
}

func traceReads(start string, configs map[string]*config) ([]Read, error) {
	root := configs[start]
	if root.wiring.elsewhere {
		return nil, nil
	}
	reads, err := (&tracer{start, configs, map[string][]Read{}}).trace(start)
	if err != nil || len(reads) == 0 {
		return nil, err
	}
	files, err := variableFiles(start)
	if err != nil {
		return nil, err
	}
	for i, read := range reads {
		if read.Variable != "" {
			value := root.wiring.defaults[read.Variable]
			for _, file := range files {
				value = cmp.Or(attribute(file.Body, read.Variable), value)
			}
			reads[i].Workspace, _ = literal(value)
		}
		if root.wiring.otherNamespace && (read.Variable != "" || !strings.Contains(read.Workspace, "//")) {
			reads[i] = Read{Position: read.Position}
		}
	}
	return reads, nil
}

// trace returns the reads of the module in dir and below, in terms of its own variables.
func (t *tracer) trace(dir string) ([]Read, error) {
	c := t.configs[dir]
	if reads, seen := t.traced[dir]; seen || c == nil {
		return reads, nil
	}
	t.traced[dir] = nil // Modules may call each other in a circle.
	found := map[Read]bool{}
	for _, block := range c.wiring.reads {
		if block.workspace == nil {
			continue
		}
		file, _ := filepath.Rel(t.start, filepath.Join(dir, block.place.Filename))
		read := Read{Position: fmt.Sprintf("%s:%d", filepath.ToSlash(file), block.place.Start.Line)}
		if !block.aliased {
			read.Workspace, read.Variable = c.origin(block.workspace)
		}
		found[read] = true
	}
	for _, name := range slices.Sorted(maps.Keys(c.calls)) {
		source, _ := c.text(c.calls[name].source, nil)
		if !isRelative(source) {
			continue
		}
		child, _ := filepath.EvalSymlinks(join(dir, source))
		reads, err := t.trace(child)
		if err != nil {
			return nil, err
		}
		for _, read := range reads {
			if variable := read.Variable; variable != "" {
				read.Workspace, read.Variable = c.origin(cmp.Or(c.wiring.arguments[name+"."+variable], t.configs[child].wiring.defaults[variable]))
			}
			found[read] = true
		}
		if len(found) > maxReads {
			return nil, fmt.Errorf("%w: it has more than %d nigari_outputs blocks", ErrTooLarge, maxReads)
		}
	}
	t.traced[dir] = slices.SortedFunc(maps.Keys(found), func(a, b Read) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.Workspace, b.Workspace), cmp.Compare(a.Variable, b.Variable))
	})
	return t.traced[dir], nil
}

// origin returns the text that an expression always has, or else the variable that it passes on.
func (c *config) origin(expr hcl.Expression) (text, variable string) {
	for range 32 { // Locals may refer to each other in a circle.
		switch e := expr.(type) {
		case nil:
			return "", ""
		case *hclsyntax.TemplateWrapExpr:
			expr = e.Wrapped
		case *hclsyntax.ParenthesesExpr:
			expr = e.Expression
		case *hclsyntax.ScopeTraversalExpr:
			if name := member(e.Traversal, "var"); name != "" {
				return "", name
			}
			expr = c.locals[member(e.Traversal, "local")]
		case hclsyntax.Expression:
			text, _ = c.text(e, nil)
			if strings.Contains(text, "{") {
				return "", ""
			}
			return text, ""
		default: // In JSON, a string is a template.
			text, _ = literal(e)
			if text == "" || len(text) > 1000 {
				return "", ""
			}
			template, diags := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos)
			if diags.HasErrors() {
				return "", ""
			}
			expr = template
		}
	}
	return "", ""
}

// variableFiles returns those that OpenTofu loads by itself, in its order.
func variableFiles(dir string) ([]*hcl.File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var first, later []*hcl.File
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".json")
		if name != "terraform.tfvars" && !strings.HasSuffix(name, ".auto.tfvars") {
			continue
		}
		if info, err := os.Stat(filepath.Join(dir, entry.Name())); err != nil || !info.Mode().IsRegular() {
			continue
		}
		switch file, _, err := parseFile(dir, entry.Name()); {
		case err != nil:
			return nil, err
		case name == "terraform.tfvars":
			first = append(first, file)
		default:
			later = append(later, file)
		}
	}
	return append(first, later...), nil
}
