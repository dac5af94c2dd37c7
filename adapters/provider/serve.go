package provider

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

const program = "terraform-provider-nigari"

// Invoked reports whether a program's first argument is the provider's name. A program that
// then calls [Main] can serve as the provider of its own runs.
func Invoked(arg0 string) bool { return strings.HasPrefix(filepath.Base(arg0), program) }

// Main serves the provider to the process that started this one, and returns the exit status.
func Main(version string) int {
	flags := flag.NewFlagSet(program, flag.ContinueOnError)
	debug := flags.Bool("debug", false, "keep running for a debugger, and print the TF_REATTACH_PROVIDERS to use")
	address := flags.String("address", "registry.opentofu.org/nigari-dev/nigari", "the provider's `ADDRESS`, for -debug")
	if flags.Parse(os.Args[1:]) != nil {
		return 2
	}
	var options []tf6server.ServeOpt
	if *debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	err := tf6server.Serve(*address, func() tfprotov6.ProviderServer { return New(Options{Version: version, Env: os.Environ()}) }, options...)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
