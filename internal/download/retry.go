package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/nigari-dev/nigari/internal/httpretry"
	"github.com/nigari-dev/nigari/internal/sleep"
)

const maxRedirects = 10

// StallTimeout is how long a request may go without a sign of life.
const StallTimeout = time.Minute

// passingError is a failure that may pass.
type passingError struct {
	error
	retryAfter string
}

func (s passingError) Unwrap() error { return s.error }

// An Answer is a successful response.
type Answer struct {
	// URL is where it came from, after any redirects.
	URL    *url.URL
	Header http.Header
	Body   io.Reader
}

// Get hands consume the answer at u, of at most limit bytes. After a busy answer
// or a broken connection it starts again, consume included.
func (s Site) Get(ctx context.Context, u *url.URL, limit int64, consume func(Answer) error) error {
	for attempt := 1; ; attempt++ {
		err := s.attempt(ctx, u, limit, consume)
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		passing, ok := errors.AsType[passingError](err)
		if !ok {
			return err
		}
		wait, again := httpretry.Pause(attempt, passing.retryAfter)
		if !again {
			return err
		}
		if sleep.For(ctx, wait) != nil {
			return context.Cause(ctx)
		}
	}
}

func (s Site) attempt(ctx context.Context, u *url.URL, limit int64, consume func(Answer) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(StallTimeout, func() { cancel(fmt.Errorf("nothing came for %s", StallTimeout)) })
	defer stall.Stop()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return fmt.Errorf("%s is not a URL", Shown(u))
	}
	req.Header.Set("User-Agent", "nigari")
	if s.Accept != "" {
		req.Header.Set("Accept", s.Accept)
	}
	resp, err := (&http.Client{Transport: s.Transport, CheckRedirect: redirect}).Do(req)
	if err != nil {
		return Failure(u, err)
	}
	defer resp.Body.Close()
	if err := s.Status(u, resp.StatusCode, resp.Header.Get("Retry-After")); err != nil {
		return err
	}
	if resp.ContentLength > limit {
		return tooLarge(u, limit)
	}
	final := u
	if resp.Request != nil {
		final = resp.Request.URL
	}
	return consume(Answer{URL: final, Header: resp.Header, Body: &body{from: resp.Body, url: u, limit: limit, stall: stall}})
}

// redirect drops the Referer, which would hold the query of the URL before. That may be signed.
func redirect(req *http.Request, via []*http.Request) error {
	req.Header.Del("Referer")
	if len(via) >= maxRedirects {
		return fmt.Errorf("%w: it redirects %d times or more", ErrRefused, maxRedirects)
	}
	return nil
}

// Status explains an answer that is no success, and is nil for one that is.
func (s Site) Status(u *url.URL, code int, retryAfter string) error {
	switch {
	case code == http.StatusOK, code == http.StatusNoContent:
		return nil
	case code == http.StatusUnauthorized:
		return fmt.Errorf("%w at %s; %s", ErrUnauthorized, Shown(u), s.Advice)
	case code == http.StatusForbidden:
		return fmt.Errorf("%w at %s; %s", ErrForbidden, Shown(u), s.Advice)
	case code == http.StatusNotFound:
		return fmt.Errorf("%w (404) at %s", ErrNotFound, Shown(u))
	case httpretry.Busy(code):
		return passingError{fmt.Errorf("%w: %s answered %d %s", ErrUnreachable, Shown(u), code, http.StatusText(code)), retryAfter}
	}
	return fmt.Errorf("%s answered %d %s", Shown(u), code, http.StatusText(code))
}

// Failure explains a request that got no answer, without the URL's query.
func Failure(u *url.URL, err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if errors.Is(err, ErrRefused) {
		return err
	}
	err = fmt.Errorf("%w: %s: %w", ErrUnreachable, Shown(u), err)
	if httpretry.Broken(err) {
		return passingError{error: err}
	}
	return err
}

// body bounds an answer, and keeps it from timing out for as long as it flows.
type body struct {
	from        io.Reader
	url         *url.URL
	read, limit int64
	stall       *time.Timer
}

func (b *body) Read(p []byte) (int, error) {
	b.stall.Reset(StallTimeout)
	n, err := b.from.Read(p)
	b.read += int64(n)
	if b.read > b.limit {
		return 0, tooLarge(b.url, b.limit)
	}
	if err != nil && err != io.EOF {
		err = passingError{error: fmt.Errorf("%w: %s broke off after %d bytes: %w", ErrUnreachable, Shown(b.url), b.read, err)}
	}
	return n, err
}
