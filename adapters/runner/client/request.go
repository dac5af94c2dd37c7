package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/httpretry"
	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

const (
	maxAnswer     = 32 << 20
	retries       = 3
	maxRetryAfter = time.Minute
	// patience bounds one try of a request that the server answers at once.
	patience = 2 * time.Minute
)

type request struct {
	method string // GET if empty
	path   string // below the API's prefix, escaped
	query  url.Values
	header http.Header
	// The body is one of these, if there is one.
	json   any
	raw    []byte
	stream io.Reader
	// slow lifts the limit on time.
	slow  bool
	token auth.TokenSource // the client's if nil
}

// networkError is a fault between here and the server.
type networkError struct{ err error }

func (e networkError) Error() string { return "cannot reach the server: " + e.err.Error() }
func (e networkError) Unwrap() error { return e.err }

// fetch returns the JSON of a successful answer.
func fetch[T any](ctx context.Context, c *Client, r request) (value T, err error) {
	err = c.do(ctx, r, func(answer *http.Response) error { return decode(answer.Body, &value) })
	return value, err
}

// send is fetch for an answer that has no body.
func (c *Client) send(ctx context.Context, r request) error {
	return c.do(ctx, r, func(*http.Response) error { return nil })
}

// do hands read a successful answer, and tries again as the package's rules allow.
func (c *Client) do(ctx context.Context, r request, read func(*http.Response) error) (err error) {
	if r.json != nil {
		if r.raw, err = json.Marshal(r.json); err != nil {
			return err
		}
	}
	r.method = cmp.Or(r.method, http.MethodGet)
	for try, start := 0, time.Now(); ; try++ {
		asked, err := c.try(ctx, r, read)
		pause := max(asked, min(250*time.Millisecond<<min(try, 5), 5*time.Second)+rand.N(100*time.Millisecond))
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case r.method == http.MethodGet && try < retries && passing(err) && asked <= maxRetryAfter:
		case CodeOf(err) == CodeBusy && r.stream == nil && time.Since(start)+pause <= c.options.BusyTimeout:
		default:
			return err
		}
		if err := sleep.For(ctx, pause); err != nil {
			return err
		}
	}
}

// passing reports whether the same read may succeed a moment later.
func passing(err error) bool {
	status := 0
	if p, ok := errors.AsType[*Problem](err); ok {
		status = p.Status
	} else if foreign, ok := errors.AsType[*ForeignError](err); ok {
		status = foreign.Status
	}
	_, network := errors.AsType[networkError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return network && !untrusted || status == http.StatusTooManyRequests || status >= 500
}

// try makes a request once. With an error comes the pause that the server asked for.
func (c *Client) try(ctx context.Context, r request, read func(*http.Response) error) (time.Duration, error) {
	if !r.slow {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	req, err := c.build(ctx, r)
	if err != nil {
		return 0, err
	}
	answer, err := c.http.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return 0, networkError{failure.Err} // without the URL
	} else if err != nil {
		return 0, err
	}
	defer answer.Body.Close()

	switch version := answer.Header.Get(api.VersionHeader); {
	case version == "" || answer.StatusCode/100 == 3:
		return retryAfter(answer), &ForeignError{answer.StatusCode}
	case version != api.Version:
		return 0, fmt.Errorf("the server speaks version %.10q of the API, and this client version %s; use the release that matches the server", version, api.Version)
	}
	c.noteDeprecation(r, answer.Header)
	if answer.StatusCode/100 == 2 {
		return 0, read(answer)
	}
	problem := &Problem{}
	if err := decode(answer.Body, problem); err != nil || problem.Code == "" {
		return retryAfter(answer), &ForeignError{answer.StatusCode}
	}
	problem.Status = answer.StatusCode
	problem.Faults = slices.DeleteFunc(problem.Faults, isNil)
	return retryAfter(answer), problem
}

func isNil[T any](p *T) bool { return p == nil }

func (c *Client) build(ctx context.Context, r request) (*http.Request, error) {
	if r.token == nil {
		r.token = c.token
	}
	token, err := r.token.Token(ctx)
	if err != nil && !errors.Is(err, auth.ErrNoToken) { // with none, the server says what it takes
		return nil, err
	}
	body, contentType := r.stream, "application/octet-stream"
	if r.raw != nil {
		body, contentType = bytes.NewReader(r.raw), "application/json"
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+api.Prefix+r.path, body)
	if err != nil {
		return nil, errors.New("a name cannot be put in a URL")
	}
	req.URL.RawQuery = r.query.Encode()
	maps.Copy(req.Header, r.header)
	req.Header.Set(api.VersionHeader, api.Version)
	req.Header.Set("Cache-Control", "no-cache") // a program acts on what it reads, so never from the server's view
	req.Header.Set("User-Agent", cmp.Or(c.options.UserAgent, "nigari-client"))
	if body != nil {
		req.Header.Set("Content-Type", contentType)
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return req, nil
}

func (c *Client) noteDeprecation(r request, h http.Header) {
	deprecation, sunset := h.Get("Deprecation"), h.Get("Sunset")
	if deprecation == "" && sunset == "" {
		return
	}
	if _, again := c.warned.LoadOrStore(deprecation+"\n"+sunset, true); !again {
		c.options.Logger.Warn("the server has deprecated an operation that this client uses", "method", r.method, "path", r.path,
			"deprecation", fmt.Sprintf("%.64s", deprecation), "sunset", fmt.Sprintf("%.64s", sunset))
	}
}

func retryAfter(answer *http.Response) time.Duration {
	wait, _ := httpretry.After(answer.Header.Get("Retry-After"))
	return wait
}

func decode(body io.Reader, into any) error {
	data, err := readAll(body, maxAnswer)
	if err != nil {
		return err
	}
	return unmarshal(data, into)
}

func unmarshal(data []byte, into any) error {
	if json.Unmarshal(data, into) != nil { // whose error may quote a value
		return errors.New("the server's answer is not the JSON that this client expects")
	}
	return nil
}

func readAll(body io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	if err != nil {
		return nil, networkError{err}
	}
	if int64(len(data)) > limit {
		return nil, tooLong(limit)
	}
	return data, nil
}

func tooLong(limit int64) error {
	return fmt.Errorf("the server's answer is longer than %d MiB", limit>>20)
}

// list reads the pages of a list until it has limit items, or with limit 0 all.
func list[T any](ctx context.Context, c *Client, path string, query url.Values, limit int) ([]T, error) {
	var items []T
	for query = maps.Collect(maps.All(query)); ; {
		size := 500
		if limit > 0 {
			size = min(size, limit-len(items))
		}
		query.Set("limit", strconv.Itoa(size))
		page, err := fetch[api.Page[T]](ctx, c, request{path: path, query: query})
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if page.Next == "" || limit > 0 && len(items) >= limit {
			return items, nil
		}
		if page.Next == query.Get("after") {
			return nil, errors.New("the server gave the same page twice")
		}
		query.Set("after", page.Next)
	}
}
