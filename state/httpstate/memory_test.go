package httpstate_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/filestate"
	"github.com/nigari-dev/nigari/state/httpstate"
)

// openKeeper makes the store encrypt, and protects nothing.
type openKeeper struct{}

func (openKeeper) Encrypt(_ context.Context, data []byte) ([]byte, error) { return data, nil }
func (openKeeper) Decrypt(_ context.Context, data []byte) ([]byte, error) { return data, nil }

// BenchmarkLargeState sends a 100 MB state to a store in a directory and fetches it. For each way it
// reports all that was allocated, which bounds the peak from above, in multiples of the state's size.
func BenchmarkLargeState(b *testing.B) {
	resources := strings.Repeat(`{"type":"a","instances":[{"attributes":{"id":"0123456789","tags":{"a":"b"},"size":1234567890123}}]},`, 1_000_000)
	for name, keeper := range map[string]state.Keeper{"plain": nil, "encrypted": openKeeper{}} {
		b.Run(name, func(b *testing.B) {
			backend, err := filestate.Open(b.TempDir())
			must(b, err)
			s, err := state.Open(b.Context(), backend, state.Options{Create: true, Keeper: keeper})
			must(b, err)
			server := httptest.NewServer(httpstate.New(s, httpstate.Options{}))
			defer server.Close()

			measure := func(unit, method, body string) {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				req, err := http.NewRequest(method, server.URL+"/a", strings.NewReader(body))
				must(b, err)
				resp, err := server.Client().Do(req)
				must(b, err)
				defer resp.Body.Close()
				if _, err := io.Copy(io.Discard, resp.Body); err != nil || resp.StatusCode != http.StatusOK {
					b.Fatal(resp.Status, err)
				}
				runtime.ReadMemStats(&after)
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(len(resources)), unit)
			}
			for serial := 0; b.Loop(); serial++ {
				measure("x-size/write", http.MethodPost, fmt.Sprintf(`{"serial":%d,"lineage":"l","resources":[%s{}]}`, serial, resources))
				measure("x-size/read", http.MethodGet, "")
			}
		})
	}
}
