// Package testrelease serves signed releases on loopback, for tests.
package testrelease

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// A Site serves files over TLS, and can be made to misbehave.
type Site struct {
	URL, Host string
	CAFile    string
	// Key signs its releases; KeyFile holds the public part.
	Key     *Key
	KeyFile string
	// Stop takes the site down.
	Stop func()

	mu        sync.Mutex
	files     map[string][]byte
	requests  []string
	releases  []release
	intercept func(w http.ResponseWriter, r *http.Request) (answered bool)
}

type release struct {
	ID    string   `json:"id"`
	Files []string `json:"files"`
}

// Start starts an empty site, which ends with the test.
func Start(t testing.TB) *Site {
	dir := t.TempDir()
	s := &Site{files: map[string][]byte{}, Key: NewKey(t), CAFile: filepath.Join(dir, "ca.pem"), KeyFile: filepath.Join(dir, "key.asc")}
	server := httptest.NewUnstartedServer(s)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	s.URL, s.Host, s.Stop = server.URL, server.Listener.Addr().String(), server.Close
	s.Key.check(os.WriteFile(s.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	s.Key.check(os.WriteFile(s.KeyFile, []byte(s.Key.Armor()), 0o600))
	return s
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.URL.Path)
	content, intercept := s.files[r.URL.Path], s.intercept
	s.mu.Unlock()
	switch {
	case intercept != nil && intercept(w, r):
	case content == nil:
		http.NotFound(w, r)
	default:
		if strings.HasSuffix(r.URL.Path, ".json") {
			w.Header().Set("Content-Type", "application/json")
		}
		_, _ = w.Write(content)
	}
}

// Put serves content at path, or nothing if it is nil.
func (s *Site) Put(path string, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[path] = content
}

// PutJSON serves a value's JSON at path.
func (s *Site) PutJSON(path string, value any) {
	content, err := json.Marshal(value)
	s.Key.check(err)
	s.Put(path, content)
}

// File returns what is served at path.
func (s *Site) File(path string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files[path]
}

// Intercept lets f see each request first, in place of any earlier function.
func (s *Site) Intercept(f func(w http.ResponseWriter, r *http.Request) (answered bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// Count returns the number of requests so far whose path ends with suffix.
func (s *Site) Count(suffix string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range s.requests {
		if strings.HasSuffix(path, suffix) {
			n++
		}
	}
	return n
}

// Tofu publishes a release of OpenTofu for this platform, as TofuDL's mirrors do,
// and returns the paths of the archive and of its checksums.
func (s *Site) Tofu(version string, archive []byte) (archivePath, sumsPath string) {
	name, sumsName := "tofu_"+version+"_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz", "tofu_"+version+"_SHA256SUMS"
	archivePath, sumsPath = "/v"+version+"/"+name, "/v"+version+"/"+sumsName
	sums := append(Sum("tofu_"+version+"_plan9_386.tar.gz", nil), Sum(name, archive)...)
	s.Put(archivePath, archive)
	s.Put(sumsPath, sums)
	s.Put(sumsPath+".gpgsig", s.Key.Sign(sums))
	s.releases = append(s.releases, release{version, []string{name, sumsName, sumsName + ".gpgsig"}})
	s.PutJSON("/api.json", map[string][]release{"versions": s.releases})
	return archivePath, sumsPath
}
