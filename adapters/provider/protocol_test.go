package provider_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	tf "github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/nigari-dev/nigari/adapters/provider"
	"github.com/nigari-dev/nigari/internal/loginfile"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func Example() {
	schema, _ := provider.New(provider.Options{}).GetProviderSchema(context.Background(), &tfprotov6.GetProviderSchemaRequest{})
	for _, attribute := range schema.DataSourceSchemas["nigari_outputs"].Block.Attributes {
		fmt.Println(attribute.Name, attribute.Sensitive)
	}
	// Output:
	// id false
	// nonsensitive_values false
	// serial false
	// values true
	// workspace false
}

const readerToken = "the-token-of-the-reader"

// plugin is the provider, driven over its protocol.
type plugin struct {
	tfprotov6.ProviderServer
	t      testing.TB
	ctx    context.Context
	schema *tfprotov6.GetProviderSchemaResponse
	url    string
}

func start(t testing.TB, env map[string]string) *plugin {
	var o provider.Options
	for name, value := range env {
		o.Env = append(o.Env, name+"="+value)
	}
	p := &plugin{
		ProviderServer: provider.New(o),
		t:              t, ctx: t.Context(),
	}
	p.schema, _ = p.GetProviderSchema(p.ctx, &tfprotov6.GetProviderSchemaRequest{})
	return p
}

// dial returns a provider whose server answers as handler does.
func dial(t testing.TB, handler http.HandlerFunc, more map[string]string) *plugin {
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Nigari-API-Version", "1")
		handler(w, r)
	}))
	t.Cleanup(mock.Close)
	env := map[string]string{"NIGARI_SERVER": mock.URL, "NIGARI_TOKEN": readerToken, "NIGARI_CACHE_DIR": t.TempDir()}
	maps.Copy(env, more)
	p := start(t, env)
	if p.url = mock.URL; p.configure(nil) != "" {
		t.Fatal(p.configure(nil))
	}
	return p
}

func (p *plugin) value(schema *tfprotov6.Schema, given map[string]any) *tfprotov6.DynamicValue {
	t, members := schema.ValueType().(tf.Object), map[string]tf.Value{}
	for name, member := range t.AttributeTypes {
		members[name] = tf.NewValue(member, given[name])
	}
	v, err := tfprotov6.NewDynamicValue(t, tf.NewValue(t, members))
	sure(p.t, err)
	return &v
}

func words(diagnostics []*tfprotov6.Diagnostic) string {
	var text strings.Builder
	for _, d := range diagnostics {
		fmt.Fprintf(&text, "%s %s: %s\n", d.Severity, d.Summary, d.Detail)
	}
	return text.String()
}

func (p *plugin) configure(config map[string]any) string {
	resp, _ := p.ConfigureProvider(p.ctx, &tfprotov6.ConfigureProviderRequest{Config: p.value(p.schema.Provider, config)})
	return words(resp.Diagnostics)
}

// outputs reads nigari_outputs, and returns its state and its diagnostics.
func (p *plugin) outputs(workspace string) (state, said string) {
	schema := p.schema.DataSourceSchemas["nigari_outputs"]
	resp, _ := p.ReadDataSource(p.ctx, &tfprotov6.ReadDataSourceRequest{TypeName: "nigari_outputs", Config: p.value(schema, map[string]any{"workspace": workspace})})
	if resp.State != nil {
		v, _ := resp.State.Unmarshal(schema.ValueType())
		state = v.String()
	}
	return state, words(resp.Diagnostics)
}

// adopt imports and reads a resource.
func (p *plugin) adopt(resource, id string) *tfprotov6.DynamicValue {
	state, said := p.tryAdopt(resource, id)
	if said != "" {
		p.t.Fatal(said)
	}
	return state
}

func (p *plugin) tryAdopt(resource, id string) (state *tfprotov6.DynamicValue, said string) {
	imported, _ := p.ImportResourceState(p.ctx, &tfprotov6.ImportResourceStateRequest{TypeName: resource, ID: id})
	read, _ := p.ReadResource(p.ctx, &tfprotov6.ReadResourceRequest{TypeName: resource, CurrentState: imported.ImportedResources[0].State})
	return read.NewState, words(read.Diagnostics)
}

func (p *plugin) create(resource string, planned *tfprotov6.DynamicValue) string {
	t := p.schema.ResourceSchemas[resource].ValueType()
	none, _ := tfprotov6.NewDynamicValue(t, tf.NewValue(t, nil))
	resp, _ := p.ApplyResourceChange(p.ctx, &tfprotov6.ApplyResourceChangeRequest{TypeName: resource, PriorState: &none, PlannedState: planned, Config: planned})
	return words(resp.Diagnostics)
}

