package gateway_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari/adapters/gateway"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// builtProgram builds nigari-gateway. Only it links the stores' drivers, which take minutes to
// compile for the race detector.
func builtProgram(t *testing.T) program {
	path := filepath.Join(t.TempDir(), "nigari-gateway")
	if output, err := exec.Command("go", "build", "-o", path, "../cmd/nigari-gateway").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return func(ctx context.Context, p gateway.Process) int {
		cmd := exec.CommandContext(ctx, path, p.Args...)
		cmd.Env, cmd.Stdout, cmd.Stderr = p.Env, p.Stdout, p.Stderr
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
		_ = cmd.Run() // after an interrupt it reports ctx's error, whatever the status
		return cmd.ProcessState.ExitCode()
	}
}

func TestStoresOnS3AndPostgreSQL(t *testing.T) {
	t.Parallel()
	built := builtProgram(t)
	for name, open := range map[string]func(*testing.T) (env []string){
		"PostgreSQL": func(t *testing.T) []string { return []string{"NIGARI_STORE=" + testenv.Postgres(t).NewStore(t)} },
		"S3": func(t *testing.T) []string {
			s3 := testenv.SeaweedFS(t)
			return append(s3.Env, "NIGARI_STORE="+s3.URL("gateway"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := sampleFile(t, t.TempDir(), plainSample+"api: {dry_runs: operations}")
			s := built.start(t, open(t), "--config", file)
			sampleLife.live(s, start(t, nil, "--config", file))
			checkOneOwner(t, s)
		})
	}
}
