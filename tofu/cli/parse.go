package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/outputs"
)

type planJSON struct {
	FormatVersion   string `json:"format_version"`
	Version         string `json:"terraform_version"`
	Errored         bool
	ResourceDrift   []resourceJSON `json:"resource_drift"`
	Variables       map[string]struct{ Value json.RawMessage }
	PlannedValues   *struct{ Outputs map[string]json.RawMessage } `json:"planned_values"`
	ResourceChanges []resourceJSON                                `json:"resource_changes"`
	OutputChanges   map[string]changeJSON                         `json:"output_changes"`
	Invocations     []struct {
		Address string
		Config  json.RawMessage `json:"config_values"`
		Secret  json.RawMessage `json:"config_sensitive"`
	} `json:"action_invocations"`
	Configuration struct {
		Root struct {
			Variables map[string]struct{ Sensitive bool }
		} `json:"root_module"`
	}
}

type resourceJSON struct {
	Address, Mode, Deposed string
	PreviousAddress        string `json:"previous_address"`
	Reason                 string `json:"action_reason"`
	Change                 changeJSON
}

type changeJSON struct {
	Actions         []string
	Before, After   json.RawMessage
	AfterUnknown    json.RawMessage     `json:"after_unknown"`
	BeforeSensitive json.RawMessage     `json:"before_sensitive"`
	AfterSensitive  json.RawMessage     `json:"after_sensitive"`
	ReplacePaths    [][]json.RawMessage `json:"replace_paths"`
	Importing       *struct{ ID string }
}

// ParsePlan reads what `tofu show -json` prints for a saved plan. It refuses a
// plan that OpenTofu could not finish. An error never quotes a value.
func ParsePlan(data []byte) (*Plan, error) {
	var doc planJSON
	if err := json.Unmarshal(data, &doc); err != nil {
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("read plan: %s has the wrong type", cmp.Or(mistyped.Field, "the document"))
		}
		return nil, errors.New("read plan: it is not valid JSON")
	}
	switch {
	case doc.PlannedValues == nil:
		return nil, errors.New("read plan: the document is not a plan; it has no planned_values")
	case !strings.HasPrefix(doc.FormatVersion, "1."):
		return nil, fmt.Errorf("read plan: format %q is not supported, only 1.x", doc.FormatVersion)
	case doc.Errored:
		return nil, errors.New("read plan: planning failed, so the plan is incomplete")
	}
	p := &Plan{JSON: data, version: doc.Version}
	for _, read := range []func(*planJSON) error{p.readResources, p.readDrift, p.readOutputs, p.readVariables} {
		if err := read(&doc); err != nil {
			return nil, fmt.Errorf("read plan: %w", err)
		}
	}
	slices.Sort(p.Secrets)
	p.Secrets = slices.Compact(p.Secrets)
	return p, nil
}

func (p *Plan) readResources(doc *planJSON) error {
	for _, call := range doc.Invocations {
		change := changeJSON{Actions: []string{string(Invoke)}, After: call.Config, AfterSensitive: call.Secret}
		doc.ResourceChanges = append(doc.ResourceChanges, resourceJSON{Address: call.Address, Change: change})
	}
	for _, r := range doc.ResourceChanges {
		if r.PreviousAddress == r.Address {
			r.PreviousAddress = ""
		}
		idle := r.Change.action() == NoOp && r.PreviousAddress == "" && r.Change.Importing == nil
		if idle || r.Mode == "ephemeral" {
			continue
		}
		c, err := p.readChange(r.Change)
		if err != nil {
			return fmt.Errorf("%s: %w", r.Address, err)
		}
		c.Address, c.PreviousAddress, c.Deposed, c.Reason = r.Address, r.PreviousAddress, r.Deposed, r.Reason
		if r.Mode != "data" { // which is read for its secrets alone, since OpenTofu renders it
			p.Resources = append(p.Resources, c)
		}
	}
	slices.SortStableFunc(p.Resources, func(a, b ResourceChange) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Deposed, b.Deposed))
	})
	return nil
}

// readDrift marks the changes that take back what was changed outside OpenTofu.
func (p *Plan) readDrift(doc *planJSON) error {
	for _, r := range doc.ResourceDrift {
		drift, err := p.readChange(r.Change)
		if err != nil {
			return fmt.Errorf("%s: %w", r.Address, err)
		}
		if i, found := slices.BinarySearchFunc(p.Resources, r.Address, func(c ResourceChange, address string) int { return cmp.Compare(c.Address, address) }); found {
			p.Resources[i].UndoesDrift = undoes(p.Resources[i], drift)
		}
	}
	return nil
}