func TestEachRefusalSaysWhoCanActAndRepeatsNoSecret(t *testing.T) {
	t.Parallel()
	summaries := map[string]string{}
	for code, want := range map[string]string{
		"not_found": "the producer can", "outputs_not_shared": "producer can add it to outputs.readers", "outputs_not_published": "The producer can",
		"unauthenticated": "the operator can", "permission_denied": "Missing permission outputs:read", "namespace_denied": "the operator can",
		"elevation_required": "nigari token create --elevated", "state_not_found": "The producer can", "state_access_denied": "The operator can",
		"state_bucket_not_allowed": "The operator can", "state_encrypted": "The producer can", "state_unsupported": "The producer can",
		"state_too_large": "The producer can", "state_unreadable": "The producer can", "": "status 403",
	} {
		p := dial(t, func(w http.ResponseWriter, r *http.Request) {
			detail := r.Header.Get("Authorization") + " at http://" + r.Host
			if code == "" {
				w.Header().Del("Nigari-API-Version")
			}
			if code == "" || strings.HasPrefix(code, "state_") {
				detail += " s3://private"
			}
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, `{"code": %q, "detail": %q, "permission": "outputs:read"}`, code, detail)
		}, nil)
		_, said := p.outputs("vpc")
		if !strings.Contains(said, want) || strings.Contains(said, readerToken) || strings.Contains(said, "127.0.0.1") || strings.Contains(said, "private") {
			t.Errorf("%s: %s", code, said)
		}
		summary, _, _ := strings.Cut(said, ": ")
		if other, taken := summaries[summary]; taken {
			t.Errorf("%s and %s both say %s", code, other, summary)
		}
		summaries[summary] = code
	}

	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for server, want := range map[string]string{"http://" + testenv.FreeAddress(t): "cannot be reached", untrusted.URL: "ca_file", "": "No nigari server is configured"} {
		p := start(t, map[string]string{"NIGARI_SERVER": server})
		p.configure(nil)
		if _, said := p.outputs("vpc"); !strings.Contains(said, want) || strings.Contains(said, "127.0.0.1") {
			t.Errorf("%s: %s", want, said)
		}
	}
}

