package cli

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// Change is one change of a plan as data, with its secrets masked.
type Change struct {
	// Address is that of a resource instance, or "output.NAME".
	Address         string `json:"address"`
	PreviousAddress string `json:"previousAddress,omitempty"`
	Deposed         string `json:"deposed,omitempty"`
	Action          Action `json:"action"`
	// Reason is as in [ResourceChange].
	Reason      string `json:"reason,omitempty"`
	Importing   bool   `json:"importing,omitempty"`
	UndoesDrift bool   `json:"undoesDrift,omitempty"`
	// Values are those that differ.
	Values []ValueChange `json:"values,omitempty"`
}

// ValueChange is a value before and after a plan. A list or a set is one value, since a plan does
// not say which of its elements belong together.
type ValueChange struct {
	// Path leads to it within its resource, such as `tags.Name`. It is empty for a whole output.
	Path string `json:"path"`
	// Before and After are JSON, and absent for null. In them, a part that is not shown is one of the
	// strings "(sensitive value)" and "(known after apply)".
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
	// Sensitive and Unknown tell that the whole value is: before or after, and after.
	Sensitive         bool `json:"sensitive,omitempty"`
	Unknown           bool `json:"unknown,omitempty"`
	ForcesReplacement bool `json:"forcesReplacement,omitempty"`
	// TooLong tells that Before or After is left out, since it has over 64 KiB.
	TooLong bool `json:"tooLong,omitempty"`
}

const maxValue = 64 << 10

// Changes returns the plan as data. It hides what [Plan.Diff] does.
func (p *Plan) Changes(hide func(string) string) []Change {
	hide = p.hiding(hide)
	var changes []Change
	for _, r := range p.Resources {
		c := Change{
			Address: hide(r.Address), PreviousAddress: hide(r.PreviousAddress), Deposed: r.Deposed,
			Action: r.Action, Reason: r.Reason, Importing: r.Importing, UndoesDrift: r.UndoesDrift,
		}
		if r.Action != Forget {
			values := valueChanges{hide: hide, forcing: r.ReplacePaths}
			values.add("", side{r.Before, newSensitivity(r.BeforeSensitive)}, side{r.After, newSensitivity(r.AfterSensitive)})
			c.Values = values.found
		}
		changes = append(changes, c)
	}
	for _, o := range p.Outputs {
		values, secret := valueChanges{hide: hide}, &sensitivity{whole: o.Sensitive}
		values.add("", side{o.Before, secret}, side{o.After, secret})
		changes = append(changes, Change{Address: "output." + o.Name, Action: o.Action, Values: values.found})
	}
	return changes
}

type valueChanges struct {
	hide    func(string) string
	forcing []string
	found   []ValueChange
}

func (v *valueChanges) add(path string, before, after side) {
	sensitive := before.secret.covers() || after.secret.covers()
	opens := func(s side) bool { return isMapping(s.value) || s.absent() && path == "" }
	switch {
	case same(before, after):
	case !sensitive && opens(before) && opens(after) && size(before.value)+size(after.value) > 0:
		old, next := before.attributes(), after.attributes()
		keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			v.add(withKey(path, v.hide(key)), side{old[key], before.secret.part(key)}, side{next[key], after.secret.part(key)})
		}
	default:
		if sensitive {
			before.secret, after.secret = &sensitivity{whole: true}, &sensitivity{whole: true}
		}
		c := ValueChange{Path: path, Before: v.encode(before), After: v.encode(after), Sensitive: sensitive, Unknown: !after.absent() && !after.value.IsKnown()}
		c.ForcesReplacement = slices.ContainsFunc(v.forcing, func(forcing string) bool { return within(forcing, path) || within(path, forcing) })
		if len(c.Before) > maxValue || len(c.After) > maxValue {
			c.Before, c.After, c.TooLong = nil, nil, true
		}
		v.found = append(v.found, c)
	}
}

// within reports whether a path is another, or leads into it.
func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func (v *valueChanges) encode(s side) json.RawMessage {
	if s.absent() {
		return nil
	}
	data, _ := ctyjson.Marshal(v.masked(s)) // it is wholly known
	return data
}

func (v *valueChanges) masked(s side) cty.Value {
	switch {
	case s.absent():
		return cty.NullVal(cty.DynamicPseudoType)
	case s.secret.covers():
		return cty.StringVal(sensitiveText)
	case !s.value.IsKnown():
		return cty.StringVal("(known after apply)")
	case isMapping(s.value):
		parts := map[string]cty.Value{}
		for key, part := range s.attributes() {
			parts[v.hide(key)] = v.masked(side{part, s.secret.part(key)})
		}
		return cty.ObjectVal(parts)
	case isSequence(s.value):
		var parts []cty.Value
		for _, item := range s.items() {
			parts = append(parts, v.masked(item))
		}
		return cty.TupleVal(parts)
	case s.isText():
		return cty.StringVal(v.hide(s.value.AsString()))
	case s.value.Type() == cty.Number:
		if digits := s.value.AsBigFloat().Text('f', -1); v.hide(digits) != digits {
			return cty.StringVal(v.hide(digits))
		}
	}
	return s.value
}
