package runner_test

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// TestFullDisk runs a transcript whose store and cache lie on $DISK, which is small enough to fill.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	disk := testenv.SmallDisk(t, 32<<20)
	if disk == "" {
		return
	}
	p := scriptParams(t, false)
	p.Files = []string{filepath.Join("testdata", "disk", "full.txtar")}
	setup := p.Setup
	p.Setup = func(env *testscript.Env) error {
		err := setup(env)
		env.Setenv("DISK", disk)
		env.Setenv("NIGARI_STORE", filepath.Join(disk, "store"))
		env.Setenv("NIGARI_CACHE_DIR", filepath.Join(disk, "cache"))
		env.Values[jobsKey{}].(*jobs).environ = env.Vars
		return err
	}
	testscript.Run(t, p)
}
