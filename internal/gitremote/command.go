package gitremote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/unpack"
)

const maxOutputBytes = 64 << 20

// What git's words say about a failure.
var (
	ErrDenied      = errors.New("access denied, or no such repository")
	ErrUnreachable = errors.New("the repository cannot be reached")
)

var (
	deniedPattern = regexp.MustCompile(`(?i)authentication failed|could not read (username|password)|returned error: 40[134]|permission denied|repository.* not found`)
	downPattern   = regexp.MustCompile(`(?i)could not resolve|failed to connect|couldn't connect|unable to connect|connection (refused|reset|closed)|` +
		`timed out|too slow|unreachable|no route to host|empty reply|(returned error:|HTTP) (5\d\d|429|408)`)
)

// session runs git for one remote, in a private directory.
type session struct {
	*Remote
	dir, git string
	env      []string
}

// start makes a session's directory below parent, or among the temporary files.
func (r *Remote) start(parent string) (*session, error) {
	dir, err := os.MkdirTemp(parent, "nigari-git-")
	if err != nil {
		return nil, err
	}
	s := &session{Remote: r, dir: dir}
	if s.env, err = r.environment(dir); err != nil {
		s.close()
		return nil, err
	}
	if s.git, err = child.LookPath("git", s.env); err != nil {
		s.close()
		return nil, errors.New("git sources need the git program, which is not on PATH")
	}
	return s, nil
}

func (s *session) close() { _ = os.RemoveAll(s.dir) }

func (s *session) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := child.Tool(ctx, s.git, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, 2*time.Second
	return cmd
}

func (s *session) run(ctx context.Context, args ...string) (string, error) {
	stdout, stderr := &cappedBuffer{limit: maxOutputBytes}, &cappedBuffer{limit: 1 << 20}
	cmd := s.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case stdout.full:
		return "", fmt.Errorf("%w: git %s printed over %s", unpack.ErrTooLarge, args[0], unpack.Size(maxOutputBytes))
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // A shared ssh connection may keep a pipe open.
		return stdout.text.String(), nil
	}
	words := s.tidy(stderr.text.String())
	switch {
	case deniedPattern.MatchString(words):
		return "", fmt.Errorf("%w; check the address and the pullSecretRef: %s", ErrDenied, words)
	case downPattern.MatchString(words):
		return "", fmt.Errorf("%w: %s", ErrUnreachable, words)
	}
	return "", fmt.Errorf("git %s: %w: %s", args[0], err, words)
}

// dial is run for a command that talks to the remote. It tries again if that is busy.
func (s *session) dial(ctx context.Context, args ...string) (string, error) {
	for pause := 200 * time.Millisecond; ; pause *= 4 {
		output, err := s.run(ctx, args...)
		if pause > time.Second || !errors.Is(err, ErrUnreachable) || !busyPattern.MatchString(err.Error()) {
			return output, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

var busyPattern = regexp.MustCompile(`(?i)(returned error:|HTTP) (5\d\d|429|408)|connection reset|empty reply`)

// tidy makes one line of git's words, without the password, which a server may echo.
func (s *session) tidy(words string) string {
	if password := s.secret("password"); password != "" {
		words = strings.ReplaceAll(words, password, "***")
	}
	return fmt.Sprintf("%.1000s", strings.Join(strings.FieldsFunc(words, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
}

type cappedBuffer struct {
	text  bytes.Buffer
	limit int
	full  bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.full = b.text.Len()+len(p) > b.limit
	if b.full {
		return 0, unpack.ErrTooLarge
	}
	return b.text.Write(p)
}
