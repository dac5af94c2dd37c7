package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestAnAnswerCanBeEditedAndSentBack(t *testing.T) {
	t.Parallel()
	for _, store := range []string{t.TempDir(), "none"} {
		s := startSample(t, "resources: {sample_thing: {attributes: {region: {value: ns}}}}", "--store", store)
		s.do("POST", "a/thing", `{"name":"x","size":1,"rules":[{"key":"k","port":1}]}`).want(201)
		got := s.do("GET", "a/thing/x", "").want(200).body
		s.do("PUT", "a/thing/x", got).want(200, got)
		s.do("PUT", "a/thing/x", strings.Replace(got, `"region":"a"`, `"region":"b"`, 1)).want(400, "region: is set by the gateway")
		s.do("PUT", "a/thing/x", strings.Replace(got, `"size"`, `"sise"`, 1)).want(400, `did you mean \"size\"`)
		s.do("PUT", "a/thing/x", strings.Replace(got, `"port":1`, `"prot":null`, 1)).want(400, "rules[0].prot")
		s.do("PUT", "a/thing/x", `{"id":"x","name":"x","rules":[3],"owner":[],"endpoints":{"e":1},"mount":{"a":1}}`).want(400)
		s.do("PUT", "a/thing/x", strings.NewReplacer(`"size":1`, `"size":null`, `"port":1`, `"port":2`).Replace(got)).want(200, `"size":null`, `"port":2`)
	}
}

func TestSendingBackAnAnswerKeepsTheSecretsThatItLacks(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample)
	writer := s.token("writer", "-n", "a", "--permission", "gateway:sample:*:*")
	s.do("POST", "a/thing", `{"name":"x","secret":"top-1","rules":[{"key":"k","port":1,"secret":"top-2"}],"members":[{"key":"m","secret":"top-3"}]}`).want(201)
	got := s.do("GET", "a/thing/x", "", writer).want(200, "!top-").body
	s.do("PUT", "a/thing/x?dryRun=true", got, writer).want(200, `"action":"none"`)
	s.do("PUT", "a/thing/x", strings.NewReplacer(`"port":1`, `"port":2`, `"members":[`, `"members":[{"key":"n"},`).Replace(got), writer).want(200)
	s.do("GET", "a/thing/x", "").want(200, `"port":2`, `"key":"n"`, "top-1", "top-2", "top-3")
	s.do("PUT", "a/thing/x", strings.Replace(s.do("GET", "a/thing/x", "").body, `"top-2"`, "null", 1)).want(200, "top-1", "!top-2", "top-3")
}

// configMaps is as much of a Kubernetes API server as one ConfigMap needs. It counts the deletions.
type configMaps struct {
	mu      sync.Mutex
	stored  []byte
	format  string
	deleted int
}

func (c *configMaps) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch r.Method {
	case http.MethodPost:
		c.stored, _ = io.ReadAll(r.Body)
		c.format = r.Header.Get("Content-Type")
	case http.MethodDelete:
		c.deleted++
	}
	w.Header().Set("Content-Type", c.format)
	_, _ = w.Write(c.stored)
}

func TestABlockThatOccursOnceCanBePatchedAndAdopted(t *testing.T) {
	t.Parallel()
	for shape, metadata := range map[string]string{"arrays": `[{"name":"m","namespace":"shop"}]`, "objects": `{"name":"m","namespace":"shop"}`} {
		cluster := &configMaps{}
		api := httptest.NewServer(cluster)
		defer api.Close()
		s := start(t, nil, "--config", writeFile(t, fmt.Sprintf(
			"provider: {name: kubernetes, binary_path: %q, config: {host: %q}}\napi: {single_blocks: %s}\nresources: {kubernetes_config_map_v1: {}}",
			testenv.ProviderPath(t, "kubernetes"), api.URL, shape)))
		object := s.do("POST", "a/config_map_v1", `{"metadata":`+metadata+`}`).want(201, `"metadata":`+metadata[:1]).location()
		path := map[string]string{"arrays": "metadata[0].labels", "objects": "metadata.labels"}[shape]

		s.contract = nil // it has only one of the two forms
		s.do("PATCH", object+"?dryRun=true", `{"metadata":{"labels":{"k":"v"}}}`).want(200, `"action":"update"`, `"path":"`+path)
		s.do("PATCH", object, `{"metadata":{"lables":{}}}`).want(400, strings.Replace(path, "labels", "lables", 1))
		for _, query := range []string{"", "?allowReplace=true"} {
			s.do("PATCH", object+query, `{"metadata":[{"labels":{"k":"v"}}]}`).want(422, "metadata.name", "nothing was deleted")
		}
		s.do("PATCH", object+"?dryRun=true", `{"metadata":{"name":null,"generate_name":"m-"}}`).want(200, `"action":"replace"`)

		// The provider holds "" for generate_name, and refuses that beside a name.
		for _, base := range []string{"", `{"metadata":[{"name":"m","namespace":"shop","generate_name":""}]}`} {
			s.do("DELETE", object+"?forget=true", "").want(204)
			s.do("POST", "a/config_map_v1?adopt=shop/m", base).want(201)
			s.do("PATCH", object+"?dryRun=true", `{}`).want(200, `"action":"none"`)
			s.do("PUT", object+"?dryRun=true", s.do("GET", object, "").body).want(200, `"action":"none"`)
		}
		if s.finish(); cluster.deleted > 0 {
			t.Error("the ConfigMap was deleted")
		}
	}
}

func TestAReplacementThatCannotBeMadeDeletesNothing(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample)
	s.do("POST", "a/thing", `{"name":"one"}`).want(201)
	s.do("POST", "a/thing", `{"name":"two"}`).want(201)
	s.do("PATCH", "a/thing/one?allowReplace=true", `{"name":"two"}`).want(409, "already_exists")
	s.do("PATCH", "a/thing/one?allowReplace=true", `{"name":"three","fault":"bad-plan"}`).want(422)
	s.do("GET", "a/thing/one", "").want(200)
}

func TestDryRunsCanBeOperationsOfTheirOwn(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample+"api: {dry_runs: operations}")
	s.do("POST", "a/thing/-/plan", `{"name":"x"}`).want(200, `"action":"create"`)
	s.do("POST", "a/thing/-/plan?dryRun=false", `{"name":"x"}`).want(400)
	s.do("POST", "a/thing", `{"name":"x"}`).want(201)
	s.do("DELETE", "a/thing/x/-/plan", "").want(200, `"action":"delete"`)
	for path, item := range s.contract.Paths.Map() {
		for method, op := range item.Operations() {
			if op.Responses.Len() != 2 {
				t.Errorf("%s %s has more than one answer and a problem", method, path)
			}
		}
	}
	s.contract = nil
	s.do("DELETE", "a/thing/x?dryRun=true", "").want(200, `"action":"delete"`)
	s.do("GET", "a/thing/x", "").want(200)
}
