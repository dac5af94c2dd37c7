package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

// This needs neither OpenTofu nor PostgreSQL.
func TestALargeDatabaseWaitsForApproval(t *testing.T) {
	engine := workspacetest.New(t, &workspacetest.Tofu{Outputs: func(job workspace.Job) outputs.Set {
		return outputs.Set{"host": {Value: cty.StringVal(job.Vars["name"].AsString() + ".db.internal")}}
	}})
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { schedule.New(engine.Engine, schedule.Options{}).Run(ctx) })
	defer running.Wait()
	defer stop()
	handler, err := newService(engine.Engine, passwords{"dev": "dev", "ops": "ops"})
	if err != nil {
		t.Fatal(err)
	}
	site := httptest.NewServer(handler)
	defer site.Close()
	useService(t, site.URL)
}

// useService expects each user's password to be their name.
func useService(t *testing.T, url string) {
	ask := func(user, method, path, body string, status int, want string) string {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), method, url+path, strings.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		request.SetBasicAuth(user, user)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		data, _ := io.ReadAll(response.Body)
		answer := response.Header.Get("Location") + string(data)
		if response.StatusCode != status || !strings.Contains(answer, want) {
			t.Fatalf("%s %s: got %d %.500s, want %d and %q", method, path, response.StatusCode, answer, status, want)
		}
		return answer
	}
	ask("stranger", "PUT", "/databases/small?gigabytes=10", "", 401, "who")
	ask("dev", "PUT", "/databases/small?gigabytes=10", "", 200, "small.db.internal")
	words := strings.Fields(ask("dev", "PUT", "/databases/large?gigabytes=500", "", 202, "waits"))

	const api = "/infra/api/v1/namespaces/databases"
	approval := `{"planId": "` + words[len(words)-1] + `"}`
	ask("dev", "POST", api+"/workspaces/large/approve", approval, 403, "permission")
	ask("ops", "POST", api+"/workspaces/large/approve", approval, 202, "/infra/api/v1/operations/")
	ask("dev", "PUT", "/databases/large?gigabytes=500", "", 200, "large.db.internal")
	ask("dev", "GET", api+"/workspaces/large", "", 200, `"by":"user:ops"`)

	ask("dev", "GET", "/infra/", "", 200, "<title>")
	ask("dev", "GET", "/infra/api/v1/openapi.json", "", 200, `"servers":[{"url":"/infra"}]`)
	ask("ops", "GET", "/infra/api/v1/tokens", "", 404, "no_such_route")
}
