package nigari_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// callOnWrite is a writer that calls itself.
type callOnWrite func()

func (call callOnWrite) Write(p []byte) (int, error) {
	call()
	return len(p), nil
}

func TestCloseReturnsAStateThatIsOnlyInMemory(t *testing.T) {
	disk := testenv.SmallDisk(t, 8<<20)
	if disk == "" {
		return
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"app.yaml": "{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: app}, spec: {module: {source: ./}}}",
		// The state outgrows the room that is reserved, since the plan cannot tell its size.
		"main.tf": fmt.Sprintf(`
resource "terraform_data" "filler" {
  provisioner "local-exec" { command = "cat /dev/zero >%s/ballast; true" }
}
resource "terraform_data" "last" { input = terraform_data.filler.id == "" ? null : [for i in range(2) : format("%%01000000d", i)] }`, disk),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	e, err := nigari.Open(ctx, nigari.Options{
		Store: filepath.Join(disk, "store"), Create: true, CacheDir: filepath.Join(disk, "cache"),
		Tofu: testenv.Tool(t, "tofu"), Env: []string{"PATH=" + os.Getenv("PATH")},
		Logger: slog.New(slog.NewTextHandler(callOnWrite(giveUp), &slog.HandlerOptions{Level: slog.LevelError})),
	})
	if err != nil {
		t.Fatal(err)
	}
	report, err := e.Apply(ctx, nigari.Load([]string{filepath.Join(dir, "app.yaml")}, nigari.LoadOptions{}), workspace.ApplyOptions{})
	held, ok := errors.AsType[*workspace.UnstoredError](e.Close())
	if !ok || held.Key.Name != "app" || !bytes.Contains(held.State, []byte(`"last"`)) {
		t.Errorf("Close has %v, after %+v, %v", held, report, err)
	}
}
