package gateway_test

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
)

func TestServeWithNoFile(t *testing.T) {
	t.Parallel()
	s := start(t, []string{"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t), "NIGARI_ADMIN_TOKEN="}, "--provider", "hashicorp/random")
	first := "Authorization: Bearer " + regexp.MustCompile(`once: (\S+)`).FindStringSubmatch(s.stdout.String())[1]
	s.do("POST", "a/string", `{"length":8}`).want(401)

	made := s.do("POST", "a/string", `{"length":8}`, first).want(201)
	s.do("GET", made.location(), "", first).want(200, made.body)
	replaced := s.do("PATCH", made.location()+"?allowReplace=true", `{"length":9}`, first).want(200, `"length":9`)
	if replaced.get("id") != replaced.get("result") {
		t.Errorf("a replaced object keeps its old ID: %s", replaced.body)
	}
	s.do("GET", made.location(), "", first).want(404)
	s.do("GET", replaced.location(), "", first).want(200)

	// The provider gives each pair one ID.
	for _, kind := range [][2]string{{"a/password", `{"length":8}`}, {"a/integer", `{"min":9007199254740993,"max":9007199254740993}`}} {
		one, two := s.do("POST", kind[0], kind[1], first).want(201), s.do("POST", kind[0], kind[1], first).want(201)
		s.do("DELETE", one.location(), "", first).want(204)
		s.do("GET", two.location(), "", first).want(200, two.body)
	}
	s.do("GET", "a/integer", "", first).want(200, `"result":9007199254740993`)
}

func TestObjects(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample)
	behaviours := map[string]func(*testing.T, *server){
		"every shape arrives as it left": func(_ *testing.T, s *server) {
			parts := []string{
				`"size":123456789012345678901234567890.000000000000000000001`, `"tags":{"a b":"<é>"}`, `"groups":["x","y"]`,
				`"anything":{"deep":[1,"two",true]}`, `"owner":{"team":"ops"}`, `"enabled":false`,
			}
			nested := `"rules":[{"key":"r","pin":"1234"}],"members":[{"key":"m"}],"endpoints":{"e":{"key":"e"}},"mount":[{"key":"d"}],"label":[{"key":"l"}]`
			made := s.do("POST", "a/thing", `{"name":"shapes","password":"write-only",`+nested+","+strings.Join(parts, ",")+"}").want(201, parts...)
			s.do("GET", made.location(), "").want(200, made.body, "!password", "!pin")
			s.do("PATCH", made.location(), `{"endpoints":{"e":{"port":1}}}`).want(200, append(parts, `"e":{"key":"e","port":1`)...)
			s.do("DELETE", made.location(), "").want(204)
			s.do("DELETE", made.location(), "").want(404)
		},
		"awkward IDs": func(_ *testing.T, s *server) {
			for _, id := range []string{"a/b", "100%", "two words", "%2F", "é?#", "../up", "a/-/list"} {
				s.do("POST", "a/thing", fmt.Sprintf(`{"name":%q}`, id)).want(201)
				s.do("GET", "a/thing/"+url.PathEscape(id), "").want(200, fmt.Sprintf(`"id":%q`, id))
				s.do("DELETE", "a/thing/"+url.PathEscape(id), "").want(204)
			}
		},
		"PUT sets all and PATCH merges": func(_ *testing.T, s *server) {
			s.do("POST", "a/thing", `{"name":"merge","size":1,"note":"n","tags":{"a":"1","b":"2"}}`).want(201)
			s.do("PATCH", "a/thing/merge", `{"size":null,"tags":{"a":null,"c":"3"}}`).want(200, `"size":null`, `"note":"n"`, `"tags":{"b":"2","c":"3"}`)
			s.do("PATCH", "a/thing/merge", `{"name":null}`).want(400, "name: is required")
			s.do("PUT", "a/thing/merge", `{"name":"merge"}`).want(200, `"note":"none"`, `"tags":null`, `"revision":"3"`)
		},
		"a dry run changes nothing": func(t *testing.T, s *server) {
			s.do("POST", "a/thing?dryRun=true", `{"name":"dry"}`).want(200, `"action":"create"`)
			s.do("POST", "a/thing?dryrun=true", `{"name":"dry"}`).want(400, `did you mean \"dryRun\"`)
			if s.exists("dry") {
				t.Error("it was created")
			}
			made := s.do("POST", "a/thing", `{"name":"dry","secret":"old-secret","tags":{"k":"1"}}`).want(201)
			s.do("PATCH", "a/thing/dry?dryRun=true", `{}`).want(200, `"action":"none"`, `"changes":[]`)
			s.do("PATCH", "a/thing/dry?dryRun=true", `{"secret":"new-secret","tags":{"k":"2"}}`).want(200, `"action":"update"`,
				`{"path":"secret","sensitive":true}`, `{"path":"tags[\"k\"]","current":"1","planned":"2"}`)
			s.do("PATCH", "a/thing/dry?dryRun=true", `{"region":"eu"}`).want(200, `"action":"replace"`, `"replace":["region"]`)
			s.do("DELETE", "a/thing/dry?dryRun=true", "").want(200, `"action":"delete"`)
			s.do("GET", "a/thing/dry", "").want(200, made.body)
		},
		"replacement must be allowed": func(_ *testing.T, s *server) {
			s.do("POST", "a/thing", `{"name":"moving"}`).want(201)
			s.do("PATCH", "a/thing/moving", `{"region":"eu"}`).want(409, `"code":"replace_required"`, `"attributes":["region"]`)
			s.do("PATCH", "a/thing/moving?allowReplace=true", `{"region":"eu"}`).want(200, `"region":"eu"`, `"id":"moving"`)
			s.do("PATCH", "a/thing/moving?allowReplace=true", `{"region":"us","fault":"fail"}`).want(502, "told to fail")
			s.do("GET", "a/thing", "").want(200, "!moving")
		},
		"If-Match lets one of many writers win": func(t *testing.T, s *server) {
			tag := "If-Match: " + s.do("POST", "a/thing", `{"name":"raced"}`).want(201).header.Get("ETag")
			var writers []func() answer
			for i := range 5 {
				writers = append(writers, s.later("PATCH", "a/thing/raced", fmt.Sprintf(`{"size":%d}`, i), tag))
			}
			statuses := map[int]int{}
			for _, writer := range writers {
				statuses[writer().status]++
			}
			if diff := cmp.Diff(map[int]int{200: 1, 412: 4}, statuses); diff != "" {
				t.Error(diff)
			}
			s.do("DELETE", "a/thing/raced", "", tag).want(412)
			s.do("DELETE", "a/thing/raced", "", "If-Match: "+s.do("GET", "a/thing/raced", "").header.Get("ETag")).want(204)
		},
		"lists are paged in the order of creation": func(t *testing.T, s *server) {
			for i := range 5 {
				s.do("POST", "paged/token", fmt.Sprintf(`{"purpose":"p%d"}`, i)).want(201)
			}
			var pages [][]string
			for after := ""; len(pages) == 0 || after != ""; {
				page := s.do("GET", "paged/token?limit=2&after="+after, "").want(200)
				pages, after = append(pages, regexp.MustCompile(`\bp\d\b`).FindAllString(page.body, -1)), page.get("next")
			}
			if diff := cmp.Diff([][]string{{"p0", "p1"}, {"p2", "p3"}, {"p4"}}, pages); diff != "" {
				t.Error(diff)
			}
			s.do("GET", "page/token", "").want(200, `{"items":[]}`)
			s.do("GET", "paged/token?after=../x", "").want(400)
			s.do("GET", "paged/token?limit=0", "").want(400)
		},
		"an object deleted elsewhere is gone, and its ID is free": func(t *testing.T, s *server) {
			for range 2 {
				s.do("POST", "lost/thing", `{"name":"lost"}`).want(201, `"id":"lost"`)
				if err := os.Remove(testprovider.File(s.things, "lost")); err != nil {
					t.Fatal(err)
				}
				s.do("GET", "lost/thing/lost", "").want(404)
				s.do("PATCH", "lost/thing/lost", "{}").want(404)
			}
			s.do("DELETE", "lost/thing/lost", "").want(404)
			s.do("GET", "lost/thing", "").want(200, `{"items":[]}`)
		},
		"adoption": func(_ *testing.T, s *server) {
			s.do("POST", "old/thing", `{"name":"heir","size":7,"rules":[{"key":"k"}]}`).want(201)
			s.do("DELETE", "old/thing/heir?forget=true", "").want(204)
			s.do("GET", "new/thing/heir", "").want(404, "adopt")
			s.do("POST", "new/thing?adopt=heir&dryRun=true", "").want(200, `"action":"adopt"`)
			s.do("POST", "new/thing?adopt=heir", "").want(201, `"size":7`)
			s.do("POST", "new/thing?adopt=heir", "").want(409, "already_exists")
			s.do("POST", "new/thing?adopt=nobody", "").want(404)
			s.do("PATCH", "new/thing/heir", `{"note":"mine"}`).want(200, `"size":7`, `"key":"k"`, `"note":"mine"`)
		},
		"a half-made object is kept": func(t *testing.T, s *server) {
			failed := s.do("POST", "half/thing", `{"name":"half","fault":"half"}`).want(502, `"id":"half"`, "only half made")
			if s.do("GET", failed.location(), "").want(200).header.Get("Nigari-Tainted") != "true" {
				t.Error("it is not marked")
			}
			s.do("GET", "half/thing", "").want(200, `"tainted":["half"]`)
			s.do("PATCH", failed.location(), `{"fault":null}`).want(409, "part of the way")
			s.do("PATCH", failed.location()+"?allowReplace=true", `{"fault":null}`).want(200)
			s.do("GET", "half/thing", "").want(200, "!tainted")
		},
		"a failed deletion keeps the record": func(_ *testing.T, s *server) {
			s.do("POST", "a/thing", `{"name":"stuck","fault":"stuck"}`).want(201)
			s.do("DELETE", "a/thing/stuck", "").want(502, "is stuck")
			s.do("GET", "a/thing/stuck", "").want(200)
		},
		"data sources": func(_ *testing.T, s *server) {
			s.do("POST", "a/thing", `{"name":"zebra"}`).want(201)
			s.do("GET", "a/things?prefix=ze", "").want(200, `"names":["zebra"]`)
			s.do("GET", "a/things?prefx=ze", "").want(400, `did you mean \"prefix\"`)
			s.do("GET", "a/process", "").want(200, "!NIGARI_", `!"HOME"`)
			s.do("POST", "a/things", "{}").want(405)
		},
		"bad input": func(_ *testing.T, s *server) {
			s.do("POST", "a/thing", `{"namee":"x","id":"x","size":"1","groups":["a","a"],"rules":[{"port":true,"reference":"r"}],"tags":{"k":[]}}`).want(400,
				`"path":"namee"`, `"path":"id"`, `"path":"name"`, `"path":"size"`, `"path":"groups[1]"`, `"path":"rules[0].key"`,
				`"path":"rules[0].port"`, `"path":"rules[0].reference"`, `"path":"tags[\"k\"]"`)
			for _, body := range []string{`[]`, `null`, `{"name":"a"} x`, `{"name":"a","name":"b"}`, `{"name":"a","size":1e999999}`,
				`{"name":"a","anything":` + strings.Repeat("[", 70) + strings.Repeat("]", 70) + "}", strings.Repeat("[", 100_000)} {
				s.do("POST", "a/thing", body).want(400, "invalid_request")
			}
			s.do("POST", "a/thing", `{"name":"`+strings.Repeat("x", 1<<20)+`"}`).want(413)
			s.do("POST", "a/thing", `{"name":"x","rules":[{"key":"k","port":70000}]}`).want(422, "invalid_configuration", `"path":"rules[0].port"`)
			s.do("GET", "UPPER/thing", "").want(400, "namespace")
			s.do("GET", "a/thingg", "").want(404, `did you mean \"thing\"`)
		},
	}
	for name, check := range behaviours {
		t.Run(name, func(t *testing.T) { check(t, s.in(t)) })
	}
}

func TestRules(t *testing.T) {
	t.Parallel()
	s := startSample(t, `
resources:
  sample_thing:
    attributes:
      name: {pattern: "^[a-z]+$", minLength: 2, maxLength: 8}
      region: {value: '"zone-" + ns', hidden: true}
      note: {default: 'spec.name + "-" + string(spec.?size.orValue(0) + 1)'}
      groups: {enum: [red, blue]}
      rules: {default: '[{"key": "k", "port": spec.?enabled.orValue(false) ? 70000 : 80}]', hidden: true}
errors:
  - {match: already exists, code: taken, status: 409, title: Taken}
`)
	hidden := []string{"!region", "!zone-a", "!rules", "!port"}
	s.do("POST", "a/thing", `{"name":"ruled","size":9007199254740993}`).want(201, append(hidden, `"note":"ruled-9007199254740994"`)...)
	s.do("PUT", "a/thing/ruled", `{"name":"ruled","size":1}`).want(200, `"note":"ruled-9007199254740994"`)
	s.do("POST", "a/thing?dryRun=true", `{"name":"other"}`).want(200, hidden...)
	s.do("GET", "a/thing", "").want(200, hidden...)
	s.do("GET", "/-/openapi/sample/v1.json", "").want(200, "!region", "!rules")
	s.do("POST", "a/thing", `{"name":"ruled"}`).want(409, `"code":"taken"`, `"title":"Taken"`)
	for _, body := range []string{`{"name":"A1"}`, `{"name":"a"}`, `{"name":"toolongname"}`, `{"name":"ok","groups":["green"]}`} {
		s.do("POST", "a/thing", body).want(400)
	}

	// A hidden attribute is refused in the words for one that does not exist.
	for _, method := range [][2]string{{"PUT", `{"name":"ruled","region":"x"}`}, {"PATCH", `{"region":null}`}} {
		absent := s.do(method[0], "a/thing/ruled", strings.Replace(method[1], "region", "regian", 1)).want(400, "!region")
		s.do(method[0], "a/thing/ruled", method[1]).want(400, strings.ReplaceAll(absent.body, "regian", "region"))
	}
	s.do("POST", "a/thing", `{"name":"loud","enabled":true}`).want(422, append(hidden, "withheld")...)
	s.do("POST", "b/thing?adopt=ruled", "", s.token("b", "-n", "b", "--role", "operator")).want(404)
}

func TestDriftCanBeIgnored(t *testing.T) {
	t.Parallel()
	s := startSample(t, "resources: {sample_thing: {attributes: {size: {ignore_drift: true}}}}")
	s.do("POST", "a/thing", `{"name":"x","size":1,"note":"ours"}`).want(201)
	elsewhere := start(t, nil, "--store", "none", "--config", sampleFile(t, s.things, plainSample))
	elsewhere.do("PATCH", "a/thing/x", `{"size":5,"note":"theirs"}`).want(200)
	s.do("PATCH", "a/thing/x", `{}`).want(200, `"size":5`, `"note":"ours"`)
	s.do("PATCH", "a/thing/x", `{"size":2}`).want(200, `"size":2`)
}

func TestWithNoStoreObjectsAreImported(t *testing.T) {
	t.Parallel()
	s := startSample(t, "resources: {sample_thing: {attributes: {region: {value: ns}, size: {ignore_drift: true}}}}", "--store", "none", "--log-level", "error")
	s.do("POST", "a/thing", `{"name":"x","size":1}`).want(201, `"region":"a"`)
	s.do("PATCH", "a/thing/x", `{"note":"n"}`).want(200, `"size":1`, `"note":"n"`)
	s.do("PUT", "a/thing/x?dryRun=true", `{"name":"x","note":"n","size":2}`).want(200, `"action":"none"`)
	s.do("PUT", "a/thing/x", `{"name":"x","size":2}`).want(200, `"size":2`)
	s.do("GET", "b/thing/x", "").want(404)
	s.do("DELETE", "b/thing/x", "").want(404)
	s.do("GET", "a/thing", "").want(501, "needs_store")
	s.do("DELETE", "a/thing/x", "", `If-Match: "1"`).want(501)
	s.do("DELETE", "a/thing/x", "").want(204)
	s.do("GET", "a/thing/x", "").want(404)
	holds(t, "the log", s.log.String(), "msg=audit", "gateway:sample:sample_thing:delete")
	if _, err := os.Stat(s.store); err == nil {
		t.Error("it made a store")
	}
}
