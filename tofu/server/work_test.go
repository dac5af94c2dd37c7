package server_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestABusyWorkspaceRefusesBeforeAnythingIsDone(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	ctx, app := t.Context(), key("shop/app")
	release := s.tofu.block(app)
	first := must(s.admin.Submit(ctx, applying(ws("shop/app", "vars: {in: a}"))))
	second := applying(ws("shop/app", "vars: {in: b}"), secret("shop/s", "k: v"))
	if _, err := s.admin.Submit(ctx, second); !errors.Is(err, workspace.ErrBusy) {
		t.Errorf("got %v", err)
	}
	s.refused(errOf(s.admin.Workspaces().Delete(ctx, app, client.WriteOptions{})), client.CodeBusy)
	_, _, err := s.admin.Secrets().Get(ctx, key("shop/s"))
	s.refused(err, client.CodeNotFound)

	// The log is followed from its middle, while the run goes on.
	path := "GET /api/v1/namespaces/shop/workspaces/app/runs/" + first.ID + "/logs"
	s.eventually("the log has begun", func() bool { return s.raw(adminToken, path, "").body != "" })
	followed := make(chan string)
	go func() { followed <- s.raw(adminToken, path+"?follow=true&offset=4", "").body }()
	release()
	if got, whole := <-followed, s.raw(adminToken, path, "").body; got != whole[4:] || !strings.Contains(got, "applied") {
		t.Errorf("followed %q of %q", got, whole)
	}
	if report := s.wait(s.admin, first); report[0].Outcome != workspace.Applied || must(s.engine.Outputs(ctx, app)).Outputs["out"].Raw() != "a" {
		t.Errorf("report: %+v", report)
	}
}

func TestAChangedSecretRunsItsUsersOnWhicheverServerItWasWritten(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	ctx := t.Context()
	s.do(s.admin, applying(secret("shop/s", "in: first"), ws("shop/vpc", "varsFrom: [{secretRef: {name: s, key: in}}]"), ws("shop/app", reads)))
	elsewhere := workspace.New(workspace.Options{Store: s.engine.Store(), Modules: s.tofu.scripted(), Executor: s.tofu.scripted()})
	s.check(elsewhere.Put(ctx, bundle(secret("shop/s", "in: second")), workspace.Caller{Name: "bob"}))
	s.eventually("the child has the new value", func() bool { return must(s.engine.Outputs(ctx, key("shop/app"))).Outputs["out"].Raw() == "second" })
	s.settle()
	page := s.raw(adminToken, "GET /metrics", "").body
	for _, line := range []string{`nigari_runs_total{outcome="Applied"} 4`, "nigari_run_duration_seconds_count 4", "nigari_workspaces 2", "nigari_lock_wait_seconds_count 0"} {
		if !strings.Contains(page, line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func TestPagesCoverAListOnce(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	var manifests, want []string
	for _, namespace := range []string{"a", "a-b", "hidden", "z"} {
		for i := range 6 {
			name := fmt.Sprintf("%s/p%d", namespace, i)
			manifests = append(manifests, strings.Replace(object("Provider", name, "spec: {}"), "metadata: {", fmt.Sprintf("metadata: {labels: {odd: '%d'}, ", i%2), 1))
			if i%2 == 1 && namespace != "hidden" {
				want = append(want, name)
			}
		}
	}
	s.do(s.admin, applying(manifests...))
	token := s.token("t", auth.Grant{Role: auth.Viewer, Namespaces: []string{"z", "a*"}})
	for _, limit := range []int{1, 2, 3, 100} {
		var got []string
		for after, more := "", true; more; {
			var page struct {
				Items []manifest.Provider
				Next  string
			}
			s.check(json.Unmarshal([]byte(s.raw(token, fmt.Sprintf("GET /api/v1/providers?selector=odd%%3D1&limit=%d&after=%s", limit, after), "").body), &page))
			for _, p := range page.Items[:min(limit, len(page.Items))] {
				got = append(got, p.Metadata.Namespace+"/"+p.Metadata.Name)
			}
			after, more = page.Next, page.Next != ""
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("pages of %d (-want +got):\n%s", limit, diff)
		}
	}
}

func TestFaultsKeepTheirPlaceAndAPathIsNeverRead(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	local := object("Workspace", "shop/local", "spec: {module: {source: "+t.TempDir()+"}}")
	_, err := s.admin.Submit(t.Context(), applying(ws("shop/app", "dependsOn: [{name: nobody}]"), local))
	faults, _ := errors.AsType[manifest.Errors](err)
	if len(faults) != 2 || faults[0].File != "fleet.yaml" || faults[1].Line != 2 || !strings.Contains(faults[1].Message, "no snapshot") {
		t.Errorf("got %v", err)
	}
	if a := s.raw(adminToken, "GET /api/v1/namespaces/shop/workspaces/app", ""); a.status != http.StatusNotFound {
		t.Errorf("stored all the same: %s", a.body)
	}
}
