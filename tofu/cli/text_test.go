package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/diffmarks"
)

func TestSummaryOfSeveralLinesIsKeptWhole(t *testing.T) {
	for name, want := range map[string]Diagnostic{
		"joined errors": {Summary: "first\nsecond", Address: "a.b", File: "main.tf", Line: 2, Source: "x", SourceLine: 2, Detail: "More."},
		"paragraphs":    {Summary: "2 errors occurred:\n\t* one\n\nsee above", Address: "a.b", File: "main.tf", Line: 2, Source: "x", SourceLine: 2},
		"no place":      {Summary: "first\nsecond", Detail: "More.\n\nAnd more."},
	} {
		want.Severity = "error"
		var got Diagnostic
		reader := textReader{visit: func(m *message) { got = m.Diagnostic.convert() }}
		if err := reader.read(strings.NewReader("\x1b[31m╷\n│ " + strings.ReplaceAll(want.String(), "\n", "\n│ ") + "\n╵\n")); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func FuzzTextReader(f *testing.F) {
	f.Add("a.b: Refreshing state... [id=1]\nOpenTofu will perform the following actions:\n\n  ~ x = <<-EOT\n        - a\n    EOT\nPlan: 1 to add.\n" +
		"\x1b[31m╷\n│ Error: no\n│ \n│   on main.tf line 1:\n│    1: x\n│     ├──\n│     │ var.a is 1\n╵\n")
	f.Fuzz(func(t *testing.T, text string) {
		reader := textReader{visit: func(*message) {}}
		if err := reader.read(strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
		diff := (&Plan{Rendered: reader.text()}).maskRendered(func(s string) string { return s })
		if marks := diffmarks.Of(diff); len(marks) != strings.Count(diff, "\n") || strings.Contains(diff, "\x1b") {
			t.Errorf("%q has the marks %q", diff, marks)
		}
	})
}
