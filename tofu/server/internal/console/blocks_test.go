package console_test

import (
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/diffmarks"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/server/internal/console"
)

func TestPlanIsPartedByItsMarksWithOrWithoutItsChanges(t *testing.T) {
	t.Parallel()
	const diff = `  # hashicorp/local goes from 2.5.0 to 2.9.0

  # a.old has moved to a.new["x y"]
    resource "a" "new" {
    }

  # a.found will be imported
    resource "a" "found" {
    }

  # a.it["will be destroyed"] is tainted, so it must be replaced
-/+ resource "a" "it" {
      ~ text = <<-EOT
            - keep

            # a.other will be destroyed
        EOT
    }

  # data.a.it will be read during apply
  # (depends on a resource or a module with changes pending)
 <= data "a" "it" {
    }

Plan: 1 to import, 1 to add, 0 to change, 1 to destroy.

Changes to Outputs:
  + id = (known after apply)
`
	site := httptest.NewServer(console.Handler{})
	t.Cleanup(site.Close)
	b := openBrowser(t, site.URL)
	check := func(changes []cli.Change, want ...string) {
		t.Helper()
		got := call[[]string](b, `async (diff, marks, changes) => (await import("./js/blocks.js")).blocksOf({diff, marks, changes: changes ?? undefined})
			.map(({action = "remark", address = "", lines}) => [action, address, lines.length].join(" "))`, diff, diffmarks.Of(diff), changes)
		if d := cmp.Diff(want, got); d != "" {
			t.Errorf("with %d changes (-want +got):\n%s", len(changes), d)
		}
	}
	const replaced, read = `replace a.it["will be destroyed"] 7`, "read data.a.it 3"
	check(nil, "remark  0", "other a.old 2", "other a.found 2", replaced, read, "outputs  1")
	check([]cli.Change{
		{Address: `a.new["x y"]`, PreviousAddress: "a.old", Action: cli.NoOp},
		{Address: "a.found", Importing: true, Action: cli.NoOp},
	}, "remark  0", "move a.old 2", "import a.found 2", replaced, read, "outputs  1")
}
