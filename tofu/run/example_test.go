package run_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run"
)

func Example() {
	must := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	tmp, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(tmp)
	binary, _ := testenv.Look("tofu")
	declared, err := module.Inspect("testdata/login", ".")
	must(err)

	runner := run.New(run.Options{Binary: binary, Dir: filepath.Join(tmp, "runs"), Env: run.Environ(os.Environ(), false)})
	dir, err := runner.Claim(ctx, "prod/login")
	must(err)
	defer func() { must(dir.Release()) }()

	r, err := dir.Start(ctx, run.Spec{
		Module:  &module.Module{Root: "testdata/login", Dir: ".", Declared: declared},
		Vars:    map[string]cty.Value{"password": cty.StringVal("correct-horse")},
		Secrets: []string{"correct-horse"},
		State:   new(memory), // anything with Read and Write
	})
	must(err)
	plan, err := r.Plan(ctx, cli.PlanOptions{})
	must(err)
	fmt.Print(plan.Diff(r.Mask))

	must(r.Apply(ctx))
	left, err := dir.Leftover()
	must(err)
	fmt.Println("all is stored:", left.Complete && left.State == nil)
	must(dir.Settle())
	// Output:
	//   # terraform_data.login will be created
	//   + resource "terraform_data" "login" {
	//       + id     = (known after apply)
	//       + input  = "admin:(sensitive)"
	//       + output = (known after apply)
	//     }
	//
	// Plan: 1 to add, 0 to change, 0 to destroy.
	// all is stored: true
}
