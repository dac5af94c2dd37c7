package run

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/nigari-dev/nigari/tofu/internal/lockfile"
	"github.com/nigari-dev/nigari/tofu/internal/statescan"
	"github.com/nigari-dev/nigari/tofu/run/internal/evidence"
	"github.com/nigari-dev/nigari/tofu/run/internal/tuning"
)

// A module can write these files, so no content may bring its supervisor down.
func FuzzFilesThatOpenTofuLeaves(f *testing.F) {
	f.Add([]byte(`{"version":4,"outputs":{"o":{"value":[1],"sensitive":true}},"resources":[{"provider":"provider[\"a/b\"]","instances":[{"attributes":{"a":{"value":["s"],"type":["list","string"]}},"sensitive_attributes":[[{"value":"a"},{"value":{"value":0,"type":"number"}}]]}]}]}`))
	f.Add([]byte(`{"@message":"","type":"log","state":{"version":4}}` + "\n" + `{"@level`))
	f.Add([]byte("provider \"a/b\" {\n  version = \"1.0.0\"\n  hashes = [\"h1:a\"]\n}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		facts := statescan.Scan(data)
		facts.SensitiveTexts()
		facts.ProviderAddresses()
		facts.ResourceTypes()
		if statescan.IsState(data) && facts.Encryption == "" && !statescan.IsState(statescan.Storable(data)) {
			t.Errorf("mending spoiled the state: %s", statescan.Storable(data))
		}
		if e, _ := evidence.Examine(bytes.NewReader(data)); e.Torn && e.ProvesComplete() {
			t.Error("output with a gap proves an apply complete")
		}
		entries, _ := lockfile.Parse(data)
		for _, e := range entries {
			again, err := lockfile.Parse(lockfile.WithHashes(data, e, []string{"zh:more"}))
			if err == nil && !slices.EqualFunc(entries, again, func(a, b lockfile.Entry) bool { return a.Address == b.Address }) {
				t.Errorf("more checksums changed the providers: %v", again)
			}
		}
	})
}

func FuzzConfigWords(f *testing.F) {
	f.Add([]byte(`{"Modules":[{"Dir":"."},{"Dir":"../.."},{"Dir":"/"}]}`), "# \\u0061")
	f.Add([]byte(`{"Modules":[{"Dir":"."}]}`), "a-b")
	tree := f.TempDir()
	f.Fuzz(func(t *testing.T, record []byte, text string) {
		if err := os.WriteFile(filepath.Join(tree, "main.tf"), []byte(text+`"a_b-c"`+text), 0o600); err != nil {
			t.Fatal(err)
		}
		if s := tuning.SurveyConfig(tree, ".", record); !s.MayName("a_b-c") {
			t.Errorf("it found only %v", s)
		}
	})
}
