package review_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const version1 = `{
  "format": "nigari.dev/plans",
  "version": 1,
  "plans": [
    {
      "namespace": "shop",
      "name": "app",
      "planId": "3f9a1c07be42d815",
      "applies": 4
    }
  ],
  "prune": [
    {
      "namespace": "shop",
      "name": "old"
    }
  ]
}
`

func TestFileHoldsIDsAndNothingElseOfAPlan(t *testing.T) {
	key := func(name string) manifest.Key { return manifest.Key{Namespace: "shop", Name: name} }
	approval := workspace.Approval{PlanID: "3f9a1c07be42d815", Applies: 4}
	data, err := review.EncodePlans(workspace.Report{
		{Key: key("app"), Outcome: workspace.Planned, Approval: &approval, Diff: "a diff"},
		{Key: key("late"), Outcome: workspace.Planned, Provisional: true},
		{Key: key("old"), Outcome: workspace.Planned, Pruned: true},
		{Key: key("stuck"), Outcome: workspace.Failed, Pruned: true},
	})
	if diff := cmp.Diff(version1, string(data)); diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	want := &review.Plans{Approvals: map[manifest.Key]workspace.Approval{key("app"): approval}, Prune: []manifest.Key{key("old")}}
	for _, text := range []string{version1, "\ufeff" + strings.ReplaceAll(version1, "\n", "\r\n")} {
		got, err := review.ParsePlans([]byte(text))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

func TestBadFileIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "not a file that",
		"{}":                "not a file that",
		version1[:100]:      "not all of one",
		version1 + version1: "not a file that",
		strings.Replace(version1, `"version": 1`, `"version": 2, "more": 1`, 1): "version 2",
		strings.Replace(version1, "planId", "plan", 1):                          "unknown",
		strings.Replace(version1, "3f9a1c07be42d815", "", 1):                    "plans[0] needs",
	} {
		if _, err := review.ParsePlans([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %q", text, err, want)
		}
	}
}

func FuzzParseNeverLetsEverythingThrough(f *testing.F) {
	f.Add(version1)
	f.Add(`{"format": "nigari.dev/plans", "version": 1, "plans": null, "prune": null}`)
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := review.ParsePlans([]byte(text)); err == nil && (file.Approvals == nil || file.Prune == nil) {
			t.Errorf("got %+v", file)
		}
	})
}
