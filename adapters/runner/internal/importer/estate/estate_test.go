package estate_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func ExampleBackend_State() {
	text := cty.StringVal
	for _, b := range []estate.Backend{
		{Type: "s3", Config: map[string]cty.Value{"bucket": text("acme"), "key": text("./a b"), "region": text("eu-west-1"), "secret_key": text("x")}},
		{Type: "gcs", Config: map[string]cty.Value{"bucket": text("acme"), "prefix": text("dev/vpc")}},
		{Type: "azurerm", Config: map[string]cty.Value{"storage_account_name": text("acme"), "container_name": text("state"), "key": text("vpc")}},
		{Type: "consul"},
	} {
		fmt.Println(b.State("."))
	}
	// Output:
	// s3://acme/a%20b?region=eu-west-1 <nil>
	// gs://acme/dev/vpc/default.tfstate <nil>
	// azblob://state/vpc?storage_account=acme <nil>
	// <nil> nigari cannot read a state in the consul backend
}

func TestFoldersGetNamesOfTheirOwn(t *testing.T) {
	e := estate.New(t.TempDir())
	first, second := e.Name(filepath.Join(e.Dir, "Dev", "vpc")), e.Name(filepath.Join(e.Dir, "dev-vpc"))
	if first != "dev-vpc" || second == first {
		t.Errorf("the names are %s and %s", first, second)
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"", "007", "1e3", "True", "null", "~", "a: b", "a #b", "x,y", "it's \"so\"", "a\n  b\n", "a\n\n", " a\nb", "a\n\tb", "a\n \nb", "\u2028", "<<", "2027-01-01", "./a:"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || cty.StringVal(text).AsString() != text || len(text) > 200 {
			t.Skip("no value of OpenTofu's, or too long for a key")
		}
		e := estate.New(t.TempDir())
		e.Add(filepath.Join(e.Dir, "a")).Spec = estate.Map{
			"module": estate.Map{"source": "acme/vpc/aws"},
			"vars":   estate.Map{"a": text, "b": []any{text}, "c": estate.Map{text: text}, "d": true},
		}
		file := e.Files(e.Dir, "")["a.yaml"]
		set, err := manifest.Parse("a.yaml", []byte(file), manifest.Options{})
		if err != nil {
			t.Fatalf("%v in:\n%s", err, file)
		}
		v := cty.StringVal(text)
		want := cty.ObjectVal(map[string]cty.Value{"a": v, "b": cty.TupleVal([]cty.Value{v}), "c": cty.ObjectVal(map[string]cty.Value{text: v}), "d": cty.True})
		if got := cty.ObjectVal(manifest.Unwrapped(set.Workspaces[0].Spec.Vars)); !got.RawEquals(want) {
			t.Errorf("it reads as %#v:\n%s", got, file)
		}
	})
}