func TestWithheldOutputsAreNamedAndNoneIsAnEmptyObject(t *testing.T) {
	state, said := dial(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"outputs": {}, "withheld": ["password", "key"]}`)
	}, nil).outputs("net//vpc")
	for text, want := range map[string]string{state: `"values":tftypes.Object[]<>`, said: "WARNING Sensitive outputs are withheld: net//vpc withholds these from this reader: password, key"} {
		if !strings.Contains(text, want) || !strings.Contains(said, "outputs.sensitive: share") {
			t.Errorf("want %s in %s", want, text)
		}
	}
}

func TestWhoseCredentialsAreSent(t *testing.T) {
	for name, c := range map[string]struct {
		env    map[string]string
		config func(url string) map[string]any
		want   string
	}{
		"an empty string is unset": {nil, func(string) map[string]any { return map[string]any{"token": "", "server_url": "", "namespace": ""} }, "Bearer " + readerToken + " default"},
		"the block wins":           {map[string]string{"NIGARI_NAMESPACE": "a"}, func(string) map[string]any { return map[string]any{"token": "own", "namespace": "b"} }, "Bearer own b"},
		"a job wins over a key":    {map[string]string{"NIGARI_ID_TOKEN": "id", "NIGARI_NAMESPACE": "a"}, func(string) map[string]any { return map[string]any{"token": "own"} }, "Bearer session a"},
		"a run wins over a job":    {map[string]string{"NIGARI_ID_TOKEN": "id", "NIGARI_RUN": "1"}, func(string) map[string]any { return nil }, "Bearer " + readerToken + " default"},
		"a run's token stays home": {map[string]string{"NIGARI_RUN": "1"}, func(url string) map[string]any { return map[string]any{"server_url": url} }, " default"},
	} {
		var got string
		p := dial(t, func(w http.ResponseWriter, r *http.Request) {
			if parts := strings.Split(r.URL.Path, "/"); parts[3] == "namespaces" {
				got = r.Header.Get("Authorization") + " " + parts[4]
			}
			_, _ = io.WriteString(w, `{"outputs": {}, "token": "session", "expires": "2999-01-01T00:00:00Z"}`)
		}, c.env)
		p.configure(c.config(p.url))
		if _, said := p.outputs("vpc"); got != c.want || said != "" {
			t.Errorf("%s: sent %q, want %q; %s", name, got, c.want, said)
		}
	}
}

func TestASavedLoginIsSentOnlyToItsServerAndNeverFromARun(t *testing.T) {
	var got string
	url := dial(t, func(w http.ResponseWriter, r *http.Request) {
		got = r.Header.Get("Authorization")
		_, _ = io.WriteString(w, `{"outputs": {}}`)
	}, nil).url
	home := t.TempDir()
	sure(t, loginfile.For([]string{"HOME=" + home, "LocalAppData=" + home}, url).Write("saved"))
	for _, c := range []struct{ variable, value, want string }{
		{"NIGARI_SERVER", url + "/", "Bearer saved"}, {"NIGARI_TOKEN", "own", "Bearer own"}, {"NIGARI_SERVER", url + "/other", ""}, {"NIGARI_RUN", "1", ""},
	} {
		env := map[string]string{"HOME": home, "LocalAppData": home, "NIGARI_SERVER": url}
		env[c.variable] = c.value
		p := start(t, env)
		p.configure(nil)
		if _, said := p.outputs("vpc"); got != c.want || said != "" {
			t.Errorf("%s=%s: sent %q, want %q; %s", c.variable, c.value, got, c.want, said)
		}
	}
}

func TestABadConfigurationIsRefused(t *testing.T) {
	for want, config := range map[string]map[string]any{
		"token depends on a value": {"token": tf.UnknownValue}, "Invalid namespace": {"namespace": "A/b"},
		"no user or password": {"server_url": "https://me:hunter2@127.0.0.1"},
	} {
		if said := start(t, nil).configure(config); !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("want %q in %q", want, said)
		}
	}
}

func TestOnlyABusyWorkspaceIsAskedAgain(t *testing.T) {
	t.Parallel()
	var puts atomic.Int32
	p := dial(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodGet:
			_, _ = io.WriteString(w, `{"spec": {"module": {"source": "oci://127.0.0.1/m"}}}`)
		case puts.Add(1) == 1:
			http.Error(w, `{"code": "workspace_busy"}`, http.StatusConflict)
		default:
			http.Error(w, `{"code": "internal"}`, http.StatusServiceUnavailable)
		}
	}, nil)
	if said := p.create("nigari_workspace", p.adopt("nigari_workspace", "x")); puts.Load() != 2 || !strings.Contains(said, "The server has failed") {
		t.Errorf("after %d requests: %s", puts.Load(), said)
	}
}

// The framework says "always an error in the provider" of a value that it cannot take.
func FuzzAnAnswerNeverPanicsOrIsQuoted(f *testing.F) {
	for _, output := range []string{
		`null`, `{}`, `{"value": "hunter2", "type": "number"}`, `{"value": ["hunter2"], "type": ["tuple", []]}`,
		`{"value": {}, "type": ["object", {"a": "string"}, ["a"]]}`, `{"value": {}, "type": ["object", {}, ["hunter2"]]}`,
		`{"value": [{"value": "hunter2", "type": "string"}, {"value": 1, "type": "number"}], "type": ["list", "dynamic"]}`,
		`{"value": [null, {"value": "a", "type": "string"}], "type": ["set", "dynamic"]}`, `{"value": 1e999999999, "type": "number"}`,
		`{"value": [[null]], "type": ["list", ["list", "dynamic"]]}`, `{"value": {"a": null}, "type": ["map", "dynamic"], "sensitive": true}`,
	} {
		f.Add(`{"serial": 18446744073709551615, "outputs": {"x": ` + output + `}}`)
	}
	f.Add(`null`)
	f.Add(`{"outputs": {"\u00e9": {"value": 1, "type": "number"}, "e\u0301": {"value": 1, "type": "number"}}}`)
	f.Add(`{"spec": {"vars": {"a": null}, "providers": [null], "varsFrom": [{"default": null}], "outputs": {"readers": [null]}}, "data": {"a": null}}`)
	f.Add(`{"status": "active", "metadata": {"labels": {"\u00e9": "", "e\u0301": ""}}}`)
	f.Add(`<html>hunter2`)
	var body atomic.Value
	p := dial(f, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body.Load().(string)) }, nil)
	f.Fuzz(func(t *testing.T, answer string) {
		body.Store(answer)
		p.t = t
		if _, said := p.outputs("vpc"); strings.HasPrefix(said, "ERROR") && strings.Contains(said, "hunter2") || strings.Contains(said, "always an") {
			t.Error(said)
		}
		for resource := range p.schema.ResourceSchemas {
			if _, said := p.tryAdopt(resource, "x"); strings.Contains(said, "always an") {
				t.Error(said)
			}
		}
	})
}
