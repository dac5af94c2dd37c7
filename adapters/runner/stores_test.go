//go:build unix

package runner_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nigari-dev/nigari/internal/dev/compat"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// TestCommittedStoresOpenWhole holds each build to the stores that earlier ones wrote. A new format
// gets a script and archives of its own, with NIGARI_WRITE=stores; the old ones never change.
func TestCommittedStoresOpenWhole(t *testing.T) {
	dir := filepath.Join(testenv.Root(), "adapters", "runner", "testdata", "stores")
	for name, key := range map[string]string{"plain": "", "encrypted": "base64key://YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWE="} {
		t.Run(name, func(t *testing.T) {
			p := scriptParams(t, false)
			p.Dir = dir
			setup := p.Setup
			p.Setup = func(env *testscript.Env) error {
				env.Setenv("NIGARI_KEY", key)
				env.Setenv("RELEASED", os.Getenv("NIGARI_RELEASED")) // an earlier build, to write with
				return setup(env)
			}
			p.Condition = func(condition string) (bool, error) { return condition == "writing" && testenv.Writing("stores"), nil }
			for command, do := range map[string]func(archive, store string) error{"keep": compat.Keep, "restore": compat.Restore} {
				p.Cmds[command] = func(ts *testscript.TestScript, _ bool, _ []string) {
					ts.Check(do(filepath.Join(dir, ts.Name()+"-"+name+".zip"), ts.Getenv("NIGARI_STORE")))
				}
			}
			testscript.Run(t, p)
		})
	}
}
