// Git starts Gitea and a server on loopback, has the server follow a repository, opens a pull request
// and says where to look. It runs until it is interrupted, and leaves nothing.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/internal/test/testgitea"
)

func main() {
	program := flag.String("nigari", "bin/nigari", "the `PATH` of nigari")
	once := flag.Bool("once", false, "stop as soon as the pull request has its plan")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := demo(ctx, *program, *once); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}

func demo(ctx context.Context, program string, once bool) error {
	dir, err := os.MkdirTemp("", "nigari-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	fmt.Println("Starting Gitea and a server.")
	gitea, err := testgitea.Start(ctx, "gitea", dir)
	if err != nil {
		return fmt.Errorf("%w\n`make tools` installs what the demo needs", err)
	}
	defer gitea.Stop()
	s, err := serve(ctx, program, filepath.Join(dir, "nigari"), fail)
	if err != nil {
		return err
	}
	defer s.stop()
	t, err := newTeam(gitea, s.url)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, "repository.yaml"), []byte(t.manifests), 0o600); err != nil {
		return err
	}
	if err := await(ctx, func() bool { return s.command(ctx, "get").Run() == nil }); err != nil {
		return err
	}
	for _, command := range []string{"apply -f repository.yaml", "sync infra"} {
		fmt.Printf("\n$ nigari %s\n", command)
		cmd := s.command(ctx, command)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("nigari %s: %w", command, err)
		}
	}

	number, err := t.propose(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("\nada has opened a pull request, and nigari has commented its plan:\n\n  %s/%s/pulls/%d\n\n", gitea.URL, t.repo, number)
	fmt.Printf("Sign in there as bob, with the password %s. Approve it under \"Files Changed\", and merge it.\n", testgitea.Password)
	fmt.Printf("The console is at %s/#/repositories. Sign in with this token, or use it in another terminal:\n\n", s.url)
	fmt.Printf("  export NIGARI_SERVER=%s NIGARI_TOKEN=%s\n\n", s.url, s.token)
	if once {
		return nil
	}
	fmt.Println("Ctrl-C stops it all.")
	<-ctx.Done()
	return context.Cause(ctx)
}

// server is a running `nigari serve`.
type server struct {
	program, dir, url, token string
	stop                     func()
}

// serve does not wait for the server to answer. It tells ended why that has ended.
func serve(ctx context.Context, program, dir string, ended func(error)) (*server, error) {
	program, err := filepath.Abs(program)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l.Close()
	s := &server{program: program, dir: dir, url: "http://" + l.Addr().String(), token: rand.Text() + rand.Text()}
	var output strings.Builder
	cmd := exec.Command(program, "serve", "--listen", l.Addr().String(), "--public-url", s.url)
	// The module is the demo's own, so it does without bubblewrap.
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(s.environment(), "NIGARI_ADMIN_TOKEN="+s.token, "NIGARI_NO_ISOLATION=true"), &output
	ctx, cancel := context.WithCancel(ctx)
	exited := make(chan struct{})
	s.stop = func() {
		cancel()
		<-exited
	}
	go func() {
		defer close(exited)
		err := child.Run(ctx, cmd, child.Options{LeaveNone: true, Grace: time.Second})
		ended(fmt.Errorf("the server has ended: %w\n%s", err, &output))
	}()
	return s, nil
}

func (s *server) environment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TERM=" + os.Getenv("TERM"), "NIGARI_TOFU_MIRROR=off"}
}

func (s *server) command(ctx context.Context, args string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.program, strings.Fields(args)...)
	cmd.Dir, cmd.Env = s.dir, append(s.environment(), "NIGARI_SERVER="+s.url, "NIGARI_TOKEN="+s.token)
	return cmd
}

// await waits three minutes at most.
func await(ctx context.Context, ready func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for !ready() {
		if sleep.For(ctx, 200*time.Millisecond) != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}
