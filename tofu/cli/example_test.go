package cli_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/cli"
)

func Example() {
	must := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(dir)
	must(os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`
		resource "terraform_data" "counter" { input = 9007199254740993 }
		output "count" { value = terraform_data.counter.output }`), 0o600))

	binary, _ := testenv.Look("tofu")
	tofu := &cli.Tofu{Binary: binary, Dir: dir, Env: os.Environ()}
	must(tofu.Init(ctx, cli.InitOptions{}))
	_, err = tofu.Plan(ctx, "plan", cli.PlanOptions{})
	must(err)
	plan, err := tofu.Show(ctx, "plan")
	must(err)
	fmt.Println(plan.Summary())

	must(tofu.Apply(ctx, "plan"))
	outputs, err := tofu.Output(ctx)
	must(err)
	fmt.Println(outputs["count"].Raw())
	// Output:
	// 1 to add, 0 to change, 0 to destroy, 1 output to change
	// 9007199254740993
}
