package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/dev/limits"
)

func TestBodiesHaveLimits(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "a request's body", "its depth", "a set in it") {
		return
	}
	s := startSample(t, plainSample)
	post := func(body string) answer { return s.do("POST", "a/thing?dryRun=true", body) }
	const named = `{"name": "a"}`
	post(named + strings.Repeat(" ", 1<<20-len(named))).want(200)
	post(named + strings.Repeat(" ", 1<<20-len(named)+1)).want(413)

	nested := func(depth int) string {
		return `{"name": ` + strings.Repeat("[", depth-1) + "1" + strings.Repeat("]", depth-1) + "}"
	}
	post(nested(64)).want(400, "!64 levels")
	post(nested(65)).want(400, "64 levels")

	groups := make([]string, 10_001)
	for i := range groups {
		groups[i] = fmt.Sprintf(`"%d"`, i)
	}
	post(`{"name": "a", "groups": [`+strings.Join(groups, ",")+`]}`).want(400, "10000")
}
