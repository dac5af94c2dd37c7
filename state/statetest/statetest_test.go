package statetest_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/statetest"
)

// overwriting is a backend with the commonest fault: it ignores create-if-absent.
type overwriting struct{ state.Backend }

func (b overwriting) Create(ctx context.Context, name string, content io.Reader) error {
	if err := b.Delete(ctx, name); err != nil {
		return err
	}
	return b.Backend.Create(ctx, name, content)
}

// A backend's own tests call Run, as TestMemory does. Opening a store tries only the first rule of all.
func Example() {
	_ = func(t *testing.T) {
		statetest.Run(t, func(*testing.T) state.Backend { return state.NewMemory() })
	}

	_, err := state.Open(context.Background(), overwriting{state.NewMemory()}, state.Options{Create: true})
	if err == nil {
		log.Fatal("it was accepted")
	}
	fmt.Println(err)
	// Output: this storage ignores create-if-absent (If-None-Match), so two writers could both win a lock: use one that honours it
}

func TestMemory(t *testing.T) {
	statetest.Run(t, func(*testing.T) state.Backend {
		if os.Getenv("STATETEST_OVERWRITE") != "" {
			return overwriting{state.NewMemory()}
		}
		return state.NewMemory()
	})
}

func TestSuiteFailsABackendThatOverwrites(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestMemory/Create")
	cmd.Env = append(os.Environ(), "STATETEST_OVERWRITE=1")
	out, _ := cmd.CombinedOutput()
	for _, test := range []string{"CreateNeverReplaces", "OneOfRacingCreatesWins"} {
		if !strings.Contains(string(out), "FAIL: TestMemory/"+test) {
			t.Errorf("%s did not fail:\n%s", test, out)
		}
	}
}
