package review_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func name(key manifest.Key) string { return key.Name }

func planned(name, diff string) workspace.Result {
	return workspace.Result{Key: manifest.Key{Name: name}, Outcome: workspace.Planned, Plan: &manifest.PlanStatus{ID: "1f", Add: 1}, Diff: diff}
}

func TestFailuresComeFirstAndIdleWorkspacesAreOnlyCounted(t *testing.T) {
	got := review.Markdown(workspace.Report{
		{Key: manifest.Key{Name: "idle"}, Outcome: workspace.Unchanged},
		planned("app", "  + a.b {\n      c = 1\n    }\n"),
		{Key: manifest.Key{Name: "db"}, Outcome: workspace.Failed, Reason: manifest.ReasonPlanFailed, Message: "Error: no\x1b"},
	}, name, review.DefaultLimit)
	want := strings.ReplaceAll(`### Plan: 1 failed, 1 planned, 1 unchanged

| Workspace | Result | Changes | Note |
|---|---|---|---|
| 'db' | failed |  | 'PlanFailed' |
| 'app' | planned | +1 ~0 -0 |  |

<details><summary><code>db</code>: failed</summary>

'''diff
Error: no\x1b
'''

</details>

<details><summary><code>app</code>: plan <code>1f</code></summary>

'''diff
+   a.b {
      c = 1
    }
'''

</details>
`, "'", "`")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWhatIsCutIsSaid(t *testing.T) {
	report := workspace.Report{planned("long", strings.Repeat("+ line\n", 10_000)), planned("short", "+ all of it\n")}
	got := review.Markdown(report, name, 5000)
	cut := fmt.Sprintf("**%d more lines cut.**", 10_000-strings.Count(got, "+ line\n"))
	for _, want := range []string{cut, "+ all of it\n", "**Cut to fit 5000 bytes:** 1 section shortened."} {
		if !strings.Contains(got, want) || len(got) < 4000 {
			t.Errorf("no %q in %d bytes", want, len(got))
		}
	}

	for i := range 200 {
		report = append(report, planned(fmt.Sprint("w", i), "+ a\n"))
	}
	got = review.Markdown(report, name, 5000)
	want := fmt.Sprintf("%d rows of the table left out, 1 section shortened, %d sections left out.", 202-strings.Count(got, "| `"), 202-strings.Count(got, "<details>"))
	if !strings.Contains(got, want) {
		t.Errorf("no %q in:\n%s", want, got)
	}
}

// outsideCode returns what CommonMark does not read as fenced code, and whether every fence ends.
func outsideCode(markdown string) (text string, closed bool) {
	fence := ""
	for line := range strings.Lines(strings.ReplaceAll(markdown, "\r", "\n")) {
		switch bare := strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(bare, "```"):
			fence = strings.TrimSuffix(bare, "diff")
		case fence == "":
			text += line
		case strings.HasPrefix(bare, fence) && strings.Trim(bare, "`") == "":
			fence = ""
		}
	}
	return text, fence == ""
}

func FuzzTextStaysTextWithinTheLimit(f *testing.F) {
	f.Add("```\n</details>\n@team [a](b) | x\r````\r@team", uint8(3), uint16(0))
	f.Add(strings.Repeat("é", 3000), uint8(90), uint16(9000))
	f.Add(strings.Repeat("`", 1500)+"\n@", uint8(2), uint16(100))
	f.Fuzz(func(t *testing.T, text string, count uint8, more uint16) {
		text += "\n@team"
		r := planned(text, text)
		r.Warnings, r.Placeholders, r.Reason, r.Plan.ID = []string{text}, []string{text}, manifest.Reason(text), text
		r.Guards = []workspace.GuardChange{{Field: "outputs.readers", After: text}}
		report := workspace.Report{{Outcome: workspace.Failed, Message: text}}
		for range count {
			report = append(report, r)
		}
		limit := review.MinLimit + int(more)
		got := review.Markdown(report, name, limit)
		if outside, closed := outsideCode(got); len(got) > limit || !closed || strings.ContainsAny(outside, "@[") || !utf8.ValidString(got) {
			t.Errorf("%d bytes of %d:\n%s", len(got), limit, got)
		}
	})
}
