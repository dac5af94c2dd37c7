package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
)

// A largeCase is one module that is large in some way. Its variable "n" steers it.
type largeCase struct {
	name, module string
	// before is the n that is applied first, unmeasured, if there is one. after is measured.
	before, after string
	// changes is what both tools must say that they did.
	changes, plainChanges string
}

func largeCases() []largeCase {
	return []largeCase{{
		name: "resources", after: "3000", changes: "+3000 ~0 -0", plainChanges: "3000 added",
		module: `
resource "terraform_data" "many" {
  count = var.n
  input = { name = "r-${count.index}", v = "a", tags = { a = "b", c = "d" } }
}`,
	}, {
		// Each resource's text is in the state twice, as its input and its output.
		name: "state", before: "1", after: "2", changes: "+0 ~1 -0", plainChanges: "0 added, 1 changed",
		module: `
locals { text = format("%050000d", 0) }
resource "terraform_data" "bulk" {
  count = 300
  input = "${count.index}${local.text}"
}
resource "terraform_data" "small" { input = var.n }`,
	}, {
		// The same 30 MB, all in the resource that changes.
		name: "value", before: "1", after: "2", changes: "+0 ~1 -0", plainChanges: "0 added, 1 changed",
		module: `
resource "terraform_data" "bulk" {
  input = { n = var.n, text = join("", [for i in range(15) : format("%01000000d", i)]) }
}`,
	}}
}

// The targets: nigari's memory and CPU time over plain OpenTofu's.
const (
	memoryTarget = 1.5
	cpuTarget    = 2.0
)

// runLarge measures the named cases, each of which is one of [largeCases] or [logCases].
func (s settings) runLarge(ctx context.Context, names []string) error {
	all := results{}
	for _, name := range names {
		i := slices.IndexFunc(largeCases(), func(c largeCase) bool { return c.name == name })
		var err error
		switch {
		case i >= 0:
			for pass := 0; pass < s.repeats && err == nil; pass++ {
				err = s.largePass(ctx, largeCases()[i], all)
			}
		case slices.Contains(logCases(), name):
			err = s.logPass(ctx, name, all) // once: OpenTofu takes a second for each megabyte
		default:
			err = errors.New("there is no such case")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	all.printLarge(os.Stdout)
	all.printLogs(os.Stdout)
	return nil
}

func (s settings) largePass(ctx context.Context, c largeCase, all results) error {
	for _, tool := range []string{"nigari", "tofu"} {
		p, err := s.newProject(filepath.Join(s.dir, c.name, tool), c.module)
		if err != nil {
			return err
		}
		apply, want := p.nigariApply, c.changes
		if tool == "tofu" {
			apply, want = p.plainApply, c.plainChanges
		}
		if c.before != "" {
			if _, err := apply(ctx, c.before, ""); err != nil {
				return err
			}
		}
		m, err := apply(ctx, c.after, want)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s, %s: %.1f s of CPU, %.0f MB\n", c.name, tool, m.cpu, m.memory)
		at := cell{row: c.name, tool: tool}
		all[at] = append(all[at], m)
	}
	return nil
}

func (r results) printLarge(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()
	for _, c := range largeCases() {
		ours, plain := cell{row: c.name, tool: "nigari"}, cell{row: c.name, tool: "tofu"}
		if r[ours] == nil {
			continue
		}
		fmt.Fprintf(w, "\n%s\tnigari\tits own\ttofu\tratio\ttarget\n", c.name)
		line := func(what string, figure, own func(measurement) float64, target float64) {
			a, b := r.median(ours, figure), r.median(plain, figure)
			fmt.Fprintf(w, "%s\t%.1f\t%.1f\t%.1f\t%.2f\t%g: %s\n", what, a, r.median(ours, own), b, a/b, target, met(a <= target*b))
		}
		line("CPU s", cpu, ownCPU, cpuTarget)
		line("peak MB", memory, ownMemory, memoryTarget)
	}
}
