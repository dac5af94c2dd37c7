package testenv

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A PostgresServer is a real PostgreSQL on loopback, without TLS, that asks for passwords.
type PostgresServer struct {
	Host     string
	Port     int
	User     string // a superuser
	Password string

	psql string
}

// Postgres starts a new, empty server for the rest of the test. PostgreSQL refuses to
// run as root, so for root it runs as nobody.
func Postgres(t testing.TB) PostgresServer {
	t.Helper()
	initdb, postgres := Tool(t, "initdb"), Tool(t, "postgres")
	s := PostgresServer{Host: "127.0.0.1", User: "postgres", Password: "test-superuser-password", psql: Tool(t, "psql")}

	// No other user can enter a t.TempDir.
	dir, err := os.MkdirTemp("", "postgres")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	attr, err := unprivileged(dir, postgres)
	if err != nil {
		t.Fatal(err)
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"LC_ALL=C", "TZ=UTC"}, attr
		return cmd
	}
	if err := os.WriteFile(filepath.Join(dir, "password"), []byte(s.Password), 0o644); err != nil {
		t.Fatal(err)
	}
	if output, err := command(initdb, "--no-sync", "--encoding=UTF8", "--auth=scram-sha-256", "--username="+s.User, "--pwfile=password",
		"-c", "scram_iterations=1000", "-c", "fsync=off", "-c", "shared_buffers=16MB", "-c", "unix_socket_directories=").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	for range 3 { // another process may take the port first
		_, port, _ := net.SplitHostPort(FreeAddress(t))
		s.Port, _ = strconv.Atoi(port)
		if err = s.serve(t, command(postgres, "-h", s.Host, "-p", port)); err == nil {
			return s
		}
	}
	t.Fatal(err)
	return s
}

func (s PostgresServer) serve(t testing.TB, cmd *exec.Cmd) error {
	log, err := os.Create(filepath.Join(cmd.Dir, "server.log"))
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = log, log
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	stop := func() {
		// Unlike a kill, this ends its children too and frees its shared memory.
		if cmd.Process.Signal(syscall.SIGQUIT) != nil {
			_ = cmd.Process.Kill()
		}
		<-exited
	}
	err = await(func() error {
		// The server writes this line once it has the port, so no other can be answering.
		if status, _ := os.ReadFile(filepath.Join(cmd.Dir, "data", "postmaster.pid")); !strings.Contains(string(status), "\nready") {
			return errors.New("it is not ready")
		}
		return nil
	}, exited)
	if err != nil {
		stop()
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("postgres did not start on port %d: %w\n%s", s.Port, err, text)
	}
	t.Cleanup(stop)
	return nil
}

// Query runs SQL as the superuser, and returns the rows a line each, with | between columns.
func (s PostgresServer) Query(t testing.TB, sql string) string {
	t.Helper()
	cmd := exec.Command(s.psql, "-XqAt", "-h", s.Host, "-p", strconv.Itoa(s.Port), "-U", s.User, "-c", sql, "postgres")
	cmd.Env = []string{"PGPASSWORD=" + s.Password}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", sql, err, output)
	}
	return strings.TrimSpace(string(output))
}

// NewStore makes an empty schema, and returns the URL of a store in it.
func (s PostgresServer) NewStore(t testing.TB) string {
	t.Helper()
	schema := "store_" + strings.ToLower(rand.Text())
	s.Query(t, "CREATE SCHEMA "+schema)
	return fmt.Sprintf("postgres://%s:%s@%s:%d/postgres?sslmode=disable&search_path=%s", s.User, s.Password, s.Host, s.Port, schema)
}
