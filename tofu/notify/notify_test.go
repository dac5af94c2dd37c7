package notify_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/notify"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

const secret = "0123456789abcdef0123456789abcdef"

func TestDeliveriesAreSignedAndRetried(t *testing.T) {
	for _, tc := range []struct {
		name      string
		failures  int
		calls     int
		delivered bool
	}{{"at once", 0, 1, true}, {"after redirects, which are not followed", 2, 3, true}, {"never", 99, 8, false}} {
		t.Run(tc.name, func(t *testing.T) {
			var calls atomic.Int64
			receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				mac := hmac.New(sha256.New, []byte(secret))
				mac.Write([]byte(r.Header.Get("Webhook-Id") + "." + r.Header.Get("Webhook-Timestamp") + "." + string(body)))
				if r.URL.Path != "/credential" || !strings.Contains(string(body), `"id":"`+r.Header.Get("Webhook-Id")+`"`) ||
					r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
					t.Errorf("%s with %v", r.URL, r.Header)
				}
				if int(calls.Add(1)) <= tc.failures {
					http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
				}
			}))
			defer receiver.Close()
			var log bytes.Buffer
			e, metrics := failing(t), prometheus.NewRegistry()
			stop := start(t, e, notify.Options{
				URLs: []string{receiver.URL + "/credential"}, Secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(secret)),
				Pause: time.Microsecond, Logger: slog.New(slog.NewTextHandler(&log, nil)),
				Metrics: metrics,
			})
			fail(t, e, "app")
			delivered := awaitDelivery(t, metrics)
			stop()
			if int(calls.Load()) != tc.calls || delivered != tc.delivered || (log.Len() == 0) != tc.delivered || strings.Contains(log.String(), "credential") {
				t.Errorf("%d calls, delivered %v, log: %s", calls.Load(), delivered, &log)
			}
		})
	}
}

func TestUnsafeOptionsAreRefused(t *testing.T) {
	for _, o := range []notify.Options{
		{URLs: []string{"http://hooks.example/credential"}, Secret: secret},
		{URLs: []string{"credential"}, Secret: secret},
		{URLs: []string{"https://hooks.example"}, Secret: "credential"},
	} {
		if _, err := notify.New(o); err == nil || strings.Contains(err.Error(), "credential") {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

// failing returns an engine in which every plan fails.
func failing(t *testing.T) *workspace.Engine {
	return workspacetest.New(t, &workspacetest.Tofu{OnPlan: func(context.Context, workspace.Job) error { return errors.New("no quota") }}).Engine
}

func fail(t *testing.T, e *workspace.Engine, name string) {
	set, err := manifest.Parse("a.yaml", []byte("{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: "+name+
		", labels: {team: a}}, spec: {module: {source: 'oci://registry.test/m'}}}"), manifest.Options{})
	if err == nil {
		_, err = e.Apply(t.Context(), &workspace.Bundle{Set: set}, workspace.ApplyOptions{})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, e *workspace.Engine, o notify.Options) (stop func()) {
	s, err := notify.New(o)
	if err == nil {
		stop, err = s.Start(t.Context(), e)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return stop
}

// awaitDelivery returns whether the first delivery that ends has succeeded.
func awaitDelivery(t *testing.T, metrics prometheus.Gatherer) bool {
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if families, _ := metrics.Gather(); len(families) > 0 {
			return families[0].GetMetric()[0].GetLabel()[0].GetValue() == "true"
		}
	}
	t.Fatal("no delivery has ended")
	return false
}

func TestWhatHappensWhileNoSenderRunsIsDeliveredLater(t *testing.T) {
	events := make(chan notify.Event, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event notify.Event
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil {
			t.Error(err)
		}
		events <- event
	}))
	defer receiver.Close()
	e := failing(t)
	deliverOne := func(then func()) {
		metrics := prometheus.NewRegistry()
		defer start(t, e, notify.Options{URLs: []string{receiver.URL}, Secret: secret, Metrics: metrics})()
		then()
		awaitDelivery(t, metrics)
	}
	fail(t, e, "before-the-receiver")
	deliverOne(func() { fail(t, e, "first") })
	fail(t, e, "first") // again, which is no news
	fail(t, e, "second")
	deliverOne(func() {})

	close(events)
	var got []string
	for event := range events {
		got = append(got, fmt.Sprint(event.Workspace.Name, " ", event.Type, " ", event.Message, " ", event.Labels))
	}
	if diff := cmp.Diff([]string{"first workspace.failed no quota map[team:a]", "second workspace.failed no quota map[team:a]"}, got); diff != "" {
		t.Error(diff)
	}
}
