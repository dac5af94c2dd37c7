package oci_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/oci"
)

// offline is a transport that answers in this process, and never dials.
type offline func(*http.Request) (*http.Response, error)

func (f offline) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func answer(handler http.Handler, r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

func refuse(status int, retryAfter string) testregistry.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
	}
}

func TestEveryRequestIsRetried(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	var n atomic.Int32
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		status := []int{0, http.StatusTooManyRequests, http.StatusBadGateway}[n.Add(1)%3]
		if status == 0 {
			next.ServeHTTP(w, req)
			return
		}
		_, _ = io.Copy(io.Discard, req.Body)
		refuse(status, "0")(w, req, next)
	})
	push(t, newClient(t), simple.Dir(t), at(r.Host, "v1"))
	wantFiles(t, newClient(t), at(r.Host, "v1"), simple)
}

func TestRetriesEnd(t *testing.T) {
	t.Parallel()
	for retryAfter, want := range map[string]int{"0": 4, "3600": 1} {
		r := testregistry.Start(t)
		r.Intercept(refuse(http.StatusTooManyRequests, retryAfter))
		_, err := newClient(t).Fetch(t.Context(), at(r.Host, "v1"))
		wantError(t, err, nil, "answered 429")
		if got := r.Count(""); got != want {
			t.Errorf("Retry-After %s: %d requests, want %d", retryAfter, got, want)
		}
	}
}

func TestBrokenDownloadIsResumed(t *testing.T) {
	t.Parallel()
	for _, honoursRange := range []bool{true, false} {
		r, archive := testregistry.Start(t), simple.TarGzip(t)
		r.Put("acme/app", "v1", flux(r, archive))
		r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			switch from := req.Header.Get("Range"); {
			case !strings.Contains(req.URL.Path, "/blobs/"):
				next.ServeHTTP(w, req)
			case from == "":
				w.Header().Set("Content-Length", strconv.Itoa(len(archive)))
				_, _ = w.Write(archive[:20])
			case from == "bytes=20-" && honoursRange:
				w.WriteHeader(http.StatusPartialContent)
				_, _ = w.Write(archive[20:])
			case from == "bytes=20-":
				_, _ = w.Write(archive)
			}
		})
		wantFiles(t, newClient(t), at(r.Host, "v1"), simple)
	}
}

func TestTagsFollowsPages(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	var circular atomic.Bool
	r.Intercept(func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
		page, _ := strconv.Atoi(req.URL.Query().Get("page"))
		if page < 2 || circular.Load() {
			w.Header().Set("Link", fmt.Sprintf(`</v2/first>; rel="first", </v2/acme/app/tags/list?page=%d>; rel="next"`, (page+1)%3))
		}
		_ = json.NewEncoder(w).Encode(map[string][]string{"tags": {strconv.Itoa(page), "latest", "\x1b[2J"}})
	})
	if got, err := newClient(t).Tags(t.Context(), at(r.Host, "")); !slices.Equal(got, []string{"0", "1", "2", "latest"}) {
		t.Errorf("got %q, %v", got, err)
	}
	circular.Store(true)
	_, err := newClient(t).Tags(t.Context(), at(r.Host, ""))
	wantError(t, err, oci.ErrTooLarge, "does not end")
}

