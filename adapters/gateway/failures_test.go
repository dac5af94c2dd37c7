package gateway_test

import (
	"context"
	"encoding/base64"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
)

const waiting = `{"name":"slow","fault":"wait"}`

func TestFiftyPostsWithOneKeyAtTwoGatewaysCreateOneObject(t *testing.T) {
	t.Parallel()
	one := startSample(t, plainSample)
	two := startSample(t, plainSample, "--store", one.store)
	var posts []func() answer
	for i := range 50 {
		posts = append(posts, []*server{one, two}[i%2].later("POST", "a/token", `{"purpose":"once"}`, "Idempotency-Key: k"))
	}
	bodies, replays := map[string]bool{}, 0
	for _, post := range posts {
		a := post().want(201)
		bodies[a.body] = true
		replays += len(a.header.Values("Idempotent-Replayed"))
	}
	if listed := strings.Count(two.do("GET", "a/token", "").body, "once"); len(bodies) != 1 || replays != 49 || listed != 1 {
		t.Errorf("%d answers, %d replays and %d objects", len(bodies), replays, listed)
	}
	one.do("POST", "a/token", `{"purpose":"other"}`, "Idempotency-Key: k").want(422, "idempotency_key_reused")
	one.do("POST", "b/token", `{"purpose":"other"}`, "Idempotency-Key: k").want(201)

	// A failure that changed nothing frees its key, and one that did is repeated.
	one.do("POST", "a/thing", `{"name":"x","fault":"fail"}`, "Idempotency-Key: k").want(502)
	for range 2 {
		one.do("POST", "a/thing", `{"name":"x","fault":"half"}`, "Idempotency-Key: k").want(502, "half made")
	}
}

func TestSlowCreateCanBeFollowed(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample)
	follow := s.do("POST", "a/thing", waiting, "Prefer: respond-async").want(202).location()
	testprovider.AwaitStart(t, s.things, "slow")
	s.do("GET", follow, "").want(200, `"status":"running"`)
	s.do("GET", strings.Replace(follow, "/a/", "/b/", 1), "").want(404)
	s.do("GET", follow, "", s.token("other", "-n", "a", "--permission", "gateway:sample:*:create")).want(404)
	testprovider.Release(t, s.things, "slow")
	eventually(t, "it succeeds", func() bool { return s.do("GET", follow, "").get("status") == "succeeded" })
	s.do("GET", follow, "").want(200, `"name":"slow"`)

	follow = s.do("POST", "a/thing", waiting, "Prefer: wait=1, respond-async").want(202).location()
	eventually(t, "it fails", func() bool { return s.do("GET", follow, "").get("status") == "failed" })
	s.do("GET", follow, "").want(200, "already exists")
}

// hangUp begins to create a thing, leaves, and then lets the provider finish.
func (s *server) hangUp() {
	ctx, leave := context.WithCancel(context.Background())
	go func() { _, _ = s.send(ctx, "POST", "a/thing", waiting) }()
	testprovider.AwaitStart(s.t, s.things, "slow")
	leave()
	eventually(s.t, "the gateway sees the caller leave", func() bool { return strings.Contains(s.log.String(), "status=499") })
	testprovider.Release(s.t, s.things, "slow")
}

func TestHangUpLosesNoObject(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample)
	s.hangUp()
	eventually(t, "it is listed", func() bool { return strings.Contains(s.do("GET", "a/thing", "").body, "slow") })

	s = startSample(t, plainSample, "--store", "none")
	s.hangUp()
	eventually(t, "it is undone", func() bool { return strings.Contains(s.log.String(), "was deleted") })
	if s.exists("slow") {
		t.Error("an object that no one knows of remains")
	}
}

