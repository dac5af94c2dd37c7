package outputs_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/outputs"
)

// module is a directory in which the real binary runs.
type module struct {
	t   *testing.T
	dir string
}

func applied(t *testing.T, files map[string]string) module {
	m := module{t, t.TempDir()}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(m.dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m.tofu("apply", "-auto-approve")
	return m
}

func (m module) tofu(args ...string) []byte {
	m.t.Helper()
	cmd := exec.CommandContext(m.t.Context(), testenv.Tool(m.t, "tofu"), append(args, "-no-color")...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = m.dir, []string{"HOME=" + m.dir, "CHECKPOINT_DISABLE=1"}, &stderr
	return must(cmd.Output()).or(m.t, &stderr)
}

func (m module) state() (*outputs.State, error) {
	return outputs.FromState(bytes.NewReader(must(os.ReadFile(filepath.Join(m.dir, "terraform.tfstate"))).or(m.t)))
}

func (m module) printed() outputs.Set {
	return must(outputs.FromJSON(bytes.NewReader(m.tofu("output", "-json")))).or(m.t)
}

func TestAgreesWithOpenTofu(t *testing.T) {
	t.Parallel()
	text, number := cty.StringVal, cty.MustParseNumberVal
	want := outputs.Set{
		"big":        {Value: number("9007199254740993")},
		"decimal":    {Value: number("3.141592653589793238462643383279502884197")},
		"third":      {Value: number("1").Divide(number("3"))},
		"digits":     {Value: text("007")},
		"json_text":  {Value: text(`{"a": [1, 2]}`)},
		"template":   {Value: text("${var.x} and %{ if y }")},
		"lines":      {Value: tuple(text("first\n  \"second\" \\ \n"))},
		"accents":    {Value: text("Zürich 東京 🌱 <&>")},
		"empty_text": {Value: text("")},
		"no":         {Value: cty.False},
		"set":        {Value: cty.SetVal([]cty.Value{text("a"), text("b")})},
		"map":        {Value: cty.MapVal(members{"a.b": number("1"), "c d": number("2")})},
		"tuple":      {Value: tuple(text("a"), number("1"), cty.True)},
		"empty_list": {Value: cty.ListValEmpty(cty.String)},
		"dynamic":    {Value: cty.ObjectVal(members{"list": cty.ListValEmpty(cty.DynamicPseudoType), "null": cty.NullVal(cty.DynamicPseudoType)})},
		"nulls":      {Value: cty.ObjectVal(members{"text": cty.NullVal(cty.String), "list": list(text("a"), cty.NullVal(cty.String))})},
		"password":   {Value: text("correct-horse-battery"), Sensitive: true},
	}
	parent := applied(t, map[string]string{"main.tf": string(must(os.ReadFile("testdata/awkward/main.tf")).or(t))})
	state := must(parent.state()).or(t)
	same(t, want, state.Outputs)
	same(t, want, parent.printed())
	if state.Serial == 0 || len(state.Lineage) != 36 {
		t.Errorf("got serial %d, lineage %q", state.Serial, state.Lineage)
	}

	// OpenTofu writes a string of several lines as a heredoc, which cannot escape anything.
	delete(want, "lines")
	exported := string(must(json.Marshal(outputs.State{Serial: 1, Lineage: state.Lineage, Outputs: want})).or(t))
	child := applied(t, map[string]string{"exported.tfstate": exported, "main.tf": `
		data "terraform_remote_state" "parent" {
		  backend = "local"
		  config  = { path = "exported.tfstate" }
		}
		output "all" {
		  value     = data.terraform_remote_state.parent.outputs
		  sensitive = true
		}`})
	all := members{}
	for name, o := range want {
		all[name] = o.Value
	}
	same(t, outputs.Set{"all": {Value: cty.ObjectVal(all), Sensitive: true}}, must(child.state()).or(t).Outputs)
	if diff := cmp.Diff(string(child.tofu("output", "-state=exported.tfstate")), want.Text(false)); diff != "" {
		t.Errorf("text (-tofu +ours):\n%s", diff)
	}
}

func TestStateEncryptedByOpenTofuIsRecognised(t *testing.T) {
	t.Parallel()
	m := applied(t, map[string]string{"main.tf": `
		terraform {
		  encryption {
		    key_provider "pbkdf2" "key" {
		      passphrase = "correct-horse-battery"
		      iterations = 200000
		    }
		    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
		    state { method = method.aes_gcm.method }
		  }
		}
		output "id" { value = "a" }`})
	if _, err := m.state(); !errors.Is(err, outputs.ErrEncrypted) {
		t.Errorf("got %v, want ErrEncrypted", err)
	}
	same(t, outputs.Set{"id": {Value: cty.StringVal("a")}}, m.printed())
}
