package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/adapters/runner"
)

// BenchmarkGet1000 lists a directory store of 1,000 Workspaces. They are suspended, so that
// storing them runs nothing.
func BenchmarkGet1000(b *testing.B) {
	dir := b.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`output "id" { value = 1 }`), 0o644); err != nil {
		b.Fatal(err)
	}
	var manifests strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&manifests, "--- {apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: w%d}, spec: {module: {source: %q}, suspend: true}}\n", i, dir)
	}
	env := []string{"NIGARI_STORE=" + filepath.Join(b.TempDir(), "store"), "NIGARI_CACHE_DIR=" + b.TempDir()}
	run := func(args ...string) string {
		var stdout, stderr strings.Builder
		p := runner.Process{Args: args, Env: env, Stdin: strings.NewReader(manifests.String()), Stdout: &stdout, Stderr: &stderr}
		if status := runner.Run(b.Context(), p); status != 0 {
			b.Fatalf("%v: exit status %d\n%s", args, status, &stderr)
		}
		return stdout.String()
	}
	run("apply", "-f", "-")
	for b.Loop() {
		if lines := strings.Count(run("get"), "\n"); lines != 1001 {
			b.Fatalf("got %d lines", lines)
		}
	}
}
