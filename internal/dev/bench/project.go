package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/internal/bounded"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// A project is a folder with one module, which has the variable "n" and needs no provider.
type project struct {
	nigari, dir string
	env         []string
}

func (s settings) newProject(dir, module string) (*project, error) {
	tofu, err := testenv.Look("tofu")
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	p := &project{nigari: s.nigari, dir: dir, env: []string{
		"PATH=" + filepath.Dir(tofu) + ":/usr/bin:/bin", "HOME=" + dir, "CHECKPOINT_DISABLE=1", "NIGARI_TOFU_MIRROR=off",
	}}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, "module"), 0o700)); err != nil {
		return nil, err
	}
	return p, os.WriteFile(filepath.Join(dir, "module", "main.tf"), []byte(`variable "n" { type = number }`+module+"\n"), 0o600)
}

func (p *project) nigariApply(ctx context.Context, n, want string) (measurement, error) {
	manifest := "{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: large}, spec: {module: {source: ./module}, vars: {n: " + n + "}}}"
	if err := os.WriteFile(filepath.Join(p.dir, "large.yaml"), []byte(manifest), 0o600); err != nil {
		return measurement{}, err
	}
	return p.run(ctx, want, p.nigari, "apply", "-f", "large.yaml", "--yes")
}

// plainApply saves a plan and applies it, with a local state. It needs no init.
func (p *project) plainApply(ctx context.Context, n, want string) (measurement, error) {
	return p.run(ctx, want, "/bin/sh", "-c", "cd module && tofu plan -no-color -out=plan -var=n="+n+" && tofu apply -no-color plan")
}

// run measures a command, which must succeed and print want near its end.
func (p *project) run(ctx context.Context, want string, argv ...string) (measurement, error) {
	output := bounded.Tail{Size: 4000}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, p.env, &output, &output
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	m, err := measure(cmd)
	if err == nil && !bytes.Contains(output.Bytes(), []byte(want)) {
		err = fmt.Errorf("it does not say %q", want)
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, output.Bytes())
	}
	return m, nil
}
