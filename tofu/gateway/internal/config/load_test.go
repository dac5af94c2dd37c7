package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/tofu/gateway/internal/config"
)

func FuzzAFaultNamesTheFileAndNoVariablesValue(f *testing.F) {
	f.Add("api: {base_path: '/a/{namespace}'}\nprovider: {source: a/b, timeout: 1m, config: {a: [\"${A}$$\"]}, env: {B: '${B}'}}\n" +
		"namespaces: {vault: {address: '${A}', token: '${A}', path: 'a/{namespace}'}}\n" +
		"resources: {b_c: {attributes: {d: {pattern: '^a', enum: [a], default: ns}}}}\nerrors: [{match: a, code: b, status: 409}]")
	f.Add("provider: {binary_path: terraform-provider-a_v1}\ndata_sources: {a_b: {}}\nmcp: {enabled: true, prompts: [{name: a, text: b}]}")
	path := filepath.Join(f.TempDir(), "gateway.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		const value = "\x01the value\x01"
		if strings.Contains(text, "documents") || strings.Contains(text, "the value") { // documents are other files
			t.Skip()
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := config.Load(path)
		if err == nil {
			_, err = file.Expand(func(name string) (string, bool) { return value, name == "A" })
		}
		if err != nil && (!strings.HasPrefix(err.Error(), path) || strings.Contains(err.Error(), "the value\\x01") || strings.Contains(err.Error(), value)) {
			t.Error(err)
		}
	})
}
