package testenv

import (
	"bytes"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TemporalCommand returns the command of a Temporal development server on a loopback
// address, which has no web page and calls nobody. Its database is in memory if db is empty.
func TemporalCommand(program, address, db string) *exec.Cmd {
	host, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(program, "server", "start-dev", "--headless", "--ip", host, "--port", port,
		"--disable-config-env", "--disable-config-file", "--log-level", "error",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	if db != "" {
		cmd.Args = append(cmd.Args, "--db-filename", db)
	}
	cmd.Env = []string{"TEMPORAL_VERSION_CHECK_DISABLED=1"}
	return cmd
}

// A TemporalServer is a real Temporal server with one namespace, "default".
type TemporalServer struct {
	Address string
	t       testing.TB
	db      string
	cmd     *exec.Cmd
}

// Temporal starts a server for the rest of the test. Unless it is durable, it forgets all
// when it is killed.
func Temporal(t testing.TB, durable bool) *TemporalServer {
	t.Helper()
	s := &TemporalServer{t: t}
	if durable {
		s.db = filepath.Join(t.TempDir(), "temporal.db")
	}
	s.Start()
	return s
}

// Start starts a server that was killed again, at the same address.
func (s *TemporalServer) Start() {
	s.t.Helper()
	program, first := Tool(s.t, "temporal"), s.Address == ""
	startServer(s.t, func(dir string) (*exec.Cmd, func() error) {
		if first {
			s.Address = FreeAddress(s.t)
		}
		s.cmd = TemporalCommand(program, s.Address, s.db)
		return s.cmd, func() error {
			// It answers sooner, but may then still give up starting. It prints its address last.
			log, err := os.ReadFile(filepath.Join(dir, "server.log"))
			if err == nil && !bytes.Contains(log, []byte("Server: ")) {
				err = errors.New("it is still starting")
			}
			return err
		}
	})
}

// Kill ends the server at once. With wipe, its database goes too.
func (s *TemporalServer) Kill(wipe bool) {
	s.t.Helper()
	if err := s.cmd.Process.Kill(); err != nil {
		s.t.Fatal(err)
	}
	// The port is free once the process has gone.
	err := await(func() error {
		l, err := net.Listen("tcp", s.Address)
		if err == nil {
			err = l.Close()
		}
		return err
	}, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	if wipe && s.db != "" {
		files, _ := filepath.Glob(s.db + "*")
		for _, file := range files {
			if err := os.Remove(file); err != nil {
				s.t.Fatal(err)
			}
		}
	}
}
