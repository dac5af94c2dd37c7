package bounded_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/nigari-dev/nigari/internal/bounded"
)

func FuzzLinesAgreeWithTheWholeText(f *testing.F) {
	f.Add([]byte("one\r\n\nthree is long\nno end"), uint16(6))
	f.Add(append(bytes.Repeat([]byte("a"), 100_000), "\nb\n"...), uint16(40_000))
	f.Fuzz(func(t *testing.T, text []byte, limit uint16) {
		want := slices.Collect(bytes.Lines(text))
		err := bounded.Lines(bytes.NewReader(text), int(limit), func(line bounded.Line) {
			whole := want[0]
			want = want[1:]
			start := bytes.TrimRight(whole[:min(len(whole), int(limit))], "\r\n")
			if !bytes.Equal(line.Text, start) || line.Cut != (len(whole) > int(limit)) || !bytes.Equal(text[line.Offset:][:line.Size], whole) {
				t.Errorf("%.40q is read as %.40q, cut %v, at %d+%d", whole, line.Text, line.Cut, line.Offset, line.Size)
			}
		})
		if err != nil || len(want) > 0 {
			t.Errorf("%d lines are missing: %v", len(want), err)
		}
	})
}

func TestTailKeepsTheEndHoweverItIsWritten(t *testing.T) {
	text := []byte("abcdefghijklmnopqrstuvwxyz")
	for step := 1; step <= len(text); step++ {
		tail, written := bounded.Tail{Size: 5}, 0
		for part := range slices.Chunk(text, step) {
			n, _ := tail.Write(part)
			written += n
			if want := text[max(0, written-5):written]; !bytes.Equal(tail.Bytes(), want) || tail.Dropped() != (written > 5) {
				t.Fatalf("in steps of %d, it keeps %q and not %q; dropped: %v", step, tail.Bytes(), want, tail.Dropped())
			}
		}
	}
}
