package main

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state/pgstate"
)

func TestItBuildsAsAnotherModuleAndRunsOnPostgres(t *testing.T) {
	store, address := testenv.Postgres(t).NewStore(t), testenv.FreeAddress(t)
	var printed bytes.Buffer
	platform := exec.CommandContext(t.Context(), testenv.BuildAsAnotherModule(t, os.DirFS(".")), address)
	platform.Stderr, platform.Env = &printed, []string{
		"DATABASE_URL=" + store, "PASSWORD_DEV=dev", "PASSWORD_OPS=ops", "HOME=" + t.TempDir(),
		"PATH=" + filepath.Dir(testenv.Tool(t, "tofu")), "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t),
	}
	if err := platform.Start(); err != nil {
		t.Fatal(err)
	}
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		if answer, err := http.Get("http://" + address); err == nil {
			answer.Body.Close()
			break
		}
	}
	useService(t, "http://"+address)
	_ = platform.Process.Signal(os.Interrupt)
	if err := platform.Wait(); err != nil || !strings.Contains(printed.String(), "object.stored small user:dev") {
		t.Errorf("it ended with %v, and printed:\n%s", err, &printed)
	}

	backend, err := pgstate.Open(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	opened, _, err := nigari.OpenStore(t.Context(), nigari.Options{Backend: backend})
	if err != nil {
		t.Fatal(err)
	}
	page, err := access.NewAudit(opened, access.Options{}).List(t.Context(), access.Query{})
	audited := map[string]bool{}
	for _, entry := range page.Entries {
		audited[entry.Who+" "+entry.Action] = true
	}
	for _, want := range []string{"user:dev object.stored", "scheduler apply.started", "user:ops approve", "user:ops run.ended"} {
		if !audited[want] {
			t.Errorf("the audit log lacks %q: %v, %v", want, audited, err)
		}
	}
}
