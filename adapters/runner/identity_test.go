//go:build unix

package runner_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// TestIdentityOfRuns gives its script a real Vault, and an address for the server that Vault will trust.
func TestIdentityOfRuns(t *testing.T) {
	t.Parallel()
	vault := testenv.Vault(t)
	p := scriptParams(t, false)
	setup := p.Setup
	p.Dir, p.Setup = "testdata/identity", func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "VAULT="+testenv.Tool(t, "vault"), "VAULT_URL="+vault.Address, "ROOT="+vault.Token, "LISTEN="+testenv.FreeAddress(t))
		return setup(env)
	}
	testscript.Run(t, p)
}
