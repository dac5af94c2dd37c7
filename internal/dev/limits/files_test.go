package limits_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const head = "apiVersion: nigari.dev/v1alpha1\nkind: Workspace\nspec:\n  module: {source: 'oci://registry.example/a'}\n"

func parse(text string) error {
	return second(manifest.Parse("a.yaml", []byte(text), manifest.Options{}))
}

func withVars(vars string) error { return parse(head + "  vars: " + vars + "\nmetadata: {name: a}\n") }

func stack(instances, values int) error {
	return parse("{apiVersion: nigari.dev/v1alpha1, kind: Stack, metadata: {name: s}, spec: {workspaces: {w: {module: {source: ./m}, vars: {a: [" + strings.Repeat("a,", values) +
		"]}}}, instances: {" + joined(instances, func(i int) string { return fmt.Sprintf("i%d: {}", i) }) + "}}}")
}

func tfvars(text string) error { return second(manifest.ParseVarFile("a.tfvars", []byte(text))) }

func TestFiles(t *testing.T) {
	tryAll(t, []trial{
		{"a YAML or JSON file", 8 << 20, 8<<20 + 1, "8 MiB", func(_ *testing.T, n int) error {
			return parse(padded(head+"metadata: {name: a}", n))
		}},
		{"its lines and values", 999_000, 1_000_001, "1000000", func(_ *testing.T, n int) error {
			return withVars("{a: [" + strings.Repeat("a,", n) + "]}")
		}},
		{"its nesting", 96, 101, "100", func(_ *testing.T, n int) error { return withVars("{a: " + nested("[", "", "]", n) + "}") }},
		{"its text, with aliases expanded", 30, 33, "alias", func(_ *testing.T, n int) error {
			return withVars("{a: &a " + strings.Repeat("a", 1<<20) + ", b: [" + strings.Repeat("*a, ", n) + "]}")
		}},
		{"an object's name", 128, 129, "128", func(_ *testing.T, n int) error {
			return parse(head + "metadata: {name: " + strings.Repeat("a", n) + "}")
		}},
		{"a label's value", 256, 257, "256", func(_ *testing.T, n int) error {
			return parse(head + "metadata: {name: a, labels: {a: " + strings.Repeat("a", n) + "}}")
		}},
		{"the Workspaces of a Stack", 10_000, 10_001, "the limit is 10000", func(_ *testing.T, n int) error { return stack(n, 1) }},
		{"the values that Stacks and defaults repeat", 0, 2001, "2,000,000 values", func(_ *testing.T, n int) error { return stack(n, 1000) }},
		{"an expression", 16 << 10, 16<<10 + 1, "16 KiB", func(_ *testing.T, n int) error {
			return parse(head + "  expressions: {a: '" + nested("[", "", "]", n/2) + strings.Repeat(" ", n%2) + "'}\nmetadata: {name: a}")
		}},
		{"the values that it handles", 200, 1000, "a million values", func(_ *testing.T, n int) error {
			return second(must(expr.Parse(fmt.Sprintf("[for a in range(%d) : [for b in range(500) : b]]", n))).Evaluate(nil))
		}},
		{"an object's expressions", 500, 501, "over 500", func(_ *testing.T, n int) error {
			return parse(head + "  expressions: {" + joined(n, func(i int) string { return fmt.Sprintf("a%d: '1'", i) }) + "}\nmetadata: {name: a}")
		}},
		{"a `.tfvars` file", 1 << 20, 1<<20 + 1, "1 MiB", func(_ *testing.T, n int) error { return tfvars(padded("a = 1", n)) }},
		{"its operators", 10_000, 10_001, "10000 operators", func(_ *testing.T, n int) error { return tfvars("a = 1" + strings.Repeat(" + 1", n)) }},
		{"the lines of one of its strings", 5000, 5001, "5000 lines", func(_ *testing.T, n int) error {
			return tfvars("a = <<E\n" + strings.Repeat("a\n", n) + "E\n")
		}},
		{"a Secret's value from a file, or a `lockFile`", 1 << 20, 1<<20 + 1, "2 faults", func(t *testing.T, n int) error {
			dir := testtree.Files{
				"value":  padded("", n),
				"a.yaml": head + "  lockFile: value\nmetadata: {name: a}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: a}, from: {a: {file: value}}}",
			}.Dir(t)
			faults := nigari.Load([]string{filepath.Join(dir, "a.yaml")}, nigari.LoadOptions{}).Faults
			if strings.Count(faults.Error(), "1 MiB") == 2 {
				return &manifest.Error{Message: "2 faults"}
			}
			return faults.Err()
		}},
		{"a credential helper's answer", 64 << 10, 64<<10 + 1, "64 KiB", func(t *testing.T, n int) error {
			dir := testtree.Files{"answer": `{"A": "` + strings.Repeat("a", n-9) + `"}`}.Dir(t)
			helper := nigari.HelperCommand(`cat "$DIR/answer"`, append(os.Environ(), "DIR="+dir))
			return second(helper.Credentials(t.Context(), manifest.Key{}, workspace.ForPlan))
		}},
	})
}
