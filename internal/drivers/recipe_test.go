package drivers_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
)

// recoversByTheManual runs the scripts of docs/store-format.md, which share no code with the store.
func recoversByTheManual(t *testing.T, k state.Keeper, env ...string) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "store-format.md"))
	must(t, err)
	var scripts []string
	for _, block := range strings.Split(string(page), "```bash\n")[1:] {
		script, _, _ := strings.Cut(block, "```")
		scripts = append(scripts, script)
	}
	script, dir := scripts[0], t.TempDir()
	if k != nil {
		script = scripts[1] + script
	}
	path := filepath.Dir(testenv.Tool(t, "openssl")) + string(filepath.ListSeparator) + os.Getenv("PATH")
	run := func() ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "bash"), "-c", script, "recover.sh", dir, "states/default/app")
		cmd.Env = append(env, "STORE="+dir, "HOME="+dir, "PATH="+path)
		return cmd.CombinedOutput()
	}

	s, err := state.Open(t.Context(), backend(t, dir), state.Options{Create: true, Keeper: k})
	must(t, err)
	lock, err := s.Lock(t.Context(), "states/default/app", state.LockInfo{Who: `"state":{"object":"decoy"}`})
	must(t, err)
	for _, size := range []int{len(document), 128 << 10, 150 << 10} {
		want := slices.Concat(document, bytes.Repeat([]byte{'\n'}, size-len(document)))
		must(t, lock.Write(t.Context(), state.Change{State: want, Parts: map[string][]byte{"state": make([]byte, 40<<10)}}))
		_, err := s.PutSide(t.Context(), "states/default/app", state.Change{State: []byte(`{"serial":9}`)})
		must(t, err)
		if got, err := run(); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("of %d bytes it recovered %d, %v: %.300q", size, len(got), err, got)
		}
	}

	bodies, err := filepath.Glob(filepath.Join(dir, "records", "states", "default", "app,data", "*"))
	must(t, err)
	for _, body := range bodies {
		must(t, os.Truncate(body, 1000))
	}
	if got, err := run(); err == nil || !bytes.Contains(got, []byte("is damaged")) {
		t.Errorf("of a damaged state it recovered %.300q, %v", got, err)
	}
}

func TestPlainStateIsRecoveredByTheManual(t *testing.T) { recoversByTheManual(t, nil) }
