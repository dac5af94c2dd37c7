package fairshare_test

import (
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/tofu/internal/fairshare"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func TestBehindNamesOnlyTheNamespacesOwnWorkspaces(t *testing.T) {
	for _, c := range []struct {
		ahead   string
		maxRuns int
		want    string
	}{
		{"", 0, "queued for a free slot"},
		{"shop/b shop/a", 3, "queued for a free slot, behind a, b"},
		{"bank/secret", 1, "queued for a free slot, behind 1 run of another namespace"},
		{"bank/secret shop/a blog/x", 0, "queued for a free slot, behind a and 2 runs of other namespaces"},
		{"bank/secret shop/a", 1, "queued behind a: its namespace has maxRuns: 1"},
		{"shop/a shop/b shop/c shop/d shop/e shop/f shop/g", 0, "queued for a free slot, behind a, b, c, d, e and 2 more"},
	} {
		var ahead []manifest.Key
		for name := range strings.FieldsSeq(c.ahead) {
			namespace, name, _ := strings.Cut(name, "/")
			ahead = append(ahead, manifest.Key{Namespace: namespace, Name: name})
		}
		if got := fairshare.Behind("shop", c.maxRuns, ahead); got != c.want {
			t.Errorf("%s: %q; want %q", c.ahead, got, c.want)
		}
	}
}
