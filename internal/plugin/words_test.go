package plugin

import (
	"strings"
	"testing"
)

func TestLastWordsKeepTheCauseAndNoRoutineLog(t *testing.T) {
	noise := strings.Repeat("noise\n", maxWords)
	for _, c := range []struct{ name, printed, prefix, suffix string }{
		{"the end of ordinary output", noise + "no newline", "noise\n", "noise\nno newline"},
		{"the start of a long panic", noise + "panic: why\n" + noise, "panic: why\n", "noise"},
		{"no routine log", "first\n" + `{"@level":"debug","body":"secret"}` + "\n2026/01/01 00:00:00 [DEBUG] secret\n[ERROR] last\n", "first\n[ERROR]", "last"},
		{"the start of a long line", "why" + strings.Repeat("y", 4*maxWords), "why", "y"},
	} {
		var w lastWords
		for text := c.printed; text != ""; text = text[min(len(text), 7):] {
			_, _ = w.Write([]byte(text[:min(len(text), 7)]))
		}
		if got := w.String(); len(got) > maxWords || !strings.HasPrefix(got, c.prefix) || !strings.HasSuffix(got, c.suffix) {
			t.Errorf("%s: got %d bytes: %.60q", c.name, len(got), got)
		}
	}
}

func FuzzLastWords(f *testing.F) {
	f.Add([]byte("a\npanic: b\nc"), uint(3))
	f.Fuzz(func(t *testing.T, printed []byte, cut uint) {
		cut %= uint(len(printed)) + 1
		var whole, split lastWords
		_, _ = whole.Write(printed)
		_, _ = split.Write(printed[:cut])
		_, _ = split.Write(printed[cut:])
		if got := split.String(); got != whole.String() || len(got) > maxWords {
			t.Fatalf("in two writes %q, in one %q", got, whole.String())
		}
	})
}
