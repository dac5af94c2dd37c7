package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nigari-dev/nigari/internal/bounded"
	"github.com/nigari-dev/nigari/internal/dev/fleet"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// The rows, in the order in which they run.
const (
	first     = "first"
	drift     = "drift"
	repeated  = "repeated"
	unchanged = "unchanged"
	leaf      = "leaf"
)

func allRows() []string { return []string{first, drift, repeated, unchanged, leaf} }

// contender is a tool with a fleet of its own.
type contender struct {
	tool         string
	fleet        fleet.Fleet
	layout       fleet.Tool
	dir          string
	env          []string
	apply, check []string
	leafFile     string // gives the last member its variables
}

func (s settings) newContender(tool string, size int) (*contender, error) {
	tofu, err := testenv.Look("tofu")
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Join(s.dir, tool))
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "tofurc")
	c := &contender{tool: tool, fleet: fleet.Fleet{Dir: dir, Count: size, AWS: s.awsPort != 0}, layout: fleet.Nigari, dir: dir, env: []string{
		"PATH=" + filepath.Dir(tofu) + ":/usr/bin:/bin", "HOME=" + dir, "TF_CLI_CONFIG_FILE=" + config, "CHECKPOINT_DISABLE=1",
		"TG_TELEMETRY_TRACE_EXPORTER=none", "TG_TELEMETRY_METRIC_EXPORTER=none", "TG_NO_TIPS=true",
	}}
	if c.fleet.AWS {
		c.env = append(c.env, fmt.Sprint("AWS_ENDPOINT_URL=http://127.0.0.1:", s.awsPort),
			"AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=eu-west-1", "AWS_ACCESS_KEY_ID=mock", "AWS_SECRET_ACCESS_KEY=mock")
	}
	parallel, last := strconv.Itoa(s.parallel), fleet.Name(size-1)
	var write func() error
	switch tool {
	case "nigari-plain":
		c.env = append(c.env, "NIGARI_NO_SHORTCUTS=true")
		fallthrough
	case "nigari":
		c.apply = []string{s.nigari, "apply", "-f", c.fleet.Manifests(), "--yes", "--parallelism", parallel}
		c.check = []string{s.nigari, "refresh", "--detailed-exitcode", "--parallelism", parallel}
		write, c.leafFile = c.fleet.WriteManifests, filepath.Join(c.fleet.Manifests(), last+".yaml")
	case "terragrunt-tuned":
		c.env = append(c.env, "TF_DISABLE_PLUGIN_TLS=1", "TF_LOG_SDK=off", "TF_LOG_SDK_PROTO=off", "TF_LOG_SDK_FRAMEWORK=off",
			"GOGC=1000", "GOMEMLIMIT=1GiB", "GOMAXPROCS=1")
		fallthrough
	case "terragrunt":
		program, err := testenv.Look("terragrunt")
		if err != nil {
			return nil, err
		}
		// With its automatic TF_PLUGIN_CACHE_DIR, concurrent inits from a local mirror crash OpenTofu 1.11.
		all := []string{program, "run", "--all", "--non-interactive", "--no-auto-provider-cache-dir", "--parallelism", parallel, "--tf-path", tofu, "--"}
		c.apply, c.check = append(slices.Clip(all), "apply"), append(slices.Clip(all), "plan", "-detailed-exitcode")
		c.layout, c.dir = fleet.Terragrunt, c.fleet.Units()
		write, c.leafFile = c.fleet.WriteUnits, filepath.Join(c.fleet.Units(), last, "terragrunt.hcl")
	case "tofu":
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		all := []string{self, "bare", strconv.Itoa(size), parallel}
		c.apply, c.check = append(slices.Clip(all), "apply", "-auto-approve"), append(slices.Clip(all), "plan", "-detailed-exitcode")
		write, c.leafFile = func() error { return writeBare(c.fleet) }, filepath.Join(dir, last, "terraform.tfvars")
	default:
		return nil, fmt.Errorf("there is no tool %q", tool)
	}
	text := fmt.Sprintf("disable_checkpoint = true\nprovider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", s.mirror)
	return c, errors.Join(os.RemoveAll(dir), write(), os.WriteFile(config, []byte(text), 0o600))
}

// do times one row, and checks that it wrote the files that it should have and no others.
func (c *contender) do(ctx context.Context, row string) (measurement, error) {
	argv, want := c.apply, 0
	switch row {
	case first:
		want = c.fleet.Count
	case drift, repeated: // the first check after an apply is a whole plan under every tool
		argv = c.check
	case leaf:
		// Another spelling of its folder makes the last member replace its file.
		text, err := os.ReadFile(c.leafFile)
		if err == nil {
			err = os.WriteFile(c.leafFile, regexp.MustCompile(`(out-[a-z]+)"`).ReplaceAll(text, []byte(`$1/."`)), 0o600)
		}
		want = 1
		if err != nil {
			return measurement{}, err
		}
	}
	before := c.written()
	output := bounded.Tail{Size: 4000}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.dir, c.env, &output, &output
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	m, err := measure(cmd)
	if err != nil {
		return m, fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, output.Bytes())
	}
	fresh := slices.DeleteFunc(c.written(), func(stamp string) bool { return slices.Contains(before, stamp) })
	if len(fresh) != want {
		return m, fmt.Errorf("it wrote %d files, not %d", len(fresh), want)
	}
	return m, c.fleet.Check(c.layout)
}

// written returns the name and time of each of the fleet's files.
func (c *contender) written() (stamps []string) {
	entries, _ := os.ReadDir(c.fleet.Out(c.layout)) // there is none at first
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			stamps = append(stamps, fmt.Sprint(e.Name(), info.ModTime()))
		}
	}
	return stamps
}
