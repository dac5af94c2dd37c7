//go:build unix

package broker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/broker"
)

// record returns the recording of a session that makes one call, whatever comes of that.
func record(t *testing.T, o broker.Options, method string) ([]byte, error) {
	t.Helper()
	o.Record = true
	s := new(broker.Broker).Proxy(t.Context(), o)
	_ = call(t, s, method)
	check(t, s.Close())
	return s.Recording(nil)
}

func TestARecordingIsOfOneBuildOfAProvider(t *testing.T) {
	script := "exec " + testenv.ProviderPath(t, "random")
	recording, err := record(t, options(t, script), "PrepareProviderConfig")
	check(t, err)
	check(t, new(broker.Broker).Replay(t.Context(), options(t, script), nil, recording))
	err = new(broker.Broker).Replay(t.Context(), options(t, script+" # rebuilt"), nil, recording)
	if !strings.Contains(fmt.Sprint(err), "another build of "+address) {
		t.Errorf("the replay ended with %v", err)
	}
}

func TestOnlyCallsThatWereAllSeenAndAreSafeAreRecorded(t *testing.T) {
	script := "exec " + testenv.ProviderPath(t, "random")
	unverified := options(t, script).Packages[0]
	unverified.Address, unverified.Hashes = "example.com/acme/other", nil
	for want, c := range map[string]struct {
		method string
		more   []broker.Package
	}{
		"calls ImportResourceState, which is not known": {method: "ImportResourceState"},
		"a provider failed a call":                      {method: "Invented"},
		"OpenTofu starts example.com/acme/other itself": {"PrepareProviderConfig", []broker.Package{unverified}},
	} {
		o := options(t, script)
		o.Packages = append(o.Packages, c.more...)
		if _, err := record(t, o, c.method); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("after %s, the recording ended with %v", c.method, err)
		}
	}
}
