package cli_test

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/dev/limits"
	"github.com/nigari-dev/nigari/tofu/cli"
)

// letters reads as a text that never ends.
type letters struct{}

func (letters) Read(p []byte) (int, error) { return copy(p, strings.Repeat("a", len(p))), nil }

func TestOverlongLineKeepsOnlyItsHeadline(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "a line of OpenTofu's output") {
		return
	}
	line := func(start string, size int64, end string) io.Reader {
		return io.MultiReader(strings.NewReader(start), io.LimitReader(letters{}, size), strings.NewReader(end+"\n"))
	}
	var got []string
	check(t, cli.ReadEvents(io.MultiReader(
		line(`{"@level":"info","@message":"`, 4<<20-100, `"}`),
		line(`{"@level":"error","@message":"Error: \"it\" failed","diagnostic":{"detail":"`, 4<<20, `"}}`),
		line(`{"@level":"info","@message":"`, 64<<20, `"}`),
		line("the end", 0, ""),
	), func(e cli.Event) { got = append(got, e.Message[:min(len(e.Message), 60)]) }))
	want := []string{strings.Repeat("a", 60), `Error: "it" failed (4 MiB of output are left out)`, "(64 MiB of output are left out)", "the end"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
