package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// Stack stands for some Workspaces in each of several instances, named STACK-INSTANCE-WORKSPACE. It is
// expanded when its file is read, and never stored.
type Stack struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Metadata   Metadata  `json:"metadata"`
	Spec       StackSpec `json:"spec"`
}

// StackSpec says what all instances share, and how each differs.
type StackSpec struct {
	// Workspaces holds the spec of each. A sibling's name in it means the sibling of the same instance.
	Workspaces map[string]WorkspaceSpec `json:"workspaces,omitempty"`
	// Values are those of an instance that gives no others.
	Values map[string]Value `json:"values,omitempty"`
	// Instances are such as dev and prod.
	Instances map[string]StackInstance `json:"instances,omitempty"`
}

// StackInstance is one copy of a Stack's Workspaces.
type StackInstance struct {
	// Values are what its expressions see under that name.
	Values map[string]Value `json:"values,omitempty"`
	// Labels go on each of its Workspaces.
	Labels map[string]string `json:"labels,omitempty"`
	// After names other instances. Each Workspace waits until its twins there are Ready.
	After []string `json:"after,omitempty"`
	// All is laid over the spec of each of its Workspaces.
	All WorkspaceSpec `json:"all,omitzero"`
	// Workspaces are laid over single ones. Null leaves one out.
	Workspaces map[string]WorkspaceSpec `json:"workspaces,omitempty"`
}

const (
	kindStack = "Stack"
	// maxMembers bounds the Workspaces of one Stack.
	maxMembers = 10_000
	// maxRepeated bounds the weight of all that Stacks and defaults repeat in one set.
	maxRepeated = 2_000_000
)

// member is a Workspace of a Stack.
type member struct {
	name     string
	instance yamlfile.Field
	template yamlfile.Field
}

// membersOf returns nothing for a Stack that is past the limit.
func membersOf(stack *yamlfile.Node) (members []member) {
	spec := stack.Get("spec")
	instances, templates := spec.Get("instances").Entries(), spec.Get("workspaces").Entries()
	if len(instances)*len(templates) > maxMembers {
		return nil
	}
	for _, instance := range instances {
		for _, template := range templates {
			if own := instance.Value.Get("workspaces").Get(template.Name); own == nil || own.Kind != yamlfile.Null {
				members = append(members, member{memberName(stack, instance.Name, template.Name), instance, template})
			}
		}
	}
	return members
}

func memberName(stack *yamlfile.Node, instance, workspace string) string {
	return stack.Get("metadata").Get("name").Scalar() + "-" + instance + "-" + workspace
}

func (p *parser) stack(origin Origin, n *yamlfile.Node, limit int) {
	before := len(p.errs)
	failf := func(line int, format string, args ...any) { p.failf(origin.File, line, "stack: "+format, args...) }
	var stack Stack
	p.decodeForm(origin.File, "stack", n, &stack, &stack.APIVersion)
	spec := n.Get("spec")
	instances, templates := spec.Get("instances").Entries(), spec.Get("workspaces").Entries()
	switch count := len(instances) * len(templates); {
	case len(p.errs) > before:
		return
	case count == 0 || stack.Metadata.Name == "":
		failf(n.Line, "metadata.name, spec.workspaces and spec.instances are required")
	case count > maxMembers:
		failf(n.Line, "it would give %d Workspaces, and the limit is %d; split it", count, maxMembers)
	case !p.repeat(len(instances)*(spec.Get("workspaces").Weight()+spec.Get("values").Weight()) + len(templates)*sharedWeight(instances) + count*n.Get("metadata").Weight()):
		failf(n.Line, tooRepetitive)
	default:
		checkInstances(spec, failf)
	}
	if len(p.errs) > before {
		return
	}
	values := map[string]map[string]Value{}
	for _, instance := range instances {
		var own map[string]Value
		if merged := yamlfile.Merge(spec.Get("values"), instance.Value.Get("values")); merged != nil && merged.Kind == yamlfile.Map {
			yamlfile.Decode(merged, &own, yamlfile.Options{}) // both have decoded already
		}
		values[instance.Name] = own
	}
	members, present := membersOf(n), map[string]bool{}
	for _, m := range members {
		present[m.name] = true
	}
	for _, m := range members {
		if len(p.errs) < limit {
			p.member(origin, n, m, present, values[m.instance.Name])
		}
	}
}

const tooRepetitive = "Stacks and defaults would repeat over 2,000,000 values or 64 MB; apply the files in parts, or move large values into varFiles"

