package auth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// MaxTokenSize is the length in bytes of the longest bearer token that is sent or accepted.
const MaxTokenSize = 16 << 10

// ErrNoToken means that a [TokenSource] has nothing to offer here, as opposed to having failed.
var ErrNoToken = errors.New("no token")

// A TokenSource gives a client its bearer token. Call Token for each request, retries included.
// It is safe for concurrent use, and no error contains a token.
type TokenSource interface {
	Token(ctx context.Context) (string, error)
}

// TokenFunc makes a [TokenSource] of a function.
type TokenFunc func(ctx context.Context) (string, error)

// Token calls f.
func (f TokenFunc) Token(ctx context.Context) (string, error) { return f(ctx) }

// StaticToken always gives token, less the space around it. An empty one is [ErrNoToken].
func StaticToken(token string) TokenSource {
	return TokenFunc(func(context.Context) (string, error) {
		if strings.TrimSpace(token) == "" {
			return "", ErrNoToken
		}
		return cleanToken(token)
	})
}

// FileToken reads the file for each request, so that it can be replaced at any time.
// A missing or empty file is a failure.
func FileToken(path string) TokenSource {
	return TokenFunc(func(context.Context) (string, error) {
		f, err := os.Open(path)
		if err != nil {
			return "", fmt.Errorf("reading the token: %w", err)
		}
		defer f.Close()
		data, err := io.ReadAll(io.LimitReader(f, 2*MaxTokenSize))
		if err != nil {
			return "", fmt.Errorf("reading the token: %w", err)
		}
		token, err := cleanToken(string(data))
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		return token, nil
	})
}

// PreferJob gives a CI job's own identity, and the configured key only where job is nil or
// returns [ErrNoToken]. Any other failure of job is returned: a job that should have an identity
// never goes on as someone else. Key may be nil.
func PreferJob(job, key TokenSource) TokenSource {
	return TokenFunc(func(ctx context.Context) (string, error) {
		if job != nil {
			if token, err := job.Token(ctx); !errors.Is(err, ErrNoToken) {
				return token, err
			}
		}
		if key == nil {
			return "", ErrNoToken
		}
		return key.Token(ctx)
	})
}

func cleanToken(token string) (string, error) {
	switch token = strings.TrimSpace(strings.TrimPrefix(token, "\ufeff")); {
	case token == "":
		return "", errors.New("the token is empty")
	case len(token) > MaxTokenSize:
		return "", fmt.Errorf("the token is longer than %d bytes", MaxTokenSize)
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("the token contains a space, a line break or a character that is not ASCII")
	}
	return token, nil
}

// Session is what a server gives in exchange for an ID token: a bearer token for many requests.
type Session struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// String leaves the token out.
func (s Session) String() string { return "a session until " + s.Expires.UTC().Format(time.RFC3339) }
