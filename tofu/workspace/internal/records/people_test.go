package records_test

import (
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/person"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

func TestAPersonIsBarredUnderEachOfTheirNames(t *testing.T) {
	named := func(shown, subject string) string { return person.Name(shown, "https://id.example", subject) }
	merge := func(approvers ...string) model.Caller {
		return model.Caller{Name: strings.Join(approvers, ", "), Issuers: approvers}
	}
	authors := []records.Person{{Name: "token:author", Issuers: []string{named("alice@acme.example", "1")}}}
	for name, tc := range map[string]struct {
		caller model.Caller
		barred bool
	}{
		"under another name":         {model.Caller{Name: named("al", "1")}, true},
		"by a token of a token":      {model.Caller{Name: "token:b", Issuers: []string{"token:a", named("al", "1")}}, true},
		"among a merge's approvers":  {merge(named("al", "1"), named("bob", "2")), true},
		"a merge that others passed": {merge("forge:git.example/al", named("bob", "2")), false},
		"another with the same name": {model.Caller{Name: named("alice@acme.example", "2")}, false},
	} {
		if why := records.Barred(tc.caller, true, authors); (why != "") != tc.barred {
			t.Errorf("%s: %q", name, why)
		}
	}
}
