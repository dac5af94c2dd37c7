package drivers_test

import (
	"bytes"
	"runtime"
	"slices"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
)

// BenchmarkLargeStateOnS3 reports the state's own memory plus all that a write allocates, and all
// that a read allocates, in multiples of its 100 MB. Each bounds the peak from above.
func BenchmarkLargeStateOnS3(b *testing.B) {
	s3 := testenv.SeaweedFS(b)
	testenv.Setenv(b, s3.Env)
	s, err := state.Open(b.Context(), backend(b, s3.URL("large")), state.Options{Create: true})
	must(b, err)
	large := slices.Concat(document, bytes.Repeat([]byte{' '}, 100e6))
	allocated := func(do func()) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		do()
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc-before.TotalAlloc) / float64(len(large))
	}
	for b.Loop() {
		var r *state.Record
		b.ReportMetric(1+allocated(func() {
			r, err = s.Put(b.Context(), "a", state.Change{State: large, Force: true})
			must(b, err)
		}), "x-size/write")
		b.ReportMetric(allocated(func() {
			_, err := r.ReadState(b.Context())
			must(b, err)
		}), "x-size/read")
	}
}
