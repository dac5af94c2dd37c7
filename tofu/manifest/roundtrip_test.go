package manifest_test

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func ignoreOrigin() cmp.Option { return cmpopts.IgnoreTypes(manifest.Origin{}) }

func everyField(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/every-field.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func objectsOf(set *manifest.Set) []any {
	objects := []any{}
	for _, list := range reflect.ValueOf(*set).Fields() {
		for _, obj := range list.Seq2() {
			objects = append(objects, obj.Interface())
		}
	}
	return objects
}

// checkRoundTrip takes set through YAML and JSON with Parse, and through encoding/json alone.
func checkRoundTrip(t interface{ Fatalf(string, ...any) }, set *manifest.Set, more ...cmp.Option) {
	options := append(cmp.Options{ignoreOrigin()}, more...)
	for name, write := range map[string]func(any) ([]byte, error){"f.yaml": manifest.YAML, "f.json": json.Marshal} {
		data, err := write(objectsOf(set))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, err := manifest.Parse(name, data, manifest.Options{})
		if diff := cmp.Diff(set, got, options); err != nil || diff != "" {
			t.Fatalf("%s\n%v\n%s", data, err, diff)
		}
	}
	var stored manifest.Set
	data, _ := json.Marshal(set)
	err := json.Unmarshal(data, &stored)
	if again, _ := json.Marshal(stored); err != nil || string(again) != string(data) || !cmp.Equal(set, &stored, options) {
		t.Fatalf("stored as %s\nthen as %s\n%v", data, again, err)
	}
}

func TestEveryFieldSurvives(t *testing.T) {
	text := everyField(t)
	set := mustParse(t, text)
	checkRoundTrip(t, set)

	written, _ := manifest.YAML(objectsOf(set))
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \n,{}[]\"'", r) }) {
		if word != "---" && !strings.Contains(string(written), word) {
			t.Errorf("%s was lost", word)
		}
	}
	if d := set.Workspaces[0].Spec.VarsFrom[0].Default; d == nil || !d.IsNull() {
		t.Errorf("default: null became %v", d)
	}
	neighbour := auth.Identity{Kind: auth.Workspace, Namespace: "infra", Name: "dns"}
	if set.RemoteStates[0].Sharing().Admits(neighbour) {
		t.Error("readers: [] admits a neighbour")
	}
}

func anyText() *rapid.Generator[string] {
	return rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "1.10", "007", "3", "no", "true", "null", "~", "<<", "a\nb\n", "${x}"}))
}

func anyValue(t *rapid.T, depth int) cty.Value {
	switch rapid.IntRange(0, 3+2*min(depth, 1)).Draw(t, "kind") {
	case 0:
		return cty.StringVal(anyText().Draw(t, "text"))
	case 1:
		return cty.MustParseNumberVal(rapid.StringMatching(`-?[1-9][0-9]{0,30}(\.[0-9]{1,30})?(e-?[0-9]{1,2}|e500)?`).Draw(t, "number"))
	case 2:
		return cty.BoolVal(rapid.Bool().Draw(t, "bool"))
	case 3:
		return cty.NullVal(cty.DynamicPseudoType)
	case 4:
		return cty.TupleVal(rapid.SliceOfN(values(depth-1), 0, 3).Draw(t, "items"))
	}
	return cty.ObjectVal(rapid.MapOfN(rapid.Map(anyText(), cty.NormalizeString), values(depth-1), 0, 3).Draw(t, "attributes"))
}

func values(depth int) *rapid.Generator[cty.Value] {
	return rapid.Custom(func(t *rapid.T) cty.Value { return anyValue(t, depth) })
}

func TestAnyContentSurvives(t *testing.T) {
	set := mustParse(t, everyField(t))
	set.Providers, set.Namespaces, set.RemoteStates = nil, nil, nil
	w := set.Workspaces[0]
	rapid.Check(t, func(t *rapid.T) {
		w.Metadata.Name = rapid.StringMatching(`[0-9ne][0-9eo._-]{0,4}`).Draw(t, "name")
		w.Metadata.Annotations = rapid.MapOfN(anyText(), anyText(), 1, 3).Draw(t, "annotations")
		w.Spec.Vars = map[string]manifest.Value{"v": {Value: anyValue(t, 3)}}
		w.Spec.VarsFrom[0].Default = &manifest.Value{Value: anyValue(t, 1)}
		w.Spec.Timeout = manifest.Duration(rapid.Int64Min(0).Draw(t, "timeout"))
		set.Secrets[0].Data["tls.key"] = append([]byte{}, rapid.SliceOf(rapid.Byte()).Draw(t, "secret")...)
		checkRoundTrip(t, set)
	})
}

func FuzzParse(f *testing.F) {
	for document := range strings.SplitSeq(everyField(f), "---\n") {
		f.Add([]byte(document))
	}
	f.Add([]byte(`{"kind": "List", "items": [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"k": 1.0}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		set, err := manifest.Parse("f", data, manifest.Options{})
		if errs, _ := errors.AsType[manifest.Errors](err); err != nil {
			if len(errs) == 0 || errs[0].File != "f" {
				t.Fatalf("a fault has no place: %v", err)
			}
			return
		}
		if err := set.Validate(); err != nil {
			t.Fatalf("Parse passed what Validate refuses: %v", err)
		}
		checkRoundTrip(t, set, cmpopts.EquateEmpty())
	})
}
