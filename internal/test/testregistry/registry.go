// Package testregistry starts OCI registries on loopback for tests.
package testregistry

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/nigari-dev/nigari/internal/test/testtree"
)

// Handler returns an empty registry that lives in memory.
func Handler() http.Handler {
	return registry.New(registry.Logger(log.New(io.Discard, "", 0)))
}

// An Interceptor answers a request itself, or passes it to next.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Memory is an in-memory registry on plain HTTP, which can be made to misbehave.
type Memory struct {
	Host string // HOST:PORT

	t         testing.TB
	server    *httptest.Server
	handler   http.Handler
	mu        sync.Mutex
	requests  []string
	intercept Interceptor
}

// Start starts an in-memory registry, which ends with the test.
func Start(t testing.TB) *Memory {
	m := &Memory{t: t, handler: Handler()}
	m.server = httptest.NewServer(m)
	m.Host = m.server.Listener.Addr().String()
	t.Cleanup(m.Stop)
	return m
}

// Stop takes the registry down.
func (m *Memory) Stop() { m.server.Close() }

func (m *Memory) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	m.requests = append(m.requests, r.Method+" "+r.URL.Path)
	intercept := m.intercept
	m.mu.Unlock()
	if intercept == nil {
		m.handler.ServeHTTP(w, r)
		return
	}
	intercept(w, r, m.handler)
}

// Intercept puts f before the registry, in place of any earlier one.
func (m *Memory) Intercept(f Interceptor) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.intercept = f
}

// Count returns the number of requests so far whose "METHOD PATH" contains text.
func (m *Memory) Count(text string) (n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, request := range m.requests {
		if strings.Contains(request, text) {
			n++
		}
	}
	return n
}

// A Descriptor points to a blob or a manifest.
type Descriptor struct {
	MediaType    string            `json:"mediaType"`
	Digest       string            `json:"digest"`
	Size         int64             `json:"size"`
	ArtifactType string            `json:"artifactType,omitempty"`
	Annotations  map[string]string `json:"annotations,omitempty"`
	Platform     map[string]string `json:"platform,omitempty"`
}

// A Manifest is an image manifest, or an index if it has Manifests.
type Manifest struct {
	ArtifactType string       `json:"artifactType,omitempty"`
	Config       Descriptor   `json:"config,omitzero"`
	Layers       []Descriptor `json:"layers,omitempty"`
	Manifests    []Descriptor `json:"manifests,omitempty"`
}

// Blob stores a blob, which every repository then has.
func (m *Memory) Blob(mediaType string, data []byte) Descriptor {
	m.t.Helper()
	d := describe(mediaType, data)
	m.put(http.MethodPost, "/v2/any/blobs/uploads/?digest="+d.Digest, mediaType, data)
	return d
}

// Put stores a manifest under a tag.
func (m *Memory) Put(repository, tag string, manifest Manifest) Descriptor {
	m.t.Helper()
	mediaType := "application/vnd.oci.image.manifest.v1+json"
	if manifest.Manifests != nil {
		mediaType = "application/vnd.oci.image.index.v1+json"
	}
	data, err := json.Marshal(struct {
		SchemaVersion int    `json:"schemaVersion"`
		MediaType     string `json:"mediaType"`
		Manifest
	}{2, mediaType, manifest})
	if err != nil {
		m.t.Fatal(err)
	}
	m.put(http.MethodPut, "/v2/"+repository+"/manifests/"+tag, mediaType, data)
	d := describe(mediaType, data)
	d.ArtifactType = manifest.ArtifactType
	return d
}

// Module stores files in OpenTofu's layout.
func (m *Memory) Module(repository, tag string, files testtree.Files) Descriptor {
	m.t.Helper()
	return m.Put(repository, tag, Manifest{
		ArtifactType: "application/vnd.opentofu.modulepkg",
		Config:       m.Blob("application/vnd.oci.empty.v1+json", []byte("{}")),
		Layers:       []Descriptor{m.Blob("archive/zip", files.Zip(m.t))},
	})
}

func (m *Memory) put(method, path, mediaType string, data []byte) {
	m.t.Helper()
	request, response := httptest.NewRequest(method, path, bytes.NewReader(data)), httptest.NewRecorder()
	request.Header.Set("Content-Type", mediaType)
	m.handler.ServeHTTP(response, request)
	if response.Code != http.StatusCreated {
		m.t.Fatalf("%s %s: %d %s", method, path, response.Code, response.Body)
	}
}

func describe(mediaType string, data []byte) Descriptor {
	return Descriptor{MediaType: mediaType, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(data)), Size: int64(len(data))}
}
