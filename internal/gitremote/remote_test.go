package gitremote_test

import (
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/gitremote"
)

func FuzzOpenAdmitsNoOptionPathOrHelper(f *testing.F) {
	for _, address := range []string{"https://me@host/a.git", "ssh://git@host:22/a", "git@host:a/b", "ext::false", "-u:x", "file:///a", "HTTPS://host/a"} {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		remote, err := gitremote.Open(address, gitremote.Options{})
		if err != nil {
			return
		}
		// git takes an address for a path if a slash comes before any colon, and for a helper's if "::" does.
		head, rest, found := strings.Cut(remote.URL, ":")
		if !found || strings.HasPrefix(head, "-") || strings.Contains(head, "/") || head == "file" && strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, ":") {
			t.Errorf("%q is admitted as %q", address, remote.URL)
		}
	})
}
