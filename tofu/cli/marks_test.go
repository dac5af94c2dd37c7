package cli_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/diffmarks"
	"github.com/nigari-dev/nigari/tofu/cli"
)

// randomValue draws its shape from one source, and now and then a leaf or a length from another.
func randomValue(shape, change *rand.Rand, depth int) any {
	pick := func(n int) int {
		if usual := shape.IntN(n); change.IntN(4) > 0 {
			return usual
		}
		return change.IntN(n)
	}
	word := func() string {
		return []string{"- keep", "+ 1", "~ x", "EOT", "a", "# b", "  - deep", "k = <<-EOT", ""}[pick(9)]
	}
	parts := func() (parts []any) {
		for range 4 {
			if part := randomValue(shape, change, depth-1); pick(5) > 0 {
				parts = append(parts, part)
			}
		}
		return parts
	}
	switch kind := shape.IntN(3 + 3*min(depth, 1)); kind {
	case 0:
		return pick(3)
	case 1:
		return word()
	case 2:
		return strings.Join([]string{"first", word(), word(), word(), "last"}, "\n")
	case 3:
		return append([]any{0}, parts()...)
	default:
		object := map[string]any{"fixed": true}
		for i, part := range parts() {
			object[fmt.Sprint("k", i)] = part
		}
		if text, _ := json.Marshal(object); kind == 5 {
			return string(text)
		}
		return object
	}
}

func TestMarkedLinesAreThoseThatOpenTofuColours(t *testing.T) {
	const resources = 150
	var main strings.Builder
	main.WriteString(`locals { all = jsondecode(file("values.json")) }` + "\n")
	for i := range resources {
		fmt.Fprintf(&main, "resource \"terraform_data\" \"r%d\" { input = { value = local.all[%[1]d], set = toset([for k in [0, 1, 2] : jsonencode(local.all[(%[1]d + k) %% %d])]) } }\n", i, resources)
	}
	tofu := newTofu(t, "tofu", main.String())
	check(t, tofu.Init(t.Context(), cli.InitOptions{}))
	var rendered string
	for seed := range uint64(2) {
		var values []any
		for i := range uint64(resources) {
			values = append(values, randomValue(rand.New(rand.NewPCG(1, i)), rand.New(rand.NewPCG(seed+2, i)), 2))
		}
		text, err := json.Marshal(values)
		check(t, err)
		write(t, tofu, "values.json", string(text))
		rendered, _, err = tofu.PlanRendered(t.Context(), "plan", cli.PlanOptions{})
		check(t, err)
		if seed == 0 {
			check(t, tofu.Apply(t.Context(), "plan"))
		}
	}
	p, err := tofu.Show(t.Context(), "plan")
	check(t, err)
	p.Rendered = rendered
	var got, want []string
	diff := p.Diff(nil)
	marks := diffmarks.Of(diff)
	for i, line := range strings.Split(strings.TrimSuffix(diff, "\n"), "\n") {
		if marks[i] != ' ' && marks[i] != diffmarks.Heading {
			got = append(got, line)
		}
	}

	show := exec.CommandContext(t.Context(), tofu.Binary, "show", "plan")
	show.Dir, show.Env = tofu.Dir, tofu.Env
	shown, err := show.Output()
	check(t, err)
	_, actions, _ := strings.Cut(string(shown), "will perform the following actions:")
	colour, symbol := regexp.MustCompile("\x1b\\[[0-9;]*m"), regexp.MustCompile("^(\x1b\\[0m| )*\x1b\\[3[123]m[-+~]\x1b")
	for line := range strings.SplitSeq(actions, "\n") {
		if symbol.MatchString(line) {
			want = append(want, colour.ReplaceAllString(line, ""))
		}
	}
	if len(want) < 1000 {
		t.Fatalf("only %d lines differ", len(want))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