func TestStoreOutageLosesNoObject(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample, "--log-level", "debug")
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	slow := s.later("POST", "a/thing", waiting)
	testprovider.AwaitStart(t, s.things, "slow")
	must(os.Rename(s.store, s.store+".away"))
	must(os.WriteFile(s.store, nil, 0o600))
	testprovider.Release(t, s.things, "slow")
	s.do("POST", "a/thing", `{"name":"refused"}`).want(503)
	if s.exists("refused") {
		t.Error("a change was made that could not be recorded")
	}
	eventually(t, "it is unhealthy", func() bool { return s.do("GET", "/-/health", "").status == 503 })
	eventually(t, "the write fails", func() bool { return strings.Contains(s.log.String(), "not recorded yet") })
	must(os.Remove(s.store))
	must(os.Rename(s.store+".away", s.store))
	s.do("GET", slow().want(201).location(), "").want(200)
	if log := s.log.String(); !strings.Contains(log, "the store cannot be used") || strings.Contains(log, `level=WARN msg="a change is not`) {
		t.Errorf("the outage is not logged as one:\n%s", log)
	}
}

func TestAGatewayOnAnOldKeyIsUnhealthy(t *testing.T) {
	t.Parallel()
	keyURL := func(letter string) string {
		return "base64key://" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))
	}
	s := startSample(t, plainSample, "--key", keyURL("a"))
	s.do("GET", "/-/health", "").want(200)
	store, closer, err := location.Store(t.Context(), s.store, keyURL("a"), false)
	if err != nil {
		t.Fatal(err)
	}
	defer closer.Close()
	next, err := location.Key(t.Context(), keyURL("b"))
	if err := errors.Join(err, store.Rekey(t.Context(), next, nil)); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it is unhealthy", func() bool { return s.do("GET", "/-/health", "").status == 503 })
	s.do("GET", "/-/health", "").want(503, "rekeyed")
}

func TestKilledProviderGives502AndIsReplaced(t *testing.T) {
	t.Parallel()
	s := startSample(t, "  parallelism: 1\n"+plainSample)
	provider, err := os.FindProcess(s.pid())
	if err != nil {
		t.Fatal(err)
	}
	victim := s.later("POST", "a/thing", waiting, "Idempotency-Key: k")
	testprovider.AwaitStart(t, s.things, "slow")
	queued := s.later("POST", "a/thing", `{"name":"queued"}`)
	if err := provider.Kill(); err != nil {
		t.Fatal(err)
	}
	victim().want(502, "upstream_error", "may have been made", `"retryable":false`)
	queued().want(201)
	s.do("POST", "a/thing", waiting, "Idempotency-Key: k").want(502, "may have been made")
	s.do("POST", "a/thing", `{"name":"next"}`).want(201)
}

func TestTimeoutInterruptsTheStuckProcess(t *testing.T) {
	t.Parallel()
	s := startSample(t, "  timeout: 4s\n"+plainSample)
	// On a slow machine the time may be up before the change has begun.
	eventually(t, "a change times out", func() bool {
		s.do("POST", "a/thing", waiting).want(504, "timeout")
		_, err := os.Stat(testprovider.File(s.things, "slow") + ".started")
		return err == nil
	})
	eventually(t, "it is stopped", func() bool {
		return strings.Contains(s.do("GET", "/-/metrics", "").body, `event="timeout"`)
	})
	eventually(t, "another answers", func() bool { return s.do("GET", "a/process", "").status == 200 })
}

func TestShutdownFinishesChangesAndOverloadIsRefused(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample, "--max-requests", "1")
	slow := s.later("POST", "a/thing", waiting)
	testprovider.AwaitStart(t, s.things, "slow")
	s.do("GET", "a/thing", "").want(503, "overloaded", `"retryable":true`)
	s.do("GET", "/-/health", "").want(200)
	s.interrupt()
	eventually(t, "it is stopping", func() bool { return strings.Contains(s.log.String(), "stopping") })
	testprovider.Release(t, s.things, "slow")
	slow().want(201)
	s.finish()

	next := startSample(t, plainSample, "--store", s.store, "--shutdown-timeout", "1ms")
	next.do("GET", "a/thing", "").want(200, "slow")
	follow := next.do("POST", "a/thing", waiting, "Prefer: respond-async").want(202).location()
	testprovider.AwaitStart(t, next.things, "slow")
	next.finish()
	startSample(t, plainSample, "--store", s.store).do("GET", follow, "").want(200, `"status":"failed"`)
}
