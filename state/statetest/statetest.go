// Package statetest checks that a [state.Backend] keeps the promises that a store relies on.
package statetest

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/state"
)

// Run runs the conformance suite. Each of its tests calls open once for a new, empty backend.
func Run(t *testing.T, open func(t *testing.T) state.Backend) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, state.Backend)
	}{
		{"ObjectsComeBackAsWritten", roundTrip},
		{"CreateNeverReplaces", createNeverReplaces},
		{"OneOfRacingCreatesWins", racingCreates},
		{"FailedCreateLeavesNothing", failedCreate},
		{"DeleteFreesTheName", deleteFreesName},
		{"ListIsOrderedAndBounded", listing},
		{"ListGoesPastOnePage", longListing},
		{"EndedContextIsNotAnEmptyAnswer", endedContext},
		{"LockFencesItsFormerHolder", fencing},
		{"ConcurrentWritersLoseNothing", counter},
		{"HistorySurvivesPruneAndCopy", maintenance},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, open(t)) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T, b state.Backend, name, content string) {
	t.Helper()
	must(t, b.Create(t.Context(), name, strings.NewReader(content)))
}

func expect(t *testing.T, b state.Backend, name string, want []byte) state.Object {
	t.Helper()
	r, o, err := b.Open(t.Context(), name)
	must(t, err)
	defer r.Close()
	got, err := io.ReadAll(r)
	must(t, err)
	if !bytes.Equal(got, want) {
		t.Errorf("%s holds %d bytes, %.20q; want %d, %.20q", name, len(got), got, len(want), want)
	}
	return o
}

func names(t *testing.T, b state.Backend, prefix, after string, limit int) []string {
	t.Helper()
	objects, err := b.List(t.Context(), prefix, after, limit)
	must(t, err)
	var names []string
	for _, o := range objects {
		names = append(names, o.Name)
	}
	return names
}
