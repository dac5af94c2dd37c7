package planid

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// Fingerprint identifies a change. Its parts are short keyed digests, kept so that two
// fingerprints can say where they differ without holding a value.
type Fingerprint struct {
	Hash string `json:"hash"`
	// Inputs covers what the changes do not show, such as a provisioner's command.
	Inputs map[string]string `json:"inputs"`
	// Changes maps each address to its attributes; "" holds the action.
	Changes map[string]map[string]ValueChange `json:"changes"`
	// Applies is how many applies came before the plan was first made.
	Applies int64 `json:"applies"`
	// Facts are no part of Hash. See [facts].
	Facts []string `json:"facts,omitempty"`
}

// LineageInput names the input that a Workspace's first apply changes.
const LineageInput = "the state's lineage"

// ValueChange holds the digests of one attribute before and after a plan.
type ValueChange struct {
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
}

// ID returns what people call the plan.
func (f *Fingerprint) ID() string { return f.Hash[:digest.IDLength] }

// fingerprinter feeds each part into the whole, in a fixed order.
type fingerprinter struct {
	store *state.Store
	whole digest.Digester
}

func (f fingerprinter) part(name string, write func(digest.Digester)) string {
	d := digest.New()
	write(d)
	sum := d.Keyed(f.store)
	f.whole.Text(name, sum)
	return sum[:digest.IDLength]
}

func (f fingerprinter) transition(name string, before, after cty.Value) ValueChange {
	return ValueChange{
		Before: f.part(name, func(d digest.Digester) { d.Value(before) }),
		After:  f.part(name, func(d digest.Digester) { d.Value(after) }),
	}
}

// Candidate is a plan with changes, as an approval sees it.
type Candidate struct {
	// Covered is the plan without the values that are volatile.
	Covered     *cli.Plan
	Fingerprint *Fingerprint
}

// Input is one thing that a plan was made from.
type Input struct {
	name  string
	write func(digest.Digester)
}

// Text is an input that some texts identify. Messages call it by its name.
func Text(name string, texts ...string) Input {
	return Input{name, func(d digest.Digester) { d.Text(texts...) }}
}

// Value is an input that is a value.
func Value(name string, v cty.Value) Input {
	return Input{name, func(d digest.Digester) { d.Value(v) }}
}

// New identifies a plan. It leaves out what does not bear on the change: time, order, and
// the attributes that a refresh found changed but the plan leaves alone.
func New(store *state.Store, plan *cli.Plan, inputs []Input) *Fingerprint {
	f := fingerprinter{store, digest.New()}
	fp := &Fingerprint{Inputs: map[string]string{}, Changes: map[string]map[string]ValueChange{}}
	for _, input := range inputs {
		fp.Inputs[input.name] = f.part(input.name, input.write)
	}
	for _, c := range plan.Resources {
		address := strings.TrimSpace(c.Address + " " + c.Deposed)
		attributes := map[string]ValueChange{"": {After: f.part(address, func(d digest.Digester) {
			d.Text(string(c.Action), c.PreviousAddress, c.ImportID)
			d.Flag(c.CreateFirst)
			d.Flag(c.Importing)
			d.Text(slices.Sorted(slices.Values(c.ReplacePaths))...)
		})}}
		before, after := attributesOf(c.Before), attributesOf(c.After)
		names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if name == "id" || !sameValue(before[name], after[name]) {
				attributes[name] = f.transition(name, before[name], after[name])
			}
		}
		fp.Changes[address] = attributes
	}
	for _, c := range plan.Outputs {
		address := "output." + c.Name
		fp.Changes[address] = map[string]ValueChange{
			"":      {After: f.part(address, func(d digest.Digester) { d.Text(string(c.Action)); d.Flag(c.Sensitive) })},
			"value": f.transition("value", c.Before, c.After),
		}
	}
	fp.Hash = f.whole.Keyed(store)
	return fp
}

func attributesOf(v cty.Value) map[string]cty.Value {
	switch {
	case v == cty.NilVal || v.IsNull():
		return nil
	case v.IsKnown() && (v.Type().IsObjectType() || v.Type().IsMapType()):
		return v.AsValueMap()
	}
	return map[string]cty.Value{"value": v}
}

func sameValue(a, b cty.Value) bool {
	x, y := digest.New(), digest.New()
	x.Value(a)
	y.Value(b)
	return bytes.Equal(x.Hash.Sum(nil), y.Hash.Sum(nil))
}

// DifferenceFrom says how f differs from a plan that was approved, which is nil if it
// is not on record.
func (f *Fingerprint) DifferenceFrom(approved *Fingerprint) string {
	if approved == nil {
		return "it changes " + phrase.ListOf(slices.Sorted(maps.Keys(f.Changes)))
	}
	var addresses []string
	for _, address := range sets.DifferingKeys(f.Changes, approved.Changes, maps.Equal) {
		now, then := f.Changes[address], approved.Changes[address]
		if now == nil || then == nil || now[""] != then[""] {
			addresses = append(addresses, address)
			continue
		}
		names := sets.DifferingKeys(now, then, func(a, b ValueChange) bool { return a == b })
		addresses = append(addresses, fmt.Sprintf("%s (%s)", address, phrase.ListOf(names)))
	}
	inputs := f.inputsDiffering(approved)
	switch {
	case len(addresses) == 0:
		return "it makes the same changes, but from other inputs: " + phrase.ListOf(inputs)
	case len(inputs) > 0:
		return fmt.Sprintf("it differs in %s, after a change of %s", phrase.ListOf(addresses), phrase.ListOf(inputs))
	}
	return "it differs in " + phrase.ListOf(addresses)
}

func (f *Fingerprint) inputsDiffering(other *Fingerprint) []string {
	return sets.DifferingKeys(f.Inputs, other.Inputs, func(a, b string) bool { return a == b })
}
