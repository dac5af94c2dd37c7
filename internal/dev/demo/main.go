// Demo starts a registry on loopback, pushes the example modules to it, applies a small
// graph from there and shows its outputs. It needs OpenTofu and no provider, and leaves nothing.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/internal/test/testregistry"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := demo(ctx, "examples/manifests", os.Getenv("PATH"), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func demo(ctx context.Context, example, path string, out io.Writer) error {
	dir, err := os.MkdirTemp("", "nigari-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	registry := httptest.NewServer(testregistry.Handler())
	defer registry.Close()
	repository := "oci://" + registry.Listener.Addr().String() + "/demo/"

	text, err := os.ReadFile(filepath.Join(example, "workspaces.yaml"))
	if err != nil {
		return err
	}
	manifests := filepath.Join(dir, "workspaces.yaml")
	text = regexp.MustCompile(`source: \./modules/(\w+)`).ReplaceAll(text, []byte(`source: "`+repository+`$1", tag: 1.0.0`))
	if err := os.WriteFile(manifests, text, 0o600); err != nil {
		return err
	}

	var commands [][]string
	for _, name := range []string{"network", "database", "app"} {
		commands = append(commands, []string{"module", "push", filepath.Join(example, "modules", name), repository + name + ":1.0.0"})
	}
	apply := []string{"apply", "-f", manifests, "--yes"}
	env := []string{"PATH=" + path, "HOME=" + dir, "NIGARI_STORE=" + filepath.Join(dir, "store"), "NIGARI_CACHE_DIR=" + filepath.Join(dir, "cache"), "NIGARI_TOFU_MIRROR=off"}
	for _, name := range []string{"TERM", "NO_COLOR"} {
		env = append(env, name+"="+os.Getenv(name))
	}
	for _, args := range append(commands, apply, []string{"graph"}, []string{"output", "database"}, []string{"output", "app"}, apply) {
		fmt.Fprintf(out, "\n$ nigari %s\n", strings.ReplaceAll(strings.Join(args, " "), manifests, "workspaces.yaml"))
		if status := runner.Run(ctx, runner.Process{Args: args, Env: env, Stdin: strings.NewReader(""), Stdout: out, Stderr: out}); status != 0 {
			return fmt.Errorf("nigari %s exited with %d", args[0], status)
		}
	}
	return nil
}
