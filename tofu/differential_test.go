package tofu_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
	"github.com/nigari-dev/nigari/tofu"
)

// A scenario takes resources through the same steps twice: by the binary and by the package.
type scenario struct {
	provider string

	// config returns the provider's configuration for the side that works in dir,
	// and what to do behind its back before each step.
	config func(t *testing.T, dir string) (config string, meddle func(step int))

	// varying are the attributes that no two runs share. They are compared by
	// whether they are null and whether they changed.
	varying []string

	resources map[string][]step // by TYPE.NAME; after its last step, each is deleted
}

// A step is a configuration in JSON, and the action that both sides must take for it.
type step struct {
	action tofu.Action
	config string // empty for the last one again
}

// An outcome is what one step made of one resource.
type outcome struct {
	Action        tofu.Action
	Failed        bool
	Tainted       bool
	SchemaVersion int64
	Private       string
	Attributes    map[string]string
}

func (s scenario) steps() (n int) {
	for _, steps := range s.resources {
		n = max(n, len(steps))
	}
	return n + 1
}

func (s scenario) configs(i int) map[string]string {
	configs := map[string]string{}
	for address, steps := range s.resources {
		for j := 0; j <= i && i < len(steps); j++ {
			if steps[j].config != "" {
				configs[address] = steps[j].config
			}
		}
	}
	return configs
}

func (s scenario) run(t *testing.T) {
	path := testprovider.Path(t)
	if s.provider != "sample" {
		path = testenv.ProviderPath(t, s.provider)
	}
	if s.config == nil {
		s.config = func(*testing.T, string) (string, func(int)) { return "{}", func(int) {} }
	}
	binary, library := newBinarySide(t, s.provider, path), newLibrarySide(t, s, path)
	binary.config, binary.meddle = s.config(t, binary.dir)
	var binarySeen, librarySeen history
	for i := range s.steps() {
		want, got := binary.step(t, i, s.configs(i)), library.step(t, i, s.configs(i))
		binarySeen.blur(want, s.varying)
		librarySeen.blur(got, s.varying)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("step %d (-binary +package):\n%s", i, diff)
		}
		for address, steps := range s.resources {
			if i < len(steps) && got[address].Action != steps[i].action || i == len(steps) && got[address].Action != tofu.Delete {
				t.Errorf("step %d: both sides took the action %q for %s, which the scenario does not expect", i, got[address].Action, address)
			}
		}
	}
}

// history holds the last value of each varying attribute.
type history struct{ last map[[2]string]string }

func (h *history) blur(outcomes map[string]outcome, varying []string) {
	now := map[[2]string]string{}
	for address, o := range outcomes {
		for _, name := range varying {
			if v, ok := o.Attributes[name]; ok && v != "null" {
				key := [2]string{address, name}
				now[key], o.Attributes[name] = v, fmt.Sprint("changed: ", v != h.last[key])
			}
		}
	}
	h.last = now
}

func attributeTexts(t *testing.T, state []byte) map[string]string {
	texts := map[string]string{}
	for name, v := range value("%s", state).AsValueMap() {
		texts[name] = text(t, v)
	}
	return texts
}

type librarySide struct {
	provider *tofu.Provider
	meddle   func(step int)
	objects  map[string]*tofu.Object
}

func newLibrarySide(t *testing.T, s scenario, path string) *librarySide {
	dir := t.TempDir()
	config, meddle := s.config(t, dir)
	p := start(t, path, tofu.Options{Dir: dir})
	check(t, p.Configure(t.Context(), value("%s", config)))
	return &librarySide{provider: p, meddle: meddle, objects: map[string]*tofu.Object{}}
}

func (l *librarySide) step(t *testing.T, i int, configs map[string]string) map[string]outcome {
	l.meddle(i)
	outcomes := map[string]outcome{}
	addresses := slices.AppendSeq(slices.Collect(maps.Keys(configs)), maps.Keys(l.objects))
	slices.Sort(addresses)
	for _, address := range slices.Compact(addresses) {
		plan := l.plan(t, address, configs[address])
		object, err := l.provider.Apply(t.Context(), plan)
		o := outcome{Action: plan.Action, Failed: err != nil}
		if err != nil {
			t.Logf("step %d: %v", i, err)
		}
		delete(l.objects, address)
		if object != nil {
			var record struct {
				Attributes struct{ Value json.RawMessage }
			}
			data, err := json.Marshal(object)
			check(t, errors.Join(err, json.Unmarshal(data, &record)))
			o.Tainted, o.SchemaVersion, o.Private = object.Tainted, object.SchemaVersion, string(object.Private)
			o.Attributes = attributeTexts(t, record.Attributes.Value)
			l.objects[address] = stored(t, object)
		}
		outcomes[address] = o
	}
	return outcomes
}