// repeat reports whether so much more may be repeated.
func (p *parser) repeat(weight int) bool {
	p.repeated += weight
	return p.repeated <= maxRepeated
}

// sharedWeight is that of what instances give to each of their Workspaces.
func sharedWeight(instances []yamlfile.Field) (weight int) {
	for _, instance := range instances {
		weight += instance.Value.Get("all").Weight() + instance.Value.Get("labels").Weight() + 3*instance.Value.Get("after").Weight()
	}
	return weight
}

func checkInstances(spec *yamlfile.Node, failf func(line int, format string, args ...any)) {
	instances, templates := namesOf(spec.Get("instances")), namesOf(spec.Get("workspaces"))
	known := func(line int, what, name string, names []string) {
		if _, found := slices.BinarySearch(names, name); !found {
			failf(line, "there is no %s %.80q%s", what, name, nearest.Hint(name, names))
		}
	}
	for _, instance := range spec.Get("instances").Entries() {
		for _, own := range instance.Value.Get("workspaces").Entries() {
			known(own.Line, "workspace", own.Name, templates)
		}
		for _, earlier := range cmp.Or(instance.Value.Get("after"), &yamlfile.Node{}).Items {
			known(earlier.Line, "instance", earlier.Text, instances)
		}
	}
}

func namesOf(n *yamlfile.Node) (names []string) {
	for _, f := range n.Entries() {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	return names
}

func text(line int, s string) *yamlfile.Node {
	return &yamlfile.Node{Kind: yamlfile.Text, Line: line, Text: s}
}

// member reads one Workspace of a Stack. present has the names of them all.
func (p *parser) member(origin Origin, stack *yamlfile.Node, m member, present map[string]bool, values map[string]Value) {
	instance, line := m.instance.Value, m.template.Line
	labels := yamlfile.Merge(stack.Get("metadata").Get("labels"), instance.Get("labels")).
		With("nigari.dev/stack", line, stack.Get("metadata").Get("name")).With("nigari.dev/instance", line, text(m.instance.Line, m.instance.Name))
	metadata := stack.Get("metadata").With("name", line, text(line, m.name)).With("labels", line, labels)
	document := stack.With("kind", line, text(line, KindWorkspace)).With("metadata", line, metadata)
	own := instance.Get("workspaces").Get(m.template.Name)
	origin.Line = line
	p.workspace(origin, document, []*yamlfile.Node{m.template.Value, instance.Get("all"), own}, func(w *Workspace, c *checker) {
		sibling := func(name string) string { return memberName(stack, m.instance.Name, name) }
		w.rename(func(name string) string {
			if present[sibling(name)] && stack.Get("spec").Get("workspaces").Get(name) != nil {
				return sibling(name)
			}
			return name
		})
		if from := w.Spec.MovedFrom; from != nil && own.Get("movedFrom") == nil && !strings.HasPrefix(from.Name, "//") {
			from.Name = sibling(from.Name)
		} else if from != nil { // an instance names the one Workspace that it was
			from.Name = "//" + strings.TrimPrefix(from.Name, "//")
		}
		for _, earlier := range cmp.Or(instance.Get("after"), &yamlfile.Node{}).Items {
			if twin := memberName(stack, earlier.Text, m.template.Name); present[twin] {
				w.Spec.After = append(w.Spec.After, LocalRef{twin})
			}
		}
		w.fillIn(c, values, m.instance.Name)
	})
}

// fillIn writes an instance's values into the expressions.
func (w *Workspace) fillIn(c *checker, values map[string]Value, instance string) {
	for name, text := range sorted(w.Spec.Expressions) {
		filled, err := expr.Rewrite(text, func(r expr.Reference) (string, error) {
			value, given := values[r.Name]
			switch {
			case r.Root != expr.Values:
				return "", nil
			case r.Name == "":
				return expr.Literal(cty.ObjectVal(Unwrapped(values))), nil
			case !given:
				return "", fmt.Errorf("the instance %s has no value %.80q%s", instance, r.Name,
					cmp.Or(nearest.Hint(r.Name, slices.Sorted(maps.Keys(values))), "; spec.values can give a default"))
			}
			return expr.Literal(value.Value), nil
		})
		if err != nil {
			c.failf("spec.expressions."+name, "spec.expressions.%.80s: %v", name, err)
			c.unread["spec.expressions."+name] = true
		}
		w.Spec.Expressions[name] = filled
	}
}
