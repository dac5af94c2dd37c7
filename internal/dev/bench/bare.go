package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/nigari-dev/nigari/internal/dev/fleet"
	"github.com/nigari-dev/nigari/outputs"
)

// writeBare gives each member a folder with a copy of the module and its variables.
func writeBare(f fleet.Fleet) error {
	err := f.WriteManifests()
	for i := 0; i < f.Count && err == nil; i++ {
		dir, vars := filepath.Join(f.Dir, fleet.Name(i)), fmt.Sprintf("name = %q\ndir = %q\n", fleet.Name(i), f.Out(fleet.Nigari))
		err = errors.Join(os.CopyFS(dir, os.DirFS(filepath.Join(f.Dir, "module"))), os.WriteFile(filepath.Join(dir, "terraform.tfvars"), []byte(vars), 0o600))
	}
	return err
}

// bare takes COUNT PARALLELISM ARGUMENTS..., and does the least that a script could: in
// each folder, after its parent, an init if there has been none, and then one command.
func bare(ctx context.Context, args []string) error {
	count, _ := strconv.Atoi(args[0])
	parallel, _ := strconv.Atoi(args[1])
	slots, errs := make(chan struct{}, parallel), make([]error, count)
	done := make([]chan struct{}, count)
	for i := range done {
		done[i] = make(chan struct{})
		go func() {
			defer close(done[i])
			if i > 0 {
				<-done[parent(i)]
			}
			slots <- struct{}{}
			errs[i] = runMember(ctx, i, args[2:])
			<-slots
		}()
	}
	for _, d := range done {
		<-d
	}
	return errors.Join(errs...)
}

func runMember(ctx context.Context, i int, args []string) error {
	tofu := func(args ...string) error {
		cmd := exec.CommandContext(ctx, "tofu", append(args[:len(args):len(args)], "-input=false")...)
		cmd.Dir, cmd.Stderr = fleet.Name(i), os.Stderr
		return cmd.Run()
	}
	if _, err := os.Stat(filepath.Join(fleet.Name(i), ".terraform")); err != nil {
		if err := tofu("init"); err != nil {
			return err
		}
	}
	if i == 0 {
		return tofu(args...)
	}
	file, err := os.Open(filepath.Join(fleet.Name(parent(i)), "terraform.tfstate"))
	if err != nil {
		return err
	}
	defer file.Close()
	state, err := outputs.FromState(file)
	if err != nil {
		return err
	}
	return tofu(append(args[:len(args):len(args)], "-var=parent="+state.Outputs["id"].Raw())...)
}

// parent repeats the fleet's shape, which its check would show to be wrong.
func parent(i int) int { return (i - 1) / 3 }
