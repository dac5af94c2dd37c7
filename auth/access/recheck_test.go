package access_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
)

func TestRecheckRefusesACallerThatWouldNoLongerBeAdmitted(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(other server, b *backend)
		want      error
	}{
		"nothing happens":       {func(server, *backend) {}, nil},
		"it is revoked":         {func(other server, _ *backend) { other.revoke(root(), "bot") }, auth.ErrUnauthenticated},
		"its issuer is revoked": {func(other server, _ *backend) { other.revoke(root(), "alice") }, auth.ErrUnauthenticated},
		"its name is issued again": {func(other server, _ *backend) {
			other.revoke(root(), "bot")
			other.issue(root(), "bot", auth.Admin)
		}, auth.ErrUnauthenticated},
		"it expires":        {func(server, *backend) { time.Sleep(access.DefaultLifetime) }, auth.ErrUnauthenticated},
		"the store is down": {func(_ server, b *backend) { b.down.Store(true) }, errDown},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBackend()
			s, other := plain(t, b), plain(t, b)
			alice, _ := s.issue(root(), "alice", auth.Admin)
			bot, _ := s.issue(alice, "bot", auth.Viewer)
			c.meanwhile(other, b)
			time.Sleep(time.Second)
			if err := s.Recheck(t.Context(), bot); !errors.Is(err, c.want) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		})
	}
}
