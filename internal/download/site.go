// Package download makes the requests by which providers, OpenTofu and modules are fetched:
// bounded, retried, with TLS, and with a credential for its own host alone.
package download

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"unicode"

	"github.com/nigari-dev/nigari/internal/unpack"
)

// MaxAnswerBytes bounds an answer that is no archive.
const MaxAnswerBytes = 16 << 20

// The errors that a caller can tell apart with [errors.Is].
var (
	ErrNotFound     = errors.New("not found")
	ErrUnauthorized = errors.New("not authenticated (401)")
	ErrForbidden    = errors.New("access denied (403)")
	// ErrUnreachable is for a host that does not answer, or stays busy or broken.
	ErrUnreachable = errors.New("unreachable")
	// ErrRefused is for a request that was not sent.
	ErrRefused = errors.New("refused")
)

// A Site is one source's way to make requests.
type Site struct {
	Transport http.RoundTripper
	Accept    string
	Advice    string // for one whom it refuses
}

// Read returns a small answer, and the URL that it came from in the end.
func (s Site) Read(ctx context.Context, u *url.URL) (data []byte, final *url.URL, err error) {
	err = s.Get(ctx, u, MaxAnswerBytes, func(a Answer) (err error) {
		final = a.URL
		data, err = io.ReadAll(a.Body)
		return err
	})
	return data, final, err
}

// Decode is Read for an answer in JSON.
func (s Site) Decode(ctx context.Context, u *url.URL, answer any) (final *url.URL, err error) {
	data, final, err := s.Read(ctx, u)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, answer); err != nil {
		return nil, fmt.Errorf("%s is not the JSON that the protocol describes: %s", Shown(u), Printable(err.Error()))
	}
	return final, nil
}

// SaveTo replaces the content of a file, which an earlier attempt may have begun, by the body.
func (a Answer) SaveTo(file *os.File) error {
	if err := file.Truncate(0); err != nil {
		return err
	}
	_, err := io.CopyBuffer(io.NewOffsetWriter(file, 0), a.Body, make([]byte, 256<<10))
	return err
}

// Link resolves a URL that an answer holds.
func Link(from *url.URL, field, text string) (*url.URL, error) {
	u, err := from.Parse(text)
	if err != nil || text == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, fmt.Errorf("%s has no valid %s", Shown(from), field)
	}
	return u, nil
}

// Shown is a URL without its password and its query, which may be signed.
func Shown(u *url.URL) string {
	return Printable((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String())
}

// Printable makes another party's words fit for a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, fmt.Sprintf("%.300s", text))
}

func tooLarge(u *url.URL, limit int64) error {
	return fmt.Errorf("%w: %s is over %s", unpack.ErrTooLarge, Shown(u), unpack.Size(limit))
}
