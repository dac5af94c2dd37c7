// Cluster starts Temporal, SeaweedFS, a server and two workers on loopback, applies the
// example graph and says where the console is. It runs until it is interrupted, and leaves nothing.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

func main() {
	program := flag.String("nigari", "bin/nigari", "the `PATH` of nigari")
	once := flag.Bool("once", false, "stop as soon as the graph is applied")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := demo(ctx, *program, *once); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}

func demo(ctx context.Context, program string, once bool) error {
	nigari, err := filepath.Abs(program)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "nigari-cluster-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	m := &machine{dir: dir, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TERM=" + os.Getenv("TERM"), "NIGARI_TOFU_MIRROR=off",
		"AWS_ACCESS_KEY_ID=demo", "AWS_SECRET_ACCESS_KEY=" + rand.Text(), "AWS_EC2_METADATA_DISABLED=true",
	}}
	defer m.stop()

	fmt.Println("Starting Temporal and SeaweedFS, which takes about 20 seconds.")
	temporal, err := m.temporal()
	if err != nil {
		return err
	}
	store, err := m.seaweedFS(ctx)
	if err != nil {
		return err
	}

	fmt.Println("Starting a server and two workers.")
	token := rand.Text() + rand.Text()
	m.env = append(m.env, "NIGARI_ADMIN_TOKEN="+token, "NIGARI_TOKEN="+token)
	var console string
	for i, name := range []string{"server", "worker-1", "worker-2"} {
		address, role := m.address(), "worker"
		if i == 0 {
			console, role = "http://"+address, "serve"
		}
		// The modules are the example's own, so the demo does without bubblewrap.
		cmd := exec.Command(nigari, role, "--temporal", temporal, "--store", store, "--listen", address, "--cache-dir", filepath.Join(dir, name))
		cmd.Env = []string{"NIGARI_NO_ISOLATION=true"}
		if err := m.start(name, cmd); err != nil {
			return err
		}
		if err := m.await(ctx, "GET", "http://"+address+"/readyz"); err != nil {
			return err
		}
	}

	for _, command := range []string{"apply -f examples/manifests --yes", "graph", "workers"} {
		fmt.Printf("\n$ nigari %s\n", command)
		cmd := exec.CommandContext(ctx, nigari, strings.Fields(command)...)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(m.env, "NIGARI_SERVER="+console), os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return errors.Join(fmt.Errorf("nigari %s: %w", command, err), m.failure())
		}
	}
	fmt.Printf("\nThe console is at %s. Sign in with this token, or use it in another terminal:\n\n", console)
	fmt.Printf("  export NIGARI_SERVER=%s NIGARI_TOKEN=%s\n\n", console, token)
	if !once {
		fmt.Println("Ctrl-C stops it all.")
		<-ctx.Done()
	}
	return nil
}
