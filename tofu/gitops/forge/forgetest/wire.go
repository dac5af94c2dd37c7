package forgetest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

// answering is a transport that answers every request itself.
type answering http.HandlerFunc

func (a answering) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	a(w, r)
	answer := w.Result()
	answer.Request = r
	return answer, nil
}

// calls returns each call that makes a request, of a Forge that has that transport.
func (s suite) calls(t *testing.T, transport http.RoundTripper) map[string]func(context.Context) error {
	config := s.host.Config()
	config.Client = &http.Client{Transport: transport}
	f, err := s.driver.Open(config)
	check(t, err)
	f.Info()
	pr := forge.PullRequest{Number: 1, Head: strings.Repeat("a", 40)}
	return map[string]func(context.Context) error{
		"PullRequests": func(ctx context.Context) error { return failure(f.PullRequests(ctx, "main", time.Time{})) },
		"People":       func(ctx context.Context) error { return failure(f.People(ctx, pr)) },
		"CanWrite":     func(ctx context.Context) error { return failure(f.CanWrite(ctx, "bob")) },
		"Comments":     func(ctx context.Context) error { return failure(f.Comments(ctx, 1)) },
		"PutComment":   func(ctx context.Context) error { return f.PutComment(ctx, 1, 0, "Hello.") },
		"SetStatus": func(ctx context.Context) error {
			return f.SetStatus(ctx, pr.Head, forge.Status{Name: "nigari", State: forge.Success})
		},
	}
}

func failure[T any](_ T, err error) error { return err }

func (s suite) rateLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		calls := s.calls(t, answering(func(w http.ResponseWriter, _ *http.Request) {
			requests++
			w.Header().Set("Retry-After", "90")
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		equal(t, "requests by Open and Info", requests, 0)
		for name, call := range calls {
			requests = 0
			until := time.Now().Add(90 * time.Second)
			expect := func(what string, err error) {
				if limit, ok := errors.AsType[*forge.RateLimitError](err); !ok || !limit.Until.Equal(until) {
					t.Errorf("%s: got %v, want a RateLimitError until %v", what, err, until)
				}
			}
			expect(name, call(t.Context()))
			time.Sleep(89 * time.Second)
			for next, call := range calls {
				expect(next+" after "+name, call(t.Context()))
			}
			equal(t, "requests by "+name+" and those after it", requests, 1)
			time.Sleep(time.Second)
		}
	})
}

func (s suite) refusals(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusBadGateway} {
		var token string
		calls := s.calls(t, answering(func(w http.ResponseWriter, r *http.Request) {
			credentials := r.Header.Get("Authorization") + r.Header.Get("Private-Token")
			token = credentials[strings.LastIndex(credentials, " ")+1:]
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"message": "%s will not do"}`, credentials)
		}))
		for name, call := range calls {
			err := call(t.Context())
			_, limited := errors.AsType[*forge.RateLimitError](err)
			if err == nil || limited || strings.Contains(err.Error(), token) || !strings.Contains(err.Error(), "will not do") {
				t.Errorf("%s, answered with %d: got %v, want the forge's words without the token", name, status, err)
			}
		}
	}
}

func (s suite) redirects(t *testing.T) {
	calls := s.calls(t, answering(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host == "elsewhere.test" {
			t.Errorf("the redirect was followed")
		}
		http.Redirect(w, r, "https://elsewhere.test/", http.StatusTemporaryRedirect)
	}))
	for name, call := range calls {
		if call(t.Context()) == nil {
			t.Errorf("%s did not fail", name)
		}
	}
}

// silent is a transport whose forge never answers.
type silent struct{}

func (silent) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func (s suite) contexts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for name, call := range s.calls(t, silent{}) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			if err := call(ctx); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: got %v, want the context's error", name, err)
			}
			cancel()
		}
	})
}

func (s suite) webhooks(t *testing.T) {
	header, body := s.host.Delivery(t, "the-secret")
	equal(t, "Verify", s.driver.Verify(header, body, []byte("the-secret")), true)
	equal(t, "Verify with another secret", s.driver.Verify(header, body, []byte("the-secreT")), false)
	equal(t, "Verify without headers", s.driver.Verify(http.Header{}, body, []byte("the-secret")), false)
	header, body = s.host.Delivery(t, "")
	equal(t, "Verify without a secret", s.driver.Verify(header, body, nil), false)
}

func (s suite) malformed(t *testing.T) {
	good := s.host.Config()
	configs := []forge.Config{{URL: good.URL}, {URL: good.URL, Secret: map[string]string{"token": "\n"}}}
	for _, url := range []string{"", "git@forge.test:a/b.git", "ssh://forge.test/a/b", "https://forge.test/a", "https://forge.test/a/..", "https://me:hunter2@forge.test/a/b"} {
		configs = append(configs, forge.Config{URL: url, Secret: good.Secret})
	}
	for _, config := range configs {
		if _, err := s.driver.Open(config); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open of %q with %d keys: got %v, want an error without the password", config.URL, len(config.Secret), err)
		}
	}
}
