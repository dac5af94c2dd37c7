package differential_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// facts are what one way of running a module gave, such as
// "first plan: terraform_data.a" = "create", or "first outputs: url.value" = `"https://a"`.
type facts map[string]string

// plan is the part of `tofu show -json` that must agree.
type plan struct {
	Resources []struct {
		Address string
		Change  change
	} `json:"resource_changes"`
	Outputs map[string]change `json:"output_changes"`
	Prior   struct {
		Values struct {
			Root stateModule `json:"root_module"`
		}
	} `json:"prior_state"`
}

type change struct {
	Actions []string
	After   any
}

type stateModule struct {
	Resources []struct {
		Address string
		Values  map[string]any
	}
	Children []stateModule `json:"child_modules"`
}

func decode(data []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return d.Decode(into)
}

// addPlan records a plan's changes, and if it changes a resource, the state that it began with.
// nigari shows a policy no plan without changes, so such a plan must add nothing.
func (f facts) addPlan(step step, data []byte) error {
	var p plan
	if err := decode(data, &p); err != nil {
		return err
	}
	before := len(f)
	for _, r := range p.Resources {
		f.addChange(fmt.Sprintf("%s plan: %s", step, r.Address), r.Change)
	}
	if len(f) > before {
		f.addState(step, p.Prior.Values.Root)
	}
	if step != destroy {
		for name, c := range p.Outputs {
			f.addChange(fmt.Sprintf("%s plan: output.%s", step, name), c)
		}
	}
	return nil
}

func (f facts) addChange(name string, c change) {
	if actions := strings.Join(c.Actions, ", "); actions != "no-op" {
		f[name] = actions
		f.addValue(name+" after", c.After)
	}
}

func (f facts) addState(step step, m stateModule) {
	for _, r := range m.Resources {
		name := fmt.Sprintf("%s state: %s", step, r.Address)
		f[name] = "exists"
		delete(r.Values, "id") // often random, and then only a second run of plain tofu could excuse it
		f.addValue(name, r.Values)
	}
	for _, child := range m.Children {
		f.addState(step, child)
	}
}

func (f facts) addOutputs(step step, data []byte) error {
	var outputs map[string]any
	err := decode(data, &outputs)
	// OpenTofu forgets an output that is null. nigari lists it, so that a child can be given the null.
	maps.DeleteFunc(outputs, func(_ string, output any) bool {
		fields, _ := output.(map[string]any)
		return fields != nil && fields["value"] == nil
	})
	f.addValue(fmt.Sprintf("%s outputs", step), outputs)
	return err
}

// addValue gives each leaf a fact of its own, so that a random one hides no other.
func (f facts) addValue(name string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, element := range v {
			f.addValue(name+"."+key, element)
		}
	case []any:
		f[name+" length"] = fmt.Sprint(len(v))
		for i, element := range v {
			f.addValue(fmt.Sprintf("%s[%d]", name, i), element)
		}
	case string:
		f[name] = fmt.Sprintf("%q", v)
	default:
		f[name] = fmt.Sprint(v)
	}
}

// differing returns the names of the facts that are not the same in both.
func (f facts) differing(other facts) []string {
	all := maps.Clone(f)
	maps.Copy(all, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return f[name] == other[name] })
}
