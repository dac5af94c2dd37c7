package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// measurement is in seconds and megabytes. Own is the tool's process without its descendants.
type measurement struct{ wall, cpu, ownCPU, memory, ownMemory, processes float64 }

type cell struct {
	size      int
	row, tool string
}

type results map[cell][]measurement

// spread returns the least, the median and the greatest of one figure.
func (r results) spread(c cell, figure func(measurement) float64) (least, median, greatest float64) {
	var v []float64
	for _, m := range r[c] {
		v = append(v, figure(m))
	}
	slices.Sort(v)
	if len(v) == 0 {
		return 0, 0, 0
	}
	return v[0], (v[(len(v)-1)/2] + v[len(v)/2]) / 2, v[len(v)-1]
}

func (r results) median(c cell, figure func(measurement) float64) float64 {
	_, median, _ := r.spread(c, figure)
	return median
}

func wall(m measurement) float64      { return m.wall }
func cpu(m measurement) float64       { return m.cpu }
func ownCPU(m measurement) float64    { return m.ownCPU }
func memory(m measurement) float64    { return m.memory }
func ownMemory(m measurement) float64 { return m.ownMemory }

func (r results) print(out io.Writer, size int, rows, tools []string, wanted targets) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprintf(w, "\n%d modules\ttool\tseconds\tspread\tratio\tCPU s\tratio\town CPU\tpeak MB\town MB\tprocesses\ttarget\n", size)
	for _, row := range rows {
		for _, tool := range tools {
			c, ours := cell{size, row, tool}, cell{size, row, "nigari"}
			least, median, greatest := r.spread(c, wall)
			ratio, verdict := median/r.median(ours, wall), ""
			if target, ok := wanted[tool][row]; ok && r[ours] != nil {
				verdict = fmt.Sprintf("%g: %s", target, met(ratio >= target))
			}
			fmt.Fprintf(w, "%s\t%s\t%.3f\t%.2f-%.2f\t%.1f\t%.2f\t%.1f\t%.0f%%\t%.0f\t%.0f\t%.0f\t%s\n",
				row, tool, median, least, greatest, ratio, r.median(c, cpu), r.median(c, cpu)/r.median(ours, cpu),
				r.median(c, func(m measurement) float64 { return 100 * m.ownCPU / m.cpu }),
				r.median(c, memory), r.median(c, ownMemory),
				r.median(c, func(m measurement) float64 { return m.processes }), verdict)
		}
	}
}

func (r results) printScaling(out io.Writer, sizes []int, rows []string) {
	small, large := slices.Min(sizes), slices.Max(sizes)
	for _, row := range rows {
		each := func(size int) float64 { return 1000 * r.median(cell{size, row, "nigari"}, wall) / float64(size) }
		if small < large && each(small) > 0 {
			fmt.Fprintf(out, "%s: %.1f ms a module at %d, %.1f at %d; at most 20%% more: %s\n",
				row, each(small), small, each(large), large, met(each(large) <= 1.2*each(small)))
		}
	}
}

func met(ok bool) string {
	if ok {
		return "met"
	}
	return "MISSED"
}
