package runner_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestSpansGoWhereTheEnvironmentSays(t *testing.T) {
	received := make(chan []byte, 100)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- body
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_SERVICE_NAME", "a-name-of-its-own")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`output "a" { value = 1 }`), 0o600); err != nil {
		t.Fatal(err)
	}
	var printed bytes.Buffer
	status := runner.Run(t.Context(), runner.Process{
		Args:   []string{"apply", "--yes", "-f", "-", "--store", t.TempDir(), "--cache-dir", t.TempDir(), "--tofu", testenv.Tool(t, "tofu")},
		Stdin:  bytes.NewBufferString("{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: app}, spec: {module: {source: " + dir + "}}}"),
		Env:    []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t)},
		Stdout: io.Discard, Stderr: &printed,
	})
	var sent []byte
	for len(received) > 0 {
		sent = append(sent, <-received...)
	}
	for _, want := range []string{"a-name-of-its-own", "nigari.workspace", "planning"} {
		if status != 0 || !bytes.Contains(sent, []byte(want)) {
			t.Errorf("status %d, and %d bytes of spans that lack %q:\n%s", status, len(sent), want, &printed)
		}
	}
}