// undoes reports whether a change makes an object again that was deleted, or gives an attribute the value that it lost.
func undoes(change, drift ResourceChange) bool {
	if drift.Action == Delete {
		return change.Action == Create
	}
	recorded, found, wanted := side{value: drift.Before}.attributes(), side{value: drift.After}.attributes(), side{value: change.After}.attributes()
	for name, value := range recorded {
		// A provider may read as empty what was stored as null, which is no change outside.
		if wanted != nil && !same(side{value: value}, side{value: found[name]}) && (!blank(value) || !blank(found[name])) && same(side{value: value}, side{value: wanted[name]}) {
			return true
		}
	}
	return false
}

func blank(v cty.Value) bool {
	return v.IsNull() || v.RawEquals(cty.StringVal("")) || (isMapping(v) || isSequence(v)) && size(v) == 0
}

func (p *Plan) readOutputs(doc *planJSON) error {
	known := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(doc.OutputChanges)) {
		c, err := p.readChange(doc.OutputChanges[name])
		if err != nil {
			return fmt.Errorf("output %s: %w", name, err)
		}
		if c.Action != NoOp {
			sensitive := len(c.BeforeSensitive)+len(c.AfterSensitive) > 0
			p.Outputs = append(p.Outputs, OutputChange{name, c.Action, c.Before, c.After, sensitive})
		}
		if planned, ok := doc.PlannedValues.Outputs[name]; ok && !c.After.IsNull() && c.After.IsWhollyKnown() {
			known[name] = planned
		}
	}
	data, err := json.Marshal(known)
	if err == nil {
		p.PlannedOutputs, err = outputs.FromJSON(bytes.NewReader(data))
	}
	return err
}

func (p *Plan) readVariables(doc *planJSON) error {
	for name, declared := range doc.Configuration.Root.Variables {
		if declared.Sensitive {
			v, err := readValue(doc.Variables[name].Value)
			if err != nil {
				return fmt.Errorf("variable %s: %w", name, err)
			}
			p.Secrets = append(p.Secrets, mask.Texts(v)...)
		}
	}
	return nil
}

func (p *Plan) readChange(j changeJSON) (ResourceChange, error) {
	if len(j.Actions) == 0 {
		return ResourceChange{}, errors.New("the change has no action")
	}
	var values [5]cty.Value
	for i, raw := range []json.RawMessage{j.Before, j.After, j.AfterUnknown, j.BeforeSensitive, j.AfterSensitive} {
		var err error
		if values[i], err = readValue(raw); err != nil {
			return ResourceChange{}, err
		}
	}
	c := ResourceChange{
		Action: j.action(), Before: values[0], After: withUnknowns(values[1], values[2]),
		BeforeSensitive: flagged(values[3], nil), AfterSensitive: flagged(values[4], nil),
	}
	c.CreateFirst = c.Action == Replace && j.Actions[0] == "create"
	if j.Importing != nil {
		c.Importing, c.ImportID = true, j.Importing.ID
	}
	for _, steps := range j.ReplacePaths {
		c.ReplacePaths = append(c.ReplacePaths, pathText(steps))
	}
	slices.Sort(c.ReplacePaths)
	p.addDocuments(side{c.Before, newSensitivity(c.BeforeSensitive)})
	p.addDocuments(side{c.After, newSensitivity(c.AfterSensitive)})
	p.addSecrets(c.Before, c.BeforeSensitive)
	p.addSecrets(c.After, c.AfterSensitive)
	return c, nil
}

func (p *Plan) addSecrets(v cty.Value, sensitive []cty.Path) {
	for _, path := range sensitive {
		if part, err := path.Apply(v); err == nil {
			p.Secrets = append(p.Secrets, mask.Texts(part)...)
		}
	}
}

func (j changeJSON) action() Action {
	switch name := strings.Join(j.Actions, "-"); name {
	case "delete-create", "create-delete":
		return Replace
	case "forget-create", "create-forget":
		return ForgetAndCreate
	default:
		return Action(name)
	}
}

func readValue(raw json.RawMessage) (cty.Value, error) {
	if len(raw) == 0 {
		return cty.NullVal(cty.DynamicPseudoType), nil
	}
	return ctyjson.Unmarshal(raw)
}

// addDocuments leaves out what is marked as sensitive, since OpenTofu does not render that.
func (p *Plan) addDocuments(s side) {
	switch {
	case s.secret.covers():
	case isMapping(s.value):
		for key, part := range s.attributes() {
			p.addDocuments(side{part, s.secret.part(key)})
		}
	case isSequence(s.value):
		for _, item := range s.items() {
			p.addDocuments(item)
		}
	case s.isText() && strings.IndexAny(strings.TrimSpace(s.value.AsString()), "{[") == 0:
		p.documents = append(p.documents, s.value.AsString())
	}
}
