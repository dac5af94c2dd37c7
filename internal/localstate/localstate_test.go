package localstate

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const managed = `{"version": 4, "resources": [{"mode": "managed", "instances": [{}]}]}`

func TestOnlyAStateWithNoResourceIsEmpty(t *testing.T) {
	for text, want := range map[string]bool{
		"":                                true,
		"\r\n":                            true,
		`{"version": 4, "resources": []}`: true,
		"\ufeff" + `{"version": 4}`:       true,
		strings.Replace(managed, "managed", "data", 1): true,
		strings.Replace(managed, "{}", "", 1):          true,
		managed:                                        false,
		managed[:20]:                                   false,
		`{"version": 3, "modules": [{}]}`:              false,
		`{"encrypted_data": "AAAA"}`:                   false,
	} {
		if got := isEmpty(strings.NewReader(text)); got != want {
			t.Errorf("isEmpty(%q) = %v", text, got)
		}
	}
}

func TestFindListsTheStatesOfAllWorkspaces(t *testing.T) {
	dir := t.TempDir()
	want := []string{"terraform.tfstate", "terraform.tfstate.d/prod/terraform.tfstate"}
	for name, text := range map[string]string{
		want[0]: managed, want[1]: managed, "terraform.tfstate.backup": managed,
		"terraform.tfstate.d/new/terraform.tfstate": "", "terraform.tfstate.d/.DS_Store": "x",
	} {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := Find(dir); !slices.Equal(got, want) {
		t.Errorf("Find = %q", got)
	}
}

func FuzzIsEmpty(f *testing.F) {
	f.Add([]byte(`"x"`))
	f.Fuzz(func(t *testing.T, value []byte) {
		doc := slices.Concat([]byte(strings.TrimSuffix(managed, "}")+`, "outputs": `), value, []byte("}"))
		if !bytes.Contains(value, []byte(",")) && isEmpty(bytes.NewReader(doc)) {
			t.Errorf("%s is empty", doc)
		}
	})
}
