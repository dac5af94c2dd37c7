package gateway_test

import (
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestContractOfEachProviderIsValidAndStable(t *testing.T) {
	t.Parallel()
	env := []string{"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t)}
	for _, name := range []string{"random", "local", "null", "tls", "time", "postgresql", "grafana", "http", "kubernetes"} {
		t.Run(name, func(t *testing.T) {
			contract, stderr, status := run(t, env, "openapi", "--provider", "hashicorp/"+name)
			if status != 0 {
				t.Fatal(stderr)
			}
			if loadContract(t, contract).Paths.Len() == 0 {
				t.Error("it has no paths")
			}
			if name != "tls" {
				return
			}
			if again, _, _ := run(t, env, "openapi", "--provider", "hashicorp/"+name); again != contract {
				t.Error("a second run prints another contract")
			}
		})
	}
}

func TestContractSaysWhatTheSchemaDoes(t *testing.T) {
	t.Parallel()
	text, _, _ := run(t, nil, "openapi", "--config", sampleFile(t, "${UNSET}", plainSample))
	schemas := loadContract(t, text).Components.Schemas
	spec, state := schemas["sample_thing-spec"].Value, schemas["sample_thing"].Value
	for claim, ok := range map[string]bool{
		"required":   strings.Join(spec.Required, ",") == "name",
		"computed":   spec.Properties["revision"].Value.ReadOnly && state.Properties["revision"].Value.ReadOnly,
		"sensitive":  state.Properties["secret"].Value.Format == "password",
		"write-only": spec.Properties["seed"].Value.WriteOnly && state.Properties["seed"] == nil,
		"deprecated": spec.Properties["legacy"].Value.Deprecated,
		"sets":       spec.Properties["label"].Value.UniqueItems && !spec.Properties["mount"].Value.UniqueItems,
		"maps":       spec.Properties["endpoints"].Value.AdditionalProperties.Schema.Value.Required[0] == "key",
	} {
		if !ok {
			t.Errorf("the contract is wrong about %s", claim)
		}
	}
}

func TestAnswersOfOtherProvidersMatchTheirContracts(t *testing.T) {
	t.Parallel()
	env := []string{"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t)}
	s := start(t, env, "--provider", "hashicorp/tls")
	key := s.do("POST", "a/private_key", `{"algorithm":"ED25519"}`).want(201)
	pem := strings.ReplaceAll(key.get("private_key_pem"), "\n", `\n`)
	request := s.do("POST", "a/cert_request", `{"private_key_pem":"`+pem+`","subject":[{"common_name":"x"}]}`).want(201)
	s.do("GET", request.location(), "").want(200, "CERTIFICATE REQUEST")

	// Local has a data source and a resource type called file.
	s, path := start(t, env, "--provider", "hashicorp/local"), t.TempDir()+"/f"
	s.do("POST", "a/file", `{"filename":"`+path+`","content":"hello"}`).want(201)
	s.do("GET", "a/file?filename="+path, "").want(200, `"content":"hello"`)
	s.do("GET", "a/file/-/list", "").want(200, `"items":[{`)

	// Http takes a map, as JSON in the query.
	target := s.url + "/-/providers"
	start(t, env, "--provider", "hashicorp/http").do("GET", "a/http?url="+target+`&request_headers={"Authorization":"Bearer%20`+adminToken+`"}`, "").
		want(200, `"status_code":200`)
}

func TestMistakesInAFileStopTheStart(t *testing.T) {
	t.Parallel()
	// The sample's own settings take four lines.
	for rest, want := range map[string][]string{
		"namespaces:\n  vault:\nresources:\n  sample_thing: {attributes: {region: {value: ''}}}": {":6: namespaces.vault: is empty", ":8: resources.sample_thing.attributes.region.value: is empty"},
		"resorces: {}": {`:5: unknown field "resorces"; did you mean "resources"?`},
		"resources:\n  sample_thing:\n    attributes:\n      name: {maxlength: 3}": {":8:", `did you mean "maxLength"?`},
		"  timeout: soon\n" + plainSample:                                          {":5:", "duration"},
		plainSample + "auth: {url: https://auth.example}":                          {":7: auth:", "--oidc", "--permission 'gateway:sample:TYPE:VERB'"},
		plainSample + "auth: {authorize: false}":                                   {"-n '*' --permission 'gateway:sample:*:*'"},
		plainSample + "api: {single_blocks: object}":                               {":7: api.single_blocks: must be arrays or objects"},
		plainSample + "api: {base_path: /v1}":                                      {":7: api.base_path"},
		plainSample + "errors: [{match: '(', code: x, status: 409}]":               {":7:", "missing closing )"},
		plainSample + "namespaces: {vault: {address: x, token: y, path: shared}}":  {":7: namespaces.vault.path", "{namespace}"},
		"  env: {A: '${UNSET}'}\n" + plainSample:                                   {":5:", "UNSET is not set"},
		`resources:
  sample_thingg: {}
  sample_thing:
    attributes:
      namee: {}
      note: {default: spec.tgas}
      region: {value: spec.name}
      revision: {value: ns}
      name: {hidden: true}
      size: {value: '"many"'}
      enabled: {pattern: x}
      delay: {value: '"a" + 1'}`: {
			`:6: resources.sample_thingg: the provider has no such type; did you mean "sample_thing"?`, `:9: resources.sample_thing.attributes.namee`,
			`:10: resources.sample_thing.attributes.note.default: spec has no attribute "tgas" that a caller sets; did you mean "tags"?`,
			":11:", ":12:", ":13:", ":14:", ":15:", ":16:",
		},
	} {
		// The store is no directory, so that nothing is served even if a mistake passes.
		_, stderr, status := run(t, nil, "serve", "--store", writeFile(t, ""), "--listen", "127.0.0.1:0", "--config", sampleFile(t, "d", rest))
		if holds(t, rest, stderr, want...); status != 1 {
			t.Errorf("%s: exit status %d", rest, status)
		}
	}
	file := writeFile(t, "provider:\n  source: hashicorp/tls\n  config:\n    prxy: {}\nresources:\n  tls_private_key:\n")
	_, stderr, _ := run(t, []string{"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t)}, "openapi", "--config", file)
	holds(t, "an unknown setting", stderr, `:4: provider.config.prxy: the provider has no such setting; did you mean "proxy"?`, "!resources")
}
