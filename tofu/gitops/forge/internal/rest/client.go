// Package rest is what the forges' drivers share: an HTTP client that honours rate limits, paging,
// and the rules that hold on every forge.
package rest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/httpretry"
	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

const (
	maxAnswer  = 64 << 20
	maxRefusal = 4 << 10
	// usualWait is for a limit that names no time. No forge's window is longer than longestWait.
	usualWait   = time.Minute
	longestWait = time.Hour
)

// Client returns a copy of base, which may be nil, for one repository. Once a rate limit is reached, its
// requests fail with a [forge.RateLimitError] and are not sent. It keeps a token from other hosts and out of refusals.
func Client(base *http.Client) *http.Client {
	client := *cmp.Or(base, &http.Client{})
	client.Transport = &transport{next: cmp.Or(client.Transport, http.DefaultTransport)}
	client.CheckRedirect = checkRedirect
	return &client
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	// A write that is redirected as a GET would seem to have worked.
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > 5 {
		return errors.New("the forge redirects elsewhere; if the repository has moved, use its new URL")
	}
	return nil
}

type transport struct {
	next http.RoundTripper

	mu    sync.Mutex
	until time.Time
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if until := t.holdUntil(time.Time{}); time.Now().Before(until) {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, &forge.RateLimitError{Until: until}
	}
	answer, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	var refusal []byte
	if answer.StatusCode >= http.StatusBadRequest {
		refusal = readRefusal(answer.Body, r.Header)
		answer.Body = io.NopCloser(bytes.NewReader(refusal))
	}
	answer.Body = http.MaxBytesReader(nil, answer.Body, maxAnswer)
	wait, refused := limit(answer, refusal, time.Now())
	if wait == 0 {
		return answer, nil
	}
	until := t.holdUntil(time.Now().Add(wait))
	if refused {
		return nil, &forge.RateLimitError{Until: until}
	}
	return answer, nil
}

// holdUntil puts off requests until a time at least, and returns when they may go on.
func (t *transport) holdUntil(until time.Time) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	if until.After(t.until) {
		t.until = until
	}
	return t.until
}

// readRefusal returns the start of a body, which will be quoted in an error, without the request's token.
func readRefusal(body io.ReadCloser, sent http.Header) []byte {
	defer body.Close()
	_, token, _ := strings.Cut(sent.Get("Authorization"), " ")
	token = cmp.Or(token, sent.Get("Private-Token"))
	text, _ := io.ReadAll(io.LimitReader(body, int64(maxRefusal+len(token))))
	if token != "" {
		text = bytes.ReplaceAll(text, []byte(token), bytes.Repeat([]byte("*"), len(token)))
	}
	return text[:min(len(text), maxRefusal)]
}

// limit returns how long an answer asks to be left alone, and whether it refused the request for that reason.
func limit(answer *http.Response, refusal []byte, now time.Time) (wait time.Duration, refused bool) {
	// GitHub's headers start with X-, and GitLab's do not.
	header := func(name string) string { return cmp.Or(answer.Header.Get("X-"+name), answer.Header.Get(name)) }
	usedUp := header("RateLimit-Remaining") == "0"
	after, told := httpretry.After(answer.Header.Get("Retry-After"))
	refused = answer.StatusCode == http.StatusTooManyRequests ||
		answer.StatusCode == http.StatusForbidden && (usedUp || told || bytes.Contains(refusal, []byte("rate limit")))
	reset, err := strconv.ParseInt(header("RateLimit-Reset"), 10, 64)
	switch {
	case refused && told:
		wait = after
	case usedUp && err == nil:
		wait = time.Unix(reset, 0).Sub(now)
	case refused:
		wait = usualWait
	default:
		return 0, false
	}
	return min(max(wait, time.Second), longestWait), refused
}
