package access_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
)

// verifier accepts the ID tokens that it lists, for so long.
type verifier map[string]time.Duration

func (v verifier) Verify(_ context.Context, token string) (auth.Principal, error) {
	if v[token] == 0 {
		return auth.Principal{}, auth.ErrUnauthenticated
	}
	who := auth.Grant{Role: auth.Planner, Namespaces: []string{"shop"}}.Principal(auth.Identity{Kind: auth.OIDC, Issuer: "https://ci.example", Subject: "job"})
	who.Expires = time.Now().Add(v[token])
	return who, nil
}

func TestASessionCarriesTheJobsIdentityForAWhile(t *testing.T) {
	for valid, lasts := range map[time.Duration]time.Duration{5 * time.Minute: 15 * time.Minute, time.Hour: time.Hour, 48 * time.Hour: 6 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			b := newBackend()
			o := access.AuthenticatorOptions{OIDC: verifier{"a.b.c": valid}}
			here, there := start(t, b, o), start(t, b, o)
			want := here.admits("a.b.c")
			want.Expires = time.Now().Add(lasts)
			session, _, err := here.Exchange(t.Context(), "a.b.c")
			if err != nil || !session.Expires.Equal(want.Expires) || b.contains(t, session.Token[20:50]) {
				t.Fatalf("%v, %v", session, err)
			}
			if _, _, err := here.Exchange(t.Context(), session.Token); !errors.Is(err, auth.ErrUnauthenticated) {
				t.Errorf("prolonging a session: %v", err)
			}
			plain(t, b).refuses(session.Token, "does not know")
			plain(t, b).refuses("a.b.c", "--oidc")

			time.Sleep(lasts - time.Second)
			there.admits(session.Token)
			before := b.requests()
			if diff := cmp.Diff(want, there.admits(session.Token)); diff != "" || b.requests() != before {
				t.Errorf("%d requests\n%s", b.requests()-before, diff)
			}
			time.Sleep(time.Second)
			there.refuses(session.Token, "ended")
		})
	}
}

func TestPruneKeepsWhatIsStillNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		b := newBackend()
		s := start(t, b, access.AuthenticatorOptions{OIDC: verifier{"short": time.Minute, "long": 6 * time.Hour}})
		_, _, _ = s.Exchange(ctx, "short")
		long, _, _ := s.Exchange(ctx, "long")
		for i := range 501 {
			must(s.UseOnce(ctx, fmt.Sprint(i), time.Now().Add(time.Minute)))
		}
		recent := time.Now().Add(90 * time.Minute)
		if !must(s.UseOnce(ctx, "recent", recent)) {
			t.Error("a first use was refused")
		}
		time.Sleep(2 * time.Hour)
		if n, again := must(s.Prune(ctx)), must(s.Prune(ctx)); n != 502 || again != 0 {
			t.Errorf("pruned %d, then %d", n, again)
		}
		s.admits(long.Token)
		if must(plain(t, b).UseOnce(ctx, "recent", recent)) {
			t.Error("a server whose clock is behind would accept the token again")
		}
	})
}
