package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/tofu/server/internal/console"
)

func fetch(path, etag string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	r.Header.Set("If-None-Match", etag)
	console.Handler{}.ServeHTTP(w, r)
	return w
}

func TestFilesHaveTheirTypeAndAStrictPolicy(t *testing.T) {
	for path, want := range map[string]string{
		"/": "text/html", "/js/main.js": "text/javascript", "/css/theme.css": "text/css", "/icon.svg": "image/svg+xml",
	} {
		w := fetch(path, "")
		if got := w.Header().Get("Content-Type"); w.Code != http.StatusOK || !strings.HasPrefix(got, want) {
			t.Errorf("%s: %d %s, want 200 %s", path, w.Code, got, want)
		}
		policy := w.Header().Get("Content-Security-Policy")
		for _, rule := range []string{"default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
			if !strings.Contains(policy, rule) {
				t.Errorf("the policy of %s lacks %s", path, rule)
			}
		}
		if strings.ContainsAny(policy, "*:") || strings.Contains(policy, "unsafe") {
			t.Errorf("the policy of %s allows more than its own files: %s", path, policy)
		}
		if again := fetch(path, w.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s with its ETag: %d, want 304", path, again.Code)
		}
	}
}

func TestOtherPathsAreNotFound(t *testing.T) {
	for _, path := range []string{"/js", "/js/", "/js/missing.js", "/../console.go", "/js/../index.html"} {
		if w := fetch(path, ""); w.Code != http.StatusNotFound {
			t.Errorf("%s: %d, want 404", path, w.Code)
		}
	}
}