func TestPlainHTTPNeedsLoopbackOrTheOption(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	r.Module("acme/app", "v1", simple)
	for _, test := range []struct {
		host, option string
		allowed      bool
	}{
		{"localhost", "", true}, {"127.0.0.2:5000", "", true}, {"[::1]:5000", "", true},
		{"10.1.2.3:5000", "", false}, {"192.168.1.1", "", false}, {"registry.local", "", false}, {"a.localhost", "", false},
		{"registry.test:5000", "registry.test", true}, {"10.1.2.3:5000", "10.1.2.3:5000", true}, {"10.1.2.3:5000", "10.1.2.3:80", false},
	} {
		var plain atomic.Bool
		client := oci.NewClient(oci.Options{CacheDir: t.TempDir(), PlainHTTP: []string{test.option}, Transport: offline(func(req *http.Request) (*http.Response, error) {
			if req.URL.Scheme == "https" {
				return nil, http.ErrSchemeMismatch
			}
			plain.Store(true)
			return answer(r, req)
		})})
		_, err := client.Fetch(t.Context(), at(test.host, "v1"))
		if plain.Load() != test.allowed || (err == nil) != test.allowed {
			t.Errorf("%+v: plain HTTP was used: %t; error: %v", test, plain.Load(), err)
		}
		if !test.allowed {
			wantError(t, err, nil, "--plain-http "+test.host)
		}
	}
}

func TestRedirectsKeepTLSAndCarryNoCredentials(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	r.Module("acme/app", "v1", simple)
	for storage, want := range map[string]string{
		"https://storage.test": "", "https://10.1.2.3": "", "http://storage.test": "plain HTTP", "https://127.0.0.1:1": "local address",
	} {
		client := oci.NewClient(oci.Options{CacheDir: t.TempDir(), Transport: offline(func(req *http.Request) (*http.Response, error) {
			if req.URL.Host == "registry.test" && strings.Contains(req.URL.Path, "/blobs/") {
				return answer(http.RedirectHandler(storage+req.URL.Path+"?signature=s3cr3t", http.StatusTemporaryRedirect), req)
			}
			if signed := req.Header.Get("Authorization") != ""; signed && req.URL.Host != "registry.test" {
				return nil, errors.New("credentials went to the storage")
			}
			return answer(r, req)
		})})
		_, err := client.As("", login("me", "pw")).Fetch(t.Context(), at("registry.test", "v1"))
		if got := fmt.Sprint(err); !strings.Contains(got, cmp.Or(want, "<nil>")) || strings.Contains(got, "s3cr3t") {
			t.Errorf("%s: got %v, want %q", storage, err, want)
		}
	}
}

func TestBearerTokensAreFetchedAndRenewed(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	var mu sync.Mutex
	unused := map[string]bool{}
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		mu.Lock()
		defer mu.Unlock()
		switch _, password, _ := req.BasicAuth(); {
		case req.URL.Path == "/token" && password == "right":
			token := strconv.Itoa(len(unused))
			unused["Bearer "+token] = true
			fmt.Fprintf(w, `{"token": %q}`, token)
		case req.URL.Path == "/token":
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"errors": [{"code": "UNAUTHORIZED", "message": "bad password %s"}]}`, password)
		case unused[req.Header.Get("Authorization")]:
			unused[req.Header.Get("Authorization")] = false
			next.ServeHTTP(w, req)
		default:
			_, _ = io.Copy(io.Discard, req.Body)
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	client := newClient(t).As("", login("me", "right"))
	push(t, client, simple.Dir(t), at(r.Host, "v1"))
	wantFiles(t, client, at(r.Host, "v1"), simple)
	_, err := client.As("", login("me", "hunter2")).Fetch(t.Context(), at(r.Host, "v1"))
	wantError(t, err, oci.ErrUnauthorized, "bad password ***")
}

type stalled struct{ request *http.Request }

func (s stalled) Read([]byte) (int, error) {
	<-s.request.Context().Done()
	return 0, context.Cause(s.request.Context())
}

func TestStalledDownloadEnds(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	r.Module("acme/app", "v1", simple)
	synctest.Test(t, func(t *testing.T) {
		wantRefusal(t, oci.Options{Transport: offline(func(req *http.Request) (*http.Response, error) {
			response, err := answer(r, req)
			if strings.Contains(req.URL.Path, "/blobs/") {
				response.Body = io.NopCloser(stalled{req})
			}
			return response, err
		})}, at("registry.test", "v1"), nil, "broke off at 0", "sent nothing for 1m")
	})
}