func (l *librarySide) plan(t *testing.T, address, config string) (plan *tofu.Plan) {
	var err error
	prior := l.objects[address]
	if prior != nil {
		if prior, err = l.provider.Read(t.Context(), prior); !errors.Is(err, tofu.ErrNotFound) {
			check(t, err)
		}
	}
	if resourceType, _, _ := strings.Cut(address, "."); config != "" {
		plan, err = l.provider.Plan(t.Context(), resourceType, prior, value("%s", config))
	} else {
		plan, err = l.provider.PlanDelete(t.Context(), prior)
	}
	check(t, err)
	return plan
}

type binarySide struct {
	program, dir     string
	provider, config string
	meddle           func(step int)
}

func newBinarySide(t testing.TB, provider, path string) *binarySide {
	b := &binarySide{program: testenv.Tool(t, "tofu"), dir: t.TempDir(), provider: provider, config: "{}"}
	// With an override there is nothing to install, so no init.
	rc := fmt.Sprintf("provider_installation {\n dev_overrides {\n %q = %q\n }\n filesystem_mirror {\n path = %q\n }\n}\n",
		"hashicorp/"+provider, filepath.Dir(path), testenv.Mirror(t))
	check(t, os.WriteFile(filepath.Join(b.dir, "tofurc"), []byte(rc), 0o600))
	return b
}

func (b *binarySide) write(t testing.TB, configs map[string]string) {
	module := fmt.Appendf(nil, `{"provider": {%q: %s}`, b.provider, b.config)
	for address, config := range configs {
		resourceType, name, _ := strings.Cut(address, ".")
		module = fmt.Appendf(module, `, "resource": {%q: {%q: %s}}`, resourceType, name, config)
	}
	check(t, os.WriteFile(filepath.Join(b.dir, "main.tf.json"), append(module, '}'), 0o600))
}

func (b *binarySide) step(t *testing.T, i int, configs map[string]string) map[string]outcome {
	b.meddle(i)
	b.write(t, configs)
	outcomes := b.apply(t)

	var state struct {
		Resources []struct {
			Type, Name string
			Instances  []struct {
				Status        string
				SchemaVersion int64 `json:"schema_version"`
				Attributes    json.RawMessage
				Private       []byte
			}
		}
	}
	data, err := os.ReadFile(filepath.Join(b.dir, "terraform.tfstate"))
	check(t, errors.Join(err, json.Unmarshal(data, &state)))
	for _, r := range state.Resources {
		for _, instance := range r.Instances {
			o, planned := outcomes[r.Type+"."+r.Name]
			if !planned {
				o.Action = tofu.NoOp
			}
			o.Tainted, o.SchemaVersion, o.Private = instance.Status == "tainted", instance.SchemaVersion, string(instance.Private)
			o.Attributes = attributeTexts(t, instance.Attributes)
			outcomes[r.Type+"."+r.Name] = o
		}
	}
	return outcomes
}

func (b *binarySide) apply(t testing.TB) map[string]outcome {
	cmd := exec.CommandContext(t.Context(), b.program, "apply", "-auto-approve", "-json", "-parallelism=1")
	cmd.Dir = b.dir
	cmd.Env = []string{
		"HOME=" + b.dir, "TF_CLI_CONFIG_FILE=" + filepath.Join(b.dir, "tofurc"), "TF_DISABLE_PLUGIN_TLS=1",
		"TF_LOG_SDK=off", "TF_LOG_SDK_PROTO=off", "TF_LOG_SDK_FRAMEWORK=off",
	}
	output, _ := cmd.CombinedOutput() // failures are in the output
	outcomes := map[string]outcome{}
	for line := range bytes.Lines(output) {
		var event struct {
			Type   string
			Change struct {
				Resource struct{ Addr string }
				Action   tofu.Action
			}
			Hook       struct{ Resource struct{ Addr string } }
			Diagnostic struct{ Severity, Summary, Detail string }
		}
		if json.Unmarshal(line, &event) != nil {
			t.Fatalf("tofu apply:\n%s", output)
		}
		switch {
		case event.Type == "planned_change":
			outcomes[event.Change.Resource.Addr] = outcome{Action: event.Change.Action}
		case event.Type == "apply_errored":
			address := event.Hook.Resource.Addr
			outcomes[address] = outcome{Action: outcomes[address].Action, Failed: true}
		case event.Diagnostic.Severity == "error":
			t.Logf("tofu apply: %s: %s", event.Diagnostic.Summary, event.Diagnostic.Detail)
		}
	}
	return outcomes
}
