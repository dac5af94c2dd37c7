package testenv

import (
	"encoding/base64"
	"net"
	"os/exec"
	"path/filepath"
	"testing"
)

// Azurite starts the emulator of Azure Blob Storage for the rest of the test, and returns
// the NAME=value pairs that lead a client to it. It holds no container yet.
//
// It is large and needs Node.js, so without it the test is skipped even in CI.
func Azurite(t testing.TB) (env []string) {
	t.Helper()
	azurite, err := exec.LookPath(filepath.Join(Root(), ".tools", "azurite", "node_modules", ".bin", "azurite-blob"))
	if err != nil {
		t.Skip("Azurite is missing: run `make azurite`")
	}
	key := base64.StdEncoding.EncodeToString([]byte("test-secret"))
	var address string
	startServer(t, func(string) (*exec.Cmd, func() error) {
		address = FreeAddress(t)
		host, port, _ := net.SplitHostPort(address)
		cmd := exec.Command(azurite, "--blobHost", host, "--blobPort", port, "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
		cmd.Env = []string{"AZURITE_ACCOUNTS=test:" + key}
		return cmd, func() error {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			return conn.Close()
		}
	})
	return []string{
		"AZURE_STORAGE_ACCOUNT=test", "AZURE_STORAGE_KEY=" + key, "AZURE_STORAGE_DOMAIN=" + address,
		"AZURE_STORAGE_PROTOCOL=http", "AZURE_STORAGE_IS_LOCAL_EMULATOR=true",
	}
}
