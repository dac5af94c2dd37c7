package workspacename_test

import (
	"bytes"
	"testing"

	"github.com/nigari-dev/nigari/internal/workspacename"
)

func TestLineFindsReferencesAndNoMereMention(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       int
	}{
		{"a.tf", "\r\na = terraform.workspace", 2},
		{"a.tofu", `a = "db-${tofu.workspace}"`, 1},
		{"a.tf", "a = <<E\n%{ if terraform[\"workspace\"] == 1 }x%{ endif }\nE\n", 2},
		{"a.tf", "# terraform.workspace\na = \"terraform.workspace $${tofu.workspace}\"", 0},
		{"a.tf", "a = [var.terraform.workspace, terraform.workspace-id, my-tofu.workspace]", 0},
		{"a.tf.json", "{\"locals\": {\n\"a\": \"${lower(terraform.workspace)}\"}}", 2},
		{"a.tf.json", `{"//": "terraform.workspace"}`, 0},
	} {
		if got := workspacename.Line(c.name, []byte(c.text)); got != c.want {
			t.Errorf("Line(%q) = %d, want %d", c.text, got, c.want)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add([]byte("a = terraform.workspace"))
	f.Add([]byte(`"${tofu["workspace`))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, name := range []string{"a.tf", "a.tf.json"} {
			if workspacename.Line(name, text) != 0 && !bytes.Contains(text, []byte("workspace")) {
				t.Errorf("%s has a reference in %q", name, text)
			}
		}
	})
}
