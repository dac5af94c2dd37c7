package reference_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/nigari-dev/nigari/internal/dev/reference"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheManifestsReferenceIsCurrent(t *testing.T) {
	schema, page, err := reference.Manifests(testenv.Root())
	if err != nil {
		t.Fatal(err)
	}
	testenv.Generated(t, "adapters/runner/schema.json", schema)
	testenv.Generated(t, "docs/reference/manifests.md", page)
	for _, row := range regexp.MustCompile(`(?m)^.* \|  \|$`).FindAllString(page, -1) {
		t.Errorf("a field has no comment: %s", row)
	}
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	text, _, _ := reference.Manifests(testenv.Root())
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(strings.NewReader(text)))); err != nil {
		t.Fatal(err)
	}
	schema := must(compiler.Compile("schema.json"))

	const head = "apiVersion: nigari.dev/v1alpha1\nkind: Workspace\nmetadata: {name: 7, uid: x}\n"
	valid := map[string]bool{
		head + "spec: {module: {source: .}, vars: null, outputs: {readers: [a, {token: b}]}}\nstatus: {}": true,
		"[{apiVersion: nigari.dev/v1alpha1, kind: Namespace, metadata: {name: a}}]":                       true,
		"{kind: List, items: [{kind: Workspace}]}":                                                        false,
		"kind: Workspce": false,
		head:             false,
		head + "spec: {module: {source: .}, dependOn: []}":            false,
		head + "spec: {module: {source: .}, approval: never}":         false,
		head + "spec: {module: {source: .}, timeout: soon}":           false,
		head + "spec: {module: {source: .}, providers: [{}]}":         false,
		head + "spec: {module: {source: .}, suspend: [true]}":         false,
		"{apiVersion: v2, kind: Secret, metadata: {name: a}}":         false,
		"{apiVersion: v1, kind: Secret, metadata: {name: a}, dat: 1}": false,
	}
	// Every manifest in the manual must pass both.
	inManual := 0
	for _, page := range append(must(filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))), filepath.Join(testenv.Root(), "README.md")) {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			for document := range strings.SplitSeq(block[1], "\n---\n") {
				if strings.Contains(document, "\nkind: ") && !strings.Contains(document, "fluxcd.io") && !strings.Contains(document, "kind: Defaults") {
					valid[document] = true
					inManual++
				}
			}
		}
	}
	if inManual < 10 {
		t.Errorf("only %d manifests were found in the manual", inManual)
	}
	for document, want := range valid {
		var tree any
		if err := yaml.Unmarshal([]byte(document), &tree); err != nil {
			t.Fatal(err)
		}
		bySchema := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(tree))))))
		_, byParser := manifest.Parse("a.yaml", []byte(document), manifest.Options{})
		if (bySchema == nil) != want || (byParser == nil) != want {
			t.Errorf("%s\nthe schema says: %v\nthe parser says: %v", document, bySchema, byParser)
		}
	}
}
