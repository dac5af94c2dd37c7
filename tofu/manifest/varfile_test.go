package manifest_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

func TestVarFileFormatsAgree(t *testing.T) {
	const want = `{"big":18446744073709551617,"id":"012","motd":"a\nb\n","none":null,"tags":{"n":[-0.1,true]}}`
	const hcl = "# note\nbig = 18446744073709551617\nid = \"012\"\nnone = null\ntags = {\n  n = [-0.1, true]\n}\nmotd = <<-EOT\n  a\n  b\nEOT"
	for name, text := range map[string]string{
		"a.tfvars":       hcl,
		"windows.tfvars": "\ufeff" + strings.ReplaceAll(hcl, "\n", "\r\n"),
		"a.tfvars.json":  `{"//": "note",` + want[1:],
		"A.YML":          "---\nbig: 18446744073709551617\nid: 012\nnone:\ntags: {n: [-0.1, true]}\nmotd: |\n  a\n  b\n---\n",
	} {
		vars, err := manifest.ParseVarFile(name, []byte(text))
		if got, _ := json.Marshal(vars); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestVarFileFaultsHaveALineAndNoValue(t *testing.T) {
	for _, tc := range []struct{ name, text, want string }{
		{"f.tfvars", "a = 1\nb = hunter2", "f.tfvars:2: variable b: Variables not allowed; text goes in double quotes"},
		{"f.tfvars", `a = upper("hunter2")`, "f.tfvars:1: variable a: Function calls not allowed"},
		{"f.tfvars", "a = 1\na = 2", "f.tfvars:2: Attribute redefined"},
		{"f.tfvars", "a {\n}", `f.tfvars:1: Unexpected "a" block`},
		{"f.tfvars", `a = "\hunter2"`, "f.tfvars:1: Invalid escape sequence"},
		{"f.tfvars", "a = 1/0", "f.tfvars:1: variable a:"},
		{"f.tfvars", `a = "${1e999999999} "`, "out of range"},
		{"f.tfvars", "a = [\nfor x in [1] : x]", "f.tfvars:2: a file of variables cannot have a loop"},
		{"f.tfvars", "a = true ? 1 : 2", "a condition"},
		{"f.tfvars", "a = " + strings.Repeat("(]", 101), "nested more than 100"},
		{"f.tfvars", "a = " + strings.Repeat("!", 10_001), "operators"},
		{"f.tfvars", "a = <<E\n" + strings.Repeat("x\n", 5001) + "E", "more than 5000 lines"},
		{"f.tfvars", strings.Repeat("#", 1<<20+1), "larger than 1 MiB"},
		{"f.yaml", "- hunter2", "f.yaml:1: the document must be a map, not a list"},
		{"f.yaml", "a: 1\n---\nb: 2", "f.yaml:3: a file of variables has one document"},
		{"f.yaml", "{a:hunter2}", "f.yaml:1: this key cannot name a variable"},
		{"f.json", "{\"a\": 1,\n\"a\": 2}", `f.json:2: duplicate key "a"`},
	} {
		_, err := manifest.ParseVarFile(tc.name, []byte(tc.text))
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q:\n got %v\nwant %s", tc.text, err, tc.want)
		}
	}
}

func FuzzParseVarFile(f *testing.F) {
	f.Add([]byte("a = {b = [1, -2.5 * 2, \"x${1}\"]}\nc = <<E\nd\nE\n"))
	f.Add([]byte("a: {b: [1, 1.10, ~]}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"f.tfvars", "f.yaml"} {
			vars, err := manifest.ParseVarFile(name, data)
			if err != nil {
				continue
			}
			var again map[string]manifest.Value
			stored, err := json.Marshal(vars)
			if err == nil {
				err = json.Unmarshal(stored, &again)
			}
			if diff := cmp.Diff(vars, again); err != nil || diff != "" {
				t.Fatalf("%s: %v\n%s", stored, err, diff)
			}
		}
	})
}
