package running

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// A change in the text of the failed checks is an event, and so a notification.
func TestFailedChecksReadTheSameInWhateverOrderTheyCome(t *testing.T) {
	var events []cli.Event
	for i := range maxWarnings + 5 {
		events = append(events, cli.Event{Diagnostic: &cli.Diagnostic{
			Severity: "warning", Summary: "Check block assertion failed", Context: fmt.Sprintf(`check "c%d"`, i),
		}})
	}
	noted := func() string {
		warnings, ledger := tofuWarnings{listening: true}, new(records.Ledger)
		for _, e := range events {
			warnings.hear(e)
		}
		warnings.noteIn(ledger)
		return ledger.FailedChecks
	}
	first := noted()
	slices.Reverse(events)
	if diff := cmp.Diff(first, noted()); diff != "" || first == "" {
		t.Errorf("%q: %s", first, diff)
	}
}
