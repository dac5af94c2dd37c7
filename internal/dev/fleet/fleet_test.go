package fleet_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/dev/fleet"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestTerragruntRunsTheUnitsAndCheckNoticesABrokenChain(t *testing.T) {
	f := fleet.Fleet{Dir: t.TempDir(), Count: 2}
	if err := f.WriteUnits(); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "terragrunt"), "run", "--all", "apply", "--non-interactive")
	cmd.Dir = f.Units()
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t),
		"TG_TF_PATH=" + testenv.Tool(t, "tofu"), "TG_NO_AUTO_PROVIDER_CACHE_DIR=true", "AWS_EC2_METADATA_DISABLED=true",
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := f.Check(fleet.Terragrunt); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(f.Out(fleet.Terragrunt), "w0001.txt"), []byte("stale 1f"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := f.Check(fleet.Terragrunt); err == nil || !strings.Contains(err.Error(), "w0001") {
		t.Errorf("Check of a broken chain = %v", err)
	}
}
