package testenv

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"
)

// LookProvider returns the program of a provider in [Mirror], such as "random".
func LookProvider(name string) (string, error) {
	found, _ := filepath.Glob(filepath.Join(Root(), ".tools", "plugins", "registry.opentofu.org", "hashicorp", name,
		"*", runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-*"))
	if len(found) == 0 {
		return "", fmt.Errorf("the provider %s is missing: run `make tools`", name)
	}
	return found[len(found)-1], nil
}

// ProviderPath is [LookProvider] for a test that cannot run without the provider.
func ProviderPath(t testing.TB, name string) string {
	t.Helper()
	path, err := LookProvider(name)
	if err != nil {
		Missing(t, "the provider "+name, "run `make tools`")
	}
	return path
}
