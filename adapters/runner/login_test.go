package runner_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/internal/loginfile"
)

func TestALoginTiesOnlyItsSessionToTheServerThatARepositoryNames(t *testing.T) {
	var sent []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent = append(sent, r.Header.Get("Authorization"))
		w.Header().Set("Nigari-API-Version", "1")
		_, _ = io.WriteString(w, `{"name": "somebody"}`)
	}))
	defer server.Close()
	home := t.TempDir()
	t.Chdir(t.TempDir())
	if err := os.WriteFile(".nigari.yaml", []byte("server: "+server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	env := []string{"HOME=" + home, "LocalAppData=" + home, "NIGARI_TOKEN=for-another-server", "NIGARI_ID_TOKEN=a-jobs"}
	run := func(command string) string {
		var said strings.Builder
		runner.Run(t.Context(), runner.Process{Args: []string{command}, Env: env, Stdout: &said, Stderr: &said})
		return said.String()
	}
	if said := run("login"); !strings.Contains(said, "nigari login --server "+server.URL) {
		t.Errorf("login trusts the file: %s", said)
	}
	if err := loginfile.For(env, server.URL).Write("saved"); err != nil {
		t.Fatal(err)
	}
	if said := run("whoami"); !slices.Equal(sent, []string{"Bearer saved"}) {
		t.Errorf("sent %q: %s", sent, said)
	}
}
