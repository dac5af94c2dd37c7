package webhook_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/adapters/runner/internal/webhook"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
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
			calls := 0
			receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				mac := hmac.New(sha256.New, []byte(secret))
				mac.Write([]byte("e1." + r.Header.Get("Webhook-Timestamp") + "." + string(body)))
				if r.URL.Path != "/credential" || r.Header.Get("Webhook-Id") != "e1" ||
					r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
					t.Errorf("%s with %v", r.URL, r.Header)
				}
				if calls++; calls <= tc.failures {
					http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
				}
			}))
			defer receiver.Close()
			var log bytes.Buffer
			var delivered []bool
			s, err := webhook.New(webhook.Options{
				URLs: []string{receiver.URL + "/credential"}, Secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(secret)),
				Pause: time.Microsecond, Logger: slog.New(slog.NewTextHandler(&log, nil)),
				Done: func(ok bool) { delivered = append(delivered, ok) },
			})
			if err != nil {
				t.Fatal(err)
			}
			s.Send(webhook.Event{ID: "e1", Type: webhook.Failed})
			s.Close(context.Background())
			if calls != tc.calls || !cmp.Equal(delivered, []bool{tc.delivered}) || (log.Len() == 0) != tc.delivered || strings.Contains(log.String(), "credential") {
				t.Errorf("%d calls, delivered %v, log: %s", calls, delivered, &log)
			}
		})
	}
}

func TestUnsafeOptionsAreRefused(t *testing.T) {
	for _, o := range []webhook.Options{
		{URLs: []string{"http://hooks.example/credential"}, Secret: secret},
		{URLs: []string{"credential"}, Secret: secret},
		{URLs: []string{"https://hooks.example"}, Secret: "credential"},
	} {
		if _, err := webhook.New(o); err == nil || strings.Contains(err.Error(), "credential") {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

func TestOnlyNewsIsSent(t *testing.T) {
	status := func(plan string, reason manifest.Reason, holding ...manifest.ConditionType) manifest.Status {
		s := manifest.Status{LastPlan: &manifest.PlanStatus{ID: plan}}
		for _, which := range holding {
			s.Conditions = append(s.Conditions, manifest.Condition{Type: which, Status: manifest.ConditionTrue, Reason: reason})
		}
		s.Conditions = append(s.Conditions, manifest.Condition{Type: manifest.Ready, Status: manifest.ConditionFalse, Reason: reason})
		return s
	}
	ready, failed := status("", manifest.ReasonApplied, manifest.Ready), status("p", manifest.ReasonApplyFailed)
	drifted := func(plan string) manifest.Status {
		return status(plan, manifest.ReasonApplied, manifest.Ready, manifest.Drifted)
	}
	waiting := status("p", manifest.ReasonAwaitingApproval, manifest.AwaitingApproval)
	blind := status("", manifest.ReasonApplied, manifest.Ready)
	blind.Conditions = append(blind.Conditions, manifest.Condition{Type: manifest.Drifted, Status: manifest.ConditionUnknown, Reason: manifest.ReasonPlanFailed})
	for _, tc := range []struct {
		name          string
		before, after manifest.Status
		outcome       workspace.Outcome
		want          []string
	}{
		{"success", failed, ready, workspace.Applied, nil},
		{"failure", ready, failed, workspace.Failed, []string{webhook.Failed}},
		{"its retry", failed, failed, workspace.Failed, nil},
		{"a refresh that fails", ready, blind, workspace.Failed, []string{webhook.Failed}},
		{"a parent's failure", ready, status("", manifest.ReasonDependencyNotReady), workspace.Blocked, nil},
		{"drift", ready, drifted("p"), workspace.Drifted, []string{webhook.Drifted}},
		{"the same drift", drifted("p"), drifted("p"), workspace.Drifted, nil},
		{"more drift", drifted("p"), drifted("q"), workspace.Drifted, []string{webhook.Drifted}},
		{"a plan that waits", ready, waiting, workspace.Waiting, []string{webhook.AwaitingApproval}},
		{"and still waits", waiting, waiting, workspace.Waiting, nil},
	} {
		var got []string
		for _, e := range webhook.Transitions(tc.before, &manifest.Workspace{Status: tc.after}, workspace.Result{Outcome: tc.outcome}) {
			got = append(got, e.Type)
		}
		if !cmp.Equal(got, tc.want) {
			t.Errorf("%s: got %v, want %v", tc.name, got, tc.want)
		}
	}
}
