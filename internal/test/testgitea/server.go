// Package testgitea starts a real Gitea on loopback, and plays its users, for tests and demos.
//
// A repository is named "OWNER/NAME". It is public, and its default branch is main.
package testgitea

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// Password is that of every user, for those who sign in with a browser.
const Password = "not-a-secret"

// PageSize is the most items that the server puts on a page. It is small, so that clients have to page.
const PageSize = 5

const settings = `RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1000$50
[service]
DISABLE_REGISTRATION = true
[api]
MAX_RESPONSE_ITEMS = %[2]d
DEFAULT_PAGING_NUM = %[2]d
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[actions]
ENABLED = false
[oauth2]
JWT_SIGNING_ALGORITHM = ES256
[log]
LEVEL = Warn
`

// Server is a running Gitea.
type Server struct {
	// URL has no slash at its end.
	URL string

	binary, dir string
	cancel      context.CancelFunc
	exited      chan struct{}
}

// New returns a server that stops when the test ends. Without gitea, it skips the test.
func New(t testing.TB) *Server {
	t.Helper()
	s, err := Start(context.WithoutCancel(t.Context()), testenv.Tool(t, "gitea"), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s
}

// Start runs binary with its data in dir, an empty directory, and returns once it answers.
// The server runs until Stop, or until ctx ends.
func Start(ctx context.Context, binary, dir string) (*Server, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Server{binary: binary, dir: dir}
	// Another process may take the port first.
	for range 3 {
		if err = s.serve(ctx); err == nil {
			break
		}
	}
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(dir, "gitea.log"))
		return nil, fmt.Errorf("gitea did not start: %w\n%s", err, log[max(0, len(log)-4000):])
	}
	out, err := s.command("admin", "user", "create", "--admin", "--username", admin, "--password", Password,
		"--email", email(admin), "--must-change-password=false").CombinedOutput()
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("adding Gitea's administrator: %w\n%s", err, out)
	}
	return s, nil
}

// Stop ends the server and what it started, and waits for that.
func (s *Server) Stop() {
	s.cancel()
	<-s.exited
}

// CloneURL returns a repository's URL.
func (s *Server) CloneURL(repo string) string { return s.URL + "/" + repo + ".git" }

func (s *Server) serve(ctx context.Context) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	s.URL = fmt.Sprintf("http://127.0.0.1:%d", port)
	if err := os.WriteFile(filepath.Join(s.dir, "app.ini"), fmt.Appendf(nil, settings, port, PageSize), 0o600); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "gitea.log"))
	if err != nil {
		return err
	}
	cmd := s.command("web")
	cmd.Stdout, cmd.Stderr = log, log
	ctx, s.cancel = context.WithCancel(ctx)
	s.exited = make(chan struct{})
	go func() {
		defer close(s.exited)
		defer log.Close()
		defer s.cancel()
		_ = child.Run(ctx, cmd, child.Options{LeaveNone: true, Grace: time.Second})
	}()
	err = await(ctx, func() error {
		answer, err := (&http.Client{Timeout: 5 * time.Second}).Get(s.URL + "/api/healthz")
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		if answer.StatusCode != http.StatusOK {
			return errors.New(answer.Status)
		}
		return nil
	})
	if err != nil {
		s.Stop()
	}
	return err
}

func (s *Server) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.binary, append([]string{"--work-path", s.dir, "--config", filepath.Join(s.dir, "app.ini")}, args...)...)
	cmd.Dir, cmd.Env = s.dir, s.environment()
	return cmd
}

func (s *Server) environment() []string {
	// Each push starts gitea three times, as its hooks, and collecting garbage slows that start.
	return []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GOGC=400"}
}

func freePort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port, nil
}

// await tries until it works, for two minutes at most, and otherwise returns the last error.
func await(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(50 * time.Millisecond):
		}
	}
}
