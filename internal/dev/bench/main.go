// Bench times nigari beside Terragrunt and bare OpenTofu, on a fleet that it writes. With -large
// it measures one large Workspace instead.
// `make bench` runs it; docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

type settings struct {
	sizes, rows, tools  string
	large               string
	repeats, parallel   int
	awsPort             int
	nigari, mirror, dir string
}

func main() {
	var s settings
	flag.StringVar(&s.sizes, "sizes", "30,300", "the `numbers` of modules")
	flag.StringVar(&s.rows, "rows", "first,drift,repeated,unchanged,leaf", "the `work` to time")
	flag.StringVar(&s.tools, "tools", "nigari,terragrunt,terragrunt-tuned,tofu", "the `tools` to time; there is also nigari-plain")
	flag.StringVar(&s.large, "large", "", "the `cases` to measure and not a fleet, of resources, state, value, log and served-log")
	flag.IntVar(&s.repeats, "repeats", 3, "the `number` of passes")
	flag.IntVar(&s.parallel, "parallelism", 4, "the `number` of modules that each tool runs at once")
	flag.StringVar(&s.nigari, "nigari", filepath.Join(testenv.Root(), "bin", "nigari"), "the `program`")
	flag.StringVar(&s.mirror, "mirror", filepath.Join(testenv.Root(), ".tools", "plugins"), "the `directory` of providers")
	flag.IntVar(&s.awsPort, "aws-port", 0, "give each module an AWS resource too, on a mock at this `port` of 127.0.0.1; -mirror must have the provider")
	flag.StringVar(&s.dir, "dir", "", "a `directory` to work in, which is kept; the default is a temporary one")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if flag.Arg(0) == "bare" {
		err = bare(ctx, flag.Args()[1:])
	} else {
		err = s.run(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (s settings) run(ctx context.Context) (err error) {
	rows, tools := strings.Split(s.rows, ","), strings.Split(s.tools, ",")
	for _, row := range rows {
		if !slices.Contains(allRows(), row) {
			return fmt.Errorf("there is no row %q; there are %s", row, allRows())
		}
	}
	if s.repeats < 1 || s.parallel < 1 {
		return errors.New("-repeats and -parallelism must be at least 1")
	}
	var sizes []int
	for text := range strings.SplitSeq(s.sizes, ",") {
		size, err := strconv.Atoi(text)
		if err != nil || size < 1 {
			return fmt.Errorf("%q is not a number of modules", text)
		}
		sizes = append(sizes, size)
	}
	if s.dir == "" {
		if s.dir, err = os.MkdirTemp("", "bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(s.dir)
	}
	if s.large != "" {
		return s.runLarge(ctx, strings.Split(s.large, ","))
	}
	all := results{}
	for _, size := range sizes {
		for range s.repeats {
			if err := s.pass(ctx, size, rows, tools, all); err != nil {
				return err
			}
			tools = append(tools[1:], tools[0]) // so that none is always first
		}
		all.print(os.Stdout, size, rows, strings.Split(s.tools, ","), s.targets())
	}
	all.printScaling(os.Stdout, sizes, rows)
	return nil
}

// targets holds, by tool and row, how many times faster nigari is meant to be.
type targets map[string]map[string]float64

func (s settings) targets() targets {
	if s.awsPort != 0 {
		return targets{"terragrunt": {first: 2}}
	}
	return targets{
		"terragrunt":       {first: 3, drift: 4, repeated: 10, unchanged: 100, leaf: 15},
		"terragrunt-tuned": {first: 1, drift: 1, repeated: 5, unchanged: 1, leaf: 1},
	}
}

// pass gives each tool a new fleet, and has them take turns at each row.
func (s settings) pass(ctx context.Context, size int, rows, tools []string, all results) error {
	var contenders []*contender
	for _, tool := range tools {
		c, err := s.newContender(tool, size)
		if err != nil {
			return err
		}
		contenders = append(contenders, c)
	}
	for _, row := range allRows() {
		if needed := row == first || row == drift && slices.Contains(rows, repeated); !needed && !slices.Contains(rows, row) {
			continue
		}
		for _, c := range contenders {
			m, err := c.do(ctx, row)
			if err != nil {
				return fmt.Errorf("%s, %s, %d modules: %w", c.tool, row, size, err)
			}
			fmt.Fprintf(os.Stderr, "%d modules, %s, %s: %.2f s\n", size, row, c.tool, m.wall)
			all[cell{size, row, c.tool}] = append(all[cell{size, row, c.tool}], m)
		}
	}
	return nil
}
