package terminal_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
)

func TestInertSpellsOutWhatATerminalWouldActOn(t *testing.T) {
	for text, want := range map[string]string{
		"Zürich\t東京 🌱\n": "Zürich\t東京 🌱\n",
		"\x1b[2J\a\x7f":  `\x1b[2J\x07\x7f`,
		"ok\rfailed":     `ok\x0dfailed`,
		"line\r\n":       "line\n",
		"\u009b\x9b":     `\u009b\x9b`,
		"a\u202eb":       `a\u202eb`,
	} {
		if got := words.Inert(text); got != want {
			t.Errorf("Inert(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzInert(f *testing.F) {
	f.Add("東京\r\n\x1b[0m\u009b\xe2\x80\r", uint8(0))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		inert := words.Inert(text)
		if !utf8.ValidString(inert) || strings.ContainsFunc(inert, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("Inert(%q) = %q", text, inert)
		}

		var streamed strings.Builder
		w := &words.InertWriter{To: &streamed}
		for rest := text; rest != ""; {
			n, _ := w.Write([]byte(rest[:min(len(rest), int(size)+1)]))
			rest = rest[n:]
		}
		if err := w.Flush(); err != nil || streamed.String() != inert {
			t.Errorf("in pieces: %q, %v; want %q", &streamed, err, inert)
		}

		if clipped := words.Clip(words.Line(text), int(size)); words.Width(clipped) > int(size) {
			t.Errorf("Clip to %d = %q", size, clipped)
		}

		document, _ := json.Marshal(text)
		var back string
		if err := json.Unmarshal([]byte(words.InertJSON(string(document))), &back); err != nil || utf8.ValidString(text) && back != text {
			t.Errorf("InertJSON changed %q to %q: %v", text, back, err)
		}
	})
}

func TestTableAlignsWideTextDropsEmptyColumnsAndFitsTheWindow(t *testing.T) {
	var out strings.Builder
	screen := terminal.NewScreen(&out, nil)
	screen.Terminal, screen.Size = true, func() (int, int) { return 36, 24 }
	screen.Table([]string{"NAME", "UNUSED", "MESSAGE"}, [][]terminal.Cell{
		terminal.Row("東京都", "", "two\nlines"),
		terminal.Row("a", "", strings.Repeat("long ", 20)),
	})
	want := "NAME    MESSAGE\n東京都  two lines\na       long long long long long lo…\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
