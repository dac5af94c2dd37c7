// Package starter writes a first manifest for a module.
package starter

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
)

// Workspace is what is known of the one to write.
type Workspace struct {
	Name string
	// Namespace is left out if it is empty.
	Namespace string
	Source    string
	// StateFrom is the path of a state that the module has, if it has one.
	StateFrom string
	// OtherStates tells that the module has states of OpenTofu's own workspaces.
	OtherStates bool
	Declared    module.Declarations
	// AllVariables lists the optional variables even if there are more than a few.
	AllVariables bool
}

// few is how many optional variables are listed unasked.
const few = 5

// Todo names what its author must still supply.
func (w Workspace) Todo() (names []string) {
	if w.StateFrom == "" && (w.OtherStates || w.Declared.Backend != nil) {
		names = append(names, "stateFrom")
	}
	for _, name := range slices.Sorted(maps.Keys(w.Declared.Variables)) {
		if w.Declared.Variables[name].Required {
			names = append(names, name)
		}
	}
	return names
}

// Manifest returns a valid manifest. Each listed variable stands in a comment, but for one that is
// required, sensitive and no collection: that is taken from the environment, through a Secret.
func (w Workspace) Manifest() string {
	var out, secrets strings.Builder
	w.header(&out, manifest.APIVersion, manifest.KindWorkspace)
	fmt.Fprintf(&out, "spec:\n  module:\n    source: %s\n", scalar(w.Source))
	switch b := w.Declared.Backend; {
	case w.StateFrom != "":
		fmt.Fprintf(&out, "  # The first run adopts this state, and so creates nothing again.\n  stateFrom: %s\n", scalar(w.StateFrom))
	case b != nil:
		comment(&out, "  ", fmt.Sprintf("REQUIRED: the module has its own %q backend. Give the path or URL of its state, such as "+
			"s3://BUCKET/KEY, or of a file from `tofu state pull`. If there is none, write backend: replace.", b.Type))
		out.WriteString("  # stateFrom:\n")
	case w.OtherStates:
		out.WriteString("  # REQUIRED: the module has states in terraform.tfstate.d. Give the path of the one that you mean.\n  # stateFrom:\n")
	}
	out.WriteString("  approval: destructive # a plan that deletes or replaces waits for a person\n")

	variables, heading := w.Declared.Variables, "  vars:\n"
	names := slices.Sorted(maps.Keys(variables))
	optional := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return variables[name].Required }))
	brief := optional > few && !w.AllVariables
	var fromSecret []string
	for _, required := range []bool{true, false} {
		for _, name := range names {
			switch v := variables[name]; {
			case v.Required != required, brief && !required:
			case v.Required && v.Sensitive && takesText(v) && plainName.MatchString(name):
				fromSecret = append(fromSecret, name)
			default:
				out.WriteString(heading)
				heading = ""
				comment(&out, "    ", describe(v))
				fmt.Fprintf(&out, "    # %s:\n", scalar(name))
			}
		}
	}
	if brief {
		fmt.Fprintf(&out, "%s    # It has %d optional variables, which `nigari init --all-variables` lists.\n", heading, optional)
	}
	if len(fromSecret) > 0 {
		out.WriteString("  varsFrom:\n")
		secrets.WriteString("---\n")
		w.header(&secrets, manifest.SecretAPIVersion, manifest.KindSecret)
		secrets.WriteString("from:\n")
	}
	for _, name := range fromSecret {
		comment(&out, "    ", describe(variables[name]))
		fmt.Fprintf(&out, "    - secretRef: {name: %s, key: %s}\n", scalar(w.Name), scalar(name))
		fmt.Fprintf(&secrets, "  %s: {env: %s}\n", scalar(name), scalar("TF_VAR_"+strings.ReplaceAll(name, "-", "_")))
	}
	return out.String() + secrets.String()
}

func takesText(v module.Variable) bool {
	return slices.Contains([]string{"", "any", "string", "number", "bool"}, v.Type)
}

// plainName can be both a Secret's key and a part of an environment variable's name.
var plainName = regexp.MustCompile(`^[A-Za-z_][\w-]{0,127}$`)

func (w Workspace) header(out *strings.Builder, apiVersion, kind string) {
	fmt.Fprintf(out, "apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", apiVersion, kind, scalar(w.Name))
	if w.Namespace != "" {
		fmt.Fprintf(out, "  namespace: %s\n", scalar(w.Namespace))
	}
}

func describe(v module.Variable) string {
	facts := []string{"optional", cmp.Or(v.Type, "any")}
	if v.Required {
		facts[0] = "REQUIRED"
	}
	if v.Sensitive {
		facts = append(facts, "sensitive")
	}
	return strings.TrimSuffix(strings.Join(facts, ", ")+": "+v.Description, ": ")
}

// comment fills lines with a module's words, of which none can end the comment.
func comment(out *strings.Builder, indent, text string) {
	const width = 96
	line := indent + "#"
	for word := range strings.FieldsFuncSeq(strings.ToValidUTF8(text, " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		if len(line)+len(word) >= width && line != indent+"#" {
			out.WriteString(line + "\n")
			line = indent + "#"
		}
		line += " " + word
	}
	out.WriteString(line + "\n")
}

var plainScalar = regexp.MustCompile(`^[\w./][\w./-]*(://[\w./-]+)?$`)

// scalar writes text on one line, for a field that takes any scalar as it was typed.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") && !strings.HasPrefix(text, "...") {
		return text
	}
	return fmt.Sprintf("%q", strings.ToValidUTF8(text, "\uFFFD")) // Go's escapes are among YAML's
}

// Name makes a Workspace's name of the last element of a module's source.
func Name(source string) string {
	source, _, _ = strings.Cut(source, "?")
	last := strings.TrimRight(source, `/\`)
	last = last[strings.LastIndexAny(last, `/\`)+1:]
	if end := strings.IndexAny(last, ":@"); end >= 0 {
		last = last[:end]
	}
	last = regexp.MustCompile(`[^a-z0-9_.-]+`).ReplaceAllString(strings.ToLower(strings.TrimSuffix(last, ".git")), "-")
	last = strings.Trim(last, "-_.")
	return cmp.Or(last[:min(len(last), 120)], "main")
}
