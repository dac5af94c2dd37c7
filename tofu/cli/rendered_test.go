package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/tofu/cli"
)

// renderedDiff plans with the variable "secret", and hides that and the former secrets.
func renderedDiff(t *testing.T, tofu *cli.Tofu, secret string, former ...string) string {
	t.Helper()
	vars, err := json.Marshal(map[string]string{"secret": secret})
	check(t, err)
	write(t, tofu, "terraform.tfvars.json", string(vars))
	rendered, _, err := tofu.PlanRendered(t.Context(), "plan", cli.PlanOptions{})
	check(t, err)
	p, err := tofu.Show(t.Context(), "plan")
	check(t, err)
	p.Rendered = rendered
	diff := p.Diff(mask.New(append(former, secret)...).String)
	if strings.Count(diff, "\n") != strings.Count(rendered, "\n") {
		t.Errorf("the lines have moved:\n%s", diff)
	}
	return diff
}

func wantMasked(t *testing.T, diff string, shown ...string) {
	t.Helper()
	if strings.Contains(diff, "ZQX") {
		t.Errorf("a secret shows:\n%s", diff)
	}
	for _, text := range shown {
		if !strings.Contains(diff, text) {
			t.Errorf("%q is missing:\n%s", text, diff)
		}
	}
}

func TestSecretThatYAMLFoldsOverLinesIsMasked(t *testing.T) {
	tofu := newTofu(t, "tofu", `
variable "secret" {}
resource "terraform_data" "a" { input = yamlencode({ phrase = var.secret, size = "large" }) }`)
	old := strings.Repeat("ZQXword ", 25) + "ZQXold"
	wantMasked(t, renderedDiff(t, tofu, old), `"phrase": "(sensitive)`, `"size": "large"`)
	check(t, tofu.Apply(t.Context(), "plan"))
	// Only the last line differs, so each secret is whole on one side alone.
	wantMasked(t, renderedDiff(t, tofu, strings.Replace(old, "ZQXold", "ZQXnew", 1), old), `-   (sensitive)"`, `+   (sensitive)"`, `"size": "large"`)
}

func TestPartsOfASecretInJSONHideNothingElse(t *testing.T) {
	const secret = `{"engine": "postgres", "port": 5432, "user": "ZQXuser"}`
	const database = `resource "terraform_data" "postgres" { input = { engine = "postgres", from_port = 5432 } }` + "\n"
	shown := []string{`terraform_data.postgres will`, `engine    = "postgres"`, `from_port = 5432`}
	t.Run("rendered", func(t *testing.T) {
		tofu := newTofu(t, "tofu", database+`
variable "secret" {}
resource "terraform_data" "a" { input = [var.secret, jsonencode({ inner = var.secret, more = [var.secret] })] }`)
		wantMasked(t, renderedDiff(t, tofu, secret), shown...)
	})
	t.Run("marked", func(t *testing.T) {
		tofu := newTofu(t, "tofu", database+`
variable "secret" { sensitive = true }
resource "terraform_data" "a" { triggers_replace = [var.secret, jsonencode({ port = "postgres" })] }`)
		wantMasked(t, renderedDiff(t, tofu, secret), append(shown, `port = "postgres"`)...)
	})
}
