package rest_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/rest"
)

type answering http.HandlerFunc

func (a answering) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	a(w, r)
	return w.Result(), nil
}

func send(t *testing.T, client *http.Client, method string) (string, error) {
	request, _ := http.NewRequestWithContext(t.Context(), method, "https://forge.test/old", nil)
	request.Header.Set("Authorization", "Bearer hunter2")
	answer, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	return string(body), err
}

func TestEachForgesLimitIsHonoured(t *testing.T) {
	// The clock of synctest starts at the year 2000.
	in := func(d time.Duration) string {
		return fmt.Sprint(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(d).Unix())
	}
	for name, test := range map[string]struct {
		status  int
		headers []string
		body    string
		wait    time.Duration
	}{
		"GitHub's hourly":    {403, []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", in(20 * time.Minute)}, "", 20 * time.Minute},
		"the last request":   {200, []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", in(time.Minute)}, "", time.Minute},
		"GitHub's secondary": {403, []string{"Retry-After", "30", "X-RateLimit-Remaining", "9", "X-RateLimit-Reset", in(time.Hour)}, "", 30 * time.Second},
		"in words alone":     {403, nil, `{"message": "over a secondary rate limit"}`, time.Minute},
		"GitLab's":           {429, []string{"RateLimit-Remaining", "0", "RateLimit-Reset", in(40 * time.Second)}, "", 40 * time.Second},
		"a proxy's":          {429, nil, "", time.Minute},
		"in the past":        {429, []string{"RateLimit-Remaining", "0", "RateLimit-Reset", in(-time.Hour)}, "", time.Second},
		"for a year":         {429, []string{"Retry-After", "31536000"}, "", time.Hour},
		"none: forbidden":    {403, []string{"X-RateLimit-Remaining", "9", "X-RateLimit-Reset", in(time.Hour)}, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				var sent []time.Duration
				client := rest.Client(&http.Client{Transport: answering(func(w http.ResponseWriter, _ *http.Request) {
					sent = append(sent, time.Since(start))
					for pair := range slices.Chunk(test.headers, 2) {
						w.Header().Set(pair[0], pair[1])
					}
					w.WriteHeader(test.status)
					fmt.Fprint(w, test.body)
				})})
				_, err := send(t, client, http.MethodGet)
				if _, limited := errors.AsType[*forge.RateLimitError](err); limited != (test.wait > 0 && test.status != http.StatusOK) {
					t.Errorf("the first request: %v", err)
				}
				for ; len(sent) < 2; time.Sleep(time.Second) {
					_, _ = send(t, client, http.MethodGet)
				}
				if sent[1] != test.wait {
					t.Errorf("the next request was sent after %v, want %v", sent[1], test.wait)
				}
			})
		})
	}
}

func TestOnlyAReadFollowsARename(t *testing.T) {
	client := rest.Client(&http.Client{Transport: answering(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/new", http.StatusMovedPermanently)
		}
	})})
	if _, err := send(t, client, http.MethodGet); err != nil {
		t.Error(err)
	}
	if _, err := send(t, client, http.MethodPost); err == nil {
		t.Error("a write became a read")
	}
}

func TestLongRefusalIsNotCutInsideAToken(t *testing.T) {
	client := rest.Client(&http.Client{Transport: answering(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
		fmt.Fprint(w, strings.Repeat("hunter2", 10_000))
	})})
	if body, err := send(t, client, http.MethodGet); body != strings.Repeat("*", 4096) {
		t.Errorf("got %q, %v", strings.Trim(body, "*"), err)
	}
}

func TestEndlessListIsAnError(t *testing.T) {
	if items, err := rest.All(func(page int) ([]int, bool, error) { return []int{page}, true, nil }); err == nil {
		t.Errorf("got %d items", len(items))
	}
}

func TestLaterListingOfAPullRequestWins(t *testing.T) {
	got := rest.PullRequests([]forge.PullRequest{{Number: 2, Open: true}, {Number: 1}, {Number: 2}})
	if want := []forge.PullRequest{{Number: 1}, {Number: 2}}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func FuzzLocate(f *testing.F) {
	for _, seed := range []string{"https://forge.test/a/b.git", "http://[::1]:3000/git/a/b/", "https://forge.test/a/%2e%2e/b", "https://me@forge.test/a/b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, url string) {
		origin, path, err := rest.Locate(url)
		if err == nil && (len(path) < 2 || slices.Contains(path, "..") || strings.Count(origin, "/") != 2 || strings.Contains(origin, "@")) {
			t.Errorf("%q is at %q, %q", url, origin, path)
		}
	})
}
