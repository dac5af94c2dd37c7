package notify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/notify"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

const markup = "<!channel> *bold* [link](https://evil.test) <at>all</at>"

// chat is a receiver, and an engine in which every plan fails.
type chat struct {
	*testing.T
	engine *workspace.Engine
	url    string
	down   atomic.Bool
	tries  chan struct{}
	heard  chan string // the path, a space, and the body
}

func newChat(t *testing.T) *chat {
	t.Parallel()
	c := &chat{T: t, heard: make(chan string, 100), tries: make(chan struct{}, 100)}
	c.engine = workspacetest.New(t, &workspacetest.Tofu{OnPlan: func(_ context.Context, job workspace.Job) error {
		output := fmt.Sprintf("Error: no quota for %q, request %x", job.Workspace.Name, time.Now().UnixNano())
		if job.Workspace.Name == "odd" {
			output = "Error: another cause " + markup
		}
		return &cli.Error{Command: "plan", ExitCode: 1, Output: output + "\n\n  with a." + job.Workspace.Name + "_b,"}
	}}).Engine
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if signed := r.Header.Get("Webhook-Signature") != ""; signed != (r.URL.Path == "/webhook") {
			t.Errorf("%s is signed: %t", r.URL.Path, signed)
		}
		if c.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			c.tries <- struct{}{}
			return
		}
		c.heard <- r.URL.Path + " " + string(body)
	}))
	t.Cleanup(receiver.Close)
	c.url = receiver.URL
	return c
}

func (c *chat) subscribe(namespace, format, more string) {
	set, err := manifest.Parse("n.yaml", fmt.Appendf(nil, `
{apiVersion: v1, kind: Secret, metadata: {name: %[1]s}, stringData: {url: "%[2]s/%[1]s", secret: %[3]s}}
---
{apiVersion: nigari.dev/v1alpha1, kind: Notification, metadata: {name: %[1]s}, spec: {format: %[1]s, urlFrom: {secretRef: {name: %[1]s, key: url}}, %[4]s}}`,
		format, c.url, secret, more), manifest.Options{Namespace: namespace})
	if err == nil {
		err = c.engine.Put(c.Context(), &workspace.Bundle{Set: set}, workspace.Caller{})
	}
	if err != nil {
		c.Fatal(err)
	}
}

func (c *chat) next() (m notify.Message) {
	if body, ok := strings.CutPrefix(<-c.heard, "/webhook "); !ok || json.Unmarshal([]byte(body), &m) != nil {
		c.Fatalf("heard %s", body)
	}
	return m
}

func TestAHundredFailuresWithOneCauseAreOneMessage(t *testing.T) {
	c := newChat(t)
	c.subscribe("default", "webhook", "selector: team=a")
	c.subscribe("default", "slack", "selector: team=b")
	c.subscribe("default", "teams", "on: [applied]")
	c.subscribe("strangers", "slack", "")
	o := notify.Options{Quiet: 2 * time.Second, PublicURL: "https://nigari.test/infra/"}
	stop := start(t, c.engine, o)
	fail(t, c.engine, "odd")
	c.next()
	stop() // so that the hundred are read at one go, however slow this machine is
	for i := range 100 {
		fail(t, c.engine, fmt.Sprint("w", i))
	}
	start(t, c.engine, o)
	m := c.next()
	if len(m.Events) == 1 { // the stop came before the first was struck off
		m = c.next()
	}
	if len(m.Events) != 100 || m.Summary != "100 Workspaces in default failed, with one cause" || m.Events[7].URL != "https://nigari.test/infra/#/workspaces/default/w7" {
		t.Errorf("%d events: %s, %+v", len(m.Events), m.Summary, m.Events[0])
	}
	if len(c.heard) > 0 {
		t.Errorf("another message: %s", <-c.heard)
	}
}

func TestCausesAreToldApart(t *testing.T) {
	c := newChat(t)
	start(t, c.engine, notify.Options{Quiet: time.Second})
	fail(t, c.engine, "before")
	c.subscribe("default", "webhook", "")
	fail(t, c.engine, "odd")
	fail(t, c.engine, "app")
	a := c.next()
	if len(a.Events) != 1 {
		t.Fatalf("%+v", a)
	}
	if b := c.next(); len(b.Events) != 1 || a.ID == b.ID {
		t.Errorf("%+v\n%+v", a, b)
	}
}

func TestAMessageSurvivesARestart(t *testing.T) {
	c := newChat(t)
	c.subscribe("default", "webhook", "")
	c.down.Store(true)
	stop := start(t, c.engine, notify.Options{Quiet: time.Millisecond, Pause: time.Hour})
	fail(t, c.engine, "app")
	<-c.tries
	stop()
	c.down.Store(false)
	start(t, c.engine, notify.Options{})
	if m := c.next(); m.Summary != "app in default failed" {
		t.Errorf("%+v", m)
	}
}

func TestMarkupStaysTextInAChat(t *testing.T) {
	for format, literal := range map[string]string{"slack": "text", "teams": "TextRun"} {
		t.Run(format, func(t *testing.T) {
			c := newChat(t)
			c.subscribe("default", format, "")
			start(t, c.engine, notify.Options{Quiet: time.Millisecond, PublicURL: "https://nigari.test"})
			fail(t, c.engine, "odd")
			_, body, _ := strings.Cut(<-c.heard, " ")
			var holders []any
			var visit func(v any)
			visit = func(v any) {
				list, _ := v.([]any)
				object, _ := v.(map[string]any)
				for _, part := range object {
					if text, _ := part.(string); strings.Contains(text, markup) {
						holders = append(holders, object["type"])
					}
					list = append(list, part)
				}
				for _, part := range list {
					visit(part)
				}
			}
			var message any
			if err := json.Unmarshal([]byte(body), &message); err != nil {
				t.Fatal(err)
			}
			visit(message)
			if len(holders) != 1 || holders[0] != literal || !strings.Contains(body, "https://nigari.test/#/workspaces/default/odd") || strings.Contains(body, secret) {
				t.Errorf("the markup is in %v: %s", holders, body)
			}
		})
	}
}
