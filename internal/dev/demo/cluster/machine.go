package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// machine holds the demo's processes.
type machine struct {
	dir       string
	env       []string
	processes []process
	taken     []string // addresses
}

type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// address returns a free one on loopback, or else one that fails the process that gets it.
func (m *machine) address() string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "127.0.0.1:-1"
	}
	defer l.Close()
	if slices.Contains(m.taken, l.Addr().String()) {
		return m.address()
	}
	m.taken = append(m.taken, l.Addr().String())
	return l.Addr().String()
}

func (m *machine) start(name string, cmd *exec.Cmd) error {
	log, err := os.Create(filepath.Join(m.dir, name+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = m.dir, slices.Concat(m.env, cmd.Env), log, log
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%w; `make tools` installs what the demo needs", err)
	}
	p := process{cmd, log.Name(), make(chan struct{})}
	m.processes = append(m.processes, p)
	go func() {
		_ = cmd.Wait() // its log says more
		close(p.exited)
	}()
	return nil
}

// stop kills them all: their data goes too.
func (m *machine) stop() {
	for _, p := range slices.Backward(m.processes) {
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

// failure returns the last words of a process that has ended, if one has.
func (m *machine) failure() error {
	for _, p := range m.processes {
		select {
		case <-p.exited:
			text, _ := os.ReadFile(p.log)
			return fmt.Errorf("%s has ended:\n%s", p.cmd.Path, text[max(0, len(text)-2000):])
		default:
		}
	}
	return nil
}

// await repeats a request until it succeeds.
func (m *machine) await(ctx context.Context, method, url string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for ; ; time.Sleep(200 * time.Millisecond) {
		request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader("ready"))
		if err = errors.Join(err, m.failure()); err != nil {
			return err
		}
		if response, err := http.DefaultClient.Do(request); err == nil {
			response.Body.Close()
			if response.StatusCode < http.StatusMultipleChoices {
				return nil
			}
		}
		if ctx.Err() != nil {
			return fmt.Errorf("waiting for %s: %w", url, ctx.Err())
		}
	}
}

// temporal returns its address. The server and the workers wait for it.
func (m *machine) temporal() (string, error) {
	address := m.address()
	return address, m.start("temporal", testenv.TemporalCommand("temporal", address, ""))
}

// seaweedFS returns the URL of a store in it, once that takes writes.
func (m *machine) seaweedFS(ctx context.Context) (string, error) {
	cmd := exec.Command("weed", "server", "-dir="+m.dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.minFreeSpace=0", "-s3", "-s3.port.iceberg=0", "-s3.iam=false")
	cmd.Env = []string{"WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}
	urls := map[string]string{}
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		address := m.address()
		_, port, _ := net.SplitHostPort(address)
		_, grpc, _ := net.SplitHostPort(m.address())
		cmd.Args, urls[service] = append(cmd.Args, "-"+service+".port="+port, "-"+service+".port.grpc="+grpc), "http://"+address
	}
	if err := m.start("weed", cmd); err != nil {
		return "", err
	}
	// Storing a file makes the bucket. The second waits until the master has warmed up.
	file := urls["filer"] + "/buckets/state/ready"
	for _, probe := range [][2]string{{"GET", urls["s3"] + "/healthz"}, {"PUT", file}, {"PUT", file}} {
		if err := m.await(ctx, probe[0], probe[1]); err != nil {
			return "", err
		}
	}
	return "s3://state/demo?endpoint=" + urls["s3"] + "&use_path_style=true&region=us-east-1", nil
}
