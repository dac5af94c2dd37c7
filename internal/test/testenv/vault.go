package testenv

import (
	"net/http"
	"os/exec"
	"testing"
)

// A VaultServer is a real Vault with the transit engine, which makes a key on its first use.
type VaultServer struct {
	Address string // such as http://127.0.0.1:8200
	Token   string
	Env     []string // the NAME=value pairs that a client needs; see [Setenv]
}

// Vault starts a development server for the rest of the test.
func Vault(t testing.TB) VaultServer {
	t.Helper()
	vault := Tool(t, "vault")
	v := VaultServer{Token: "test-root-token"}
	startServer(t, func(string) (*exec.Cmd, func() error) {
		address := FreeAddress(t)
		v.Address = "http://" + address
		cmd := exec.Command(vault, "server", "-dev", "-dev-no-store-token", "-dev-listen-address="+address, "-dev-root-token-id="+v.Token)
		return cmd, func() error {
			return request(http.MethodPost, v.Address+"/v1/sys/mounts/transit", `{"type":"transit"}`, http.Header{"X-Vault-Token": {v.Token}})
		}
	})
	v.Env = []string{"VAULT_ADDR=" + v.Address, "VAULT_TOKEN=" + v.Token, "VAULT_SERVER_URL=", "VAULT_SERVER_TOKEN="}
	return v
}
