package oidc

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/nigari-dev/nigari/auth"
)

const (
	renewBefore = 2 * time.Minute
	keepFiles   = 24 * time.Hour // longer than any session
)

// SessionOptions adjust a [SessionSource].
type SessionOptions struct {
	// Dir, if set, is a directory of its own in which sessions are kept, readable by the user
	// alone, for the job's other processes. A job that has just one ID token, as on GitLab,
	// needs it to run a second command. Only a holder of the same ID token looks a session up.
	Dir string
	// Server keeps apart, in Dir, the sessions of different servers.
	Server string
	// Now tells the time. Nil means [time.Now].
	Now func() time.Time
}

// SessionSource gives a session token. It gets one by passing an ID token of ids to exchange,
// which asks the server, and does so again shortly before the session ends. If that fails, the
// session serves for as long as it lasts. An [auth.ErrNoToken] of ids is passed on.
func SessionSource(ids auth.TokenSource, exchange func(ctx context.Context, idToken string) (auth.Session, error), o SessionOptions) auth.TokenSource {
	if o.Now == nil {
		o.Now = time.Now
	}
	return &sessions{ids: ids, exchange: exchange, SessionOptions: o, turn: make(chan struct{}, 1)}
}

type sessions struct {
	SessionOptions
	ids      auth.TokenSource
	exchange func(context.Context, string) (auth.Session, error)

	turn    chan struct{} // guards the rest
	current auth.Session
	spent   string // the ID token that current came from
}

func (s *sessions) Token(ctx context.Context) (string, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if s.current.Expires.Sub(s.Now()) < renewBefore {
		if err := s.renew(ctx); err != nil && !s.Now().Before(s.current.Expires) {
			return "", err
		}
	}
	return s.current.Token, nil
}

func (s *sessions) renew(ctx context.Context) error {
	id, err := s.ids.Token(ctx)
	if err != nil {
		return err
	}
	if id == s.spent {
		return errors.New("the session has ended, and the job's only ID token is used up")
	}
	session, err := s.share(ctx, id)
	if err != nil {
		return fmt.Errorf("exchanging the job's ID token for a session: %w", err)
	}
	s.current, s.spent = session, id
	return nil
}

func (s *sessions) ask(ctx context.Context, id string) (auth.Session, error) {
	session, err := s.exchange(ctx, id)
	if err == nil && session.Token == "" {
		err = errors.New("the answer holds no token")
	}
	return session, err
}

// share exchanges id once among the processes that use Dir. Where Dir cannot be written, this
// process still gets its session.
func (s *sessions) share(ctx context.Context, id string) (auth.Session, error) {
	if s.Dir == "" || os.MkdirAll(s.Dir, 0o700) != nil {
		return s.ask(ctx, id)
	}
	sum := sha256.Sum256([]byte(s.Server + "\n" + id))
	path := filepath.Join(s.Dir, hex.EncodeToString(sum[:])+".session")
	lock := flock.New(path + "-lock")
	defer lock.Close()
	if locked, _ := lock.TryLockContext(ctx, 20*time.Millisecond); !locked {
		return s.ask(ctx, id)
	}
	var session auth.Session
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &session) == nil && s.Now().Before(session.Expires) {
		return session, nil
	}
	session, err := s.ask(ctx, id)
	if err != nil {
		return auth.Session{}, err
	}
	if data, err := json.Marshal(session); err == nil {
		_ = os.WriteFile(path, data, 0o600)
	}
	s.sweep()
	return session, nil
}

func (s *sessions) sweep() {
	entries, _ := os.ReadDir(s.Dir)
	for _, e := range entries {
		if ext := filepath.Ext(e.Name()); ext != ".session" && ext != ".session-lock" {
			continue
		}
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > keepFiles {
			_ = os.Remove(filepath.Join(s.Dir, e.Name()))
		}
	}
}
