package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// idLength is 64 bits in hexadecimal. Nobody without the store's key can aim at a collision.
const idLength = 16

// fingerprint identifies a change. Its parts are short keyed digests, kept so that two
// fingerprints can say where they differ without holding a value.
type fingerprint struct {
	Hash string `json:"hash"`
	// Inputs covers what the changes do not show, such as a provisioner's command.
	Inputs map[string]string `json:"inputs"`
	// Changes maps each address to its attributes; "" holds the action.
	Changes map[string]map[string]transition `json:"changes"`
	// Applies is how many applies came before the plan was first made.
	Applies int64 `json:"applies"`
	// Facts are no part of Hash. See [facts].
	Facts []string `json:"facts,omitempty"`
}

const lineageInput = "the state's lineage"

type transition struct {
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
}

func (f *fingerprint) id() string { return f.Hash[:idLength] }

// fingerprinter feeds each part into the whole, in a fixed order.
type fingerprinter struct {
	store *state.Store
	whole digester
}

func (f fingerprinter) part(name string, write func(digester)) string {
	d := newDigester()
	write(d)
	sum := d.sum(f.store)
	f.whole.text(name, sum)
	return sum[:idLength]
}

func (f fingerprinter) transition(name string, before, after cty.Value) transition {
	return transition{
		Before: f.part(name, func(d digester) { d.value(before) }),
		After:  f.part(name, func(d digester) { d.value(after) }),
	}
}

// propose readies a plan with changes for the gate.
func (a *assessment) propose(store *state.Store, plan *cli.Plan, session Session) *proposal {
	covered, _ := volatileOf(a.spec.Volatile).cover(plan)
	return &proposal{plan: plan, covered: covered, fingerprint: a.fingerprint(store, covered, session.Dependencies())}
}

// fingerprint leaves out what does not bear on the change: time, order, the values of
// credentials, and the attributes that a refresh found changed but the plan leaves alone.
func (a *assessment) fingerprint(store *state.Store, plan *cli.Plan, dependencies map[string]string) *fingerprint {
	f := fingerprinter{store, newDigester()}
	fp := &fingerprint{Inputs: map[string]string{}, Changes: map[string]map[string]transition{}, Applies: a.ledger.Applies}
	input := func(name string, texts ...string) {
		fp.Inputs[name] = f.part(name, func(d digester) { d.text(texts...) })
	}
	input("the workspace", a.key.String(), strconv.FormatBool(a.desired.Deleting != nil))
	input(lineageInput, a.lineage())
	input("the module", a.module.Digest)
	if len(a.spec.Volatile) > 0 {
		input("spec.volatile", volatileOf(a.spec.Volatile)...)
	}
	for _, name := range slices.Sorted(maps.Keys(dependencies)) {
		input(name, dependencies[name])
	}
	for _, p := range a.inputs.Providers {
		input("provider "+p.Name, p.Identity)
	}
	for _, name := range a.inputs.Vars.Names() {
		fp.Inputs["var."+name] = f.part("var."+name, func(d digester) { d.value(a.inputs.Vars[name].Value) })
	}
	for _, producer := range sortedKeys(a.inputs.reads) {
		name := "the outputs of " + producer
		fp.Inputs[name] = f.part(name, func(d digester) { d.value(a.inputs.reads[producer]) })
	}

	for _, c := range plan.Resources {
		address := strings.TrimSpace(c.Address + " " + c.Deposed)
		attributes := map[string]transition{"": {After: f.part(address, func(d digester) {
			d.text(string(c.Action), c.PreviousAddress, c.ImportID)
			d.flag(c.CreateFirst)
			d.flag(c.Importing)
			d.text(slices.Sorted(slices.Values(c.ReplacePaths))...)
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
		fp.Changes[address] = map[string]transition{
			"":      {After: f.part(address, func(d digester) { d.text(string(c.Action)); d.flag(c.Sensitive) })},
			"value": f.transition("value", c.Before, c.After),
		}
	}
	fp.Hash = f.whole.sum(store)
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
	x, y := newDigester(), newDigester()
	x.value(a)
	y.value(b)
	return bytes.Equal(x.hash.Sum(nil), y.hash.Sum(nil))
}

// differenceFrom says how f differs from a plan that was approved, which is nil if it
// is not on record.
func (f *fingerprint) differenceFrom(approved *fingerprint) string {
	if approved == nil {
		return "it changes " + listOf(slices.Sorted(maps.Keys(f.Changes)))
	}
	var addresses []string
	for _, address := range differingKeys(f.Changes, approved.Changes, maps.Equal) {
		now, then := f.Changes[address], approved.Changes[address]
		if now == nil || then == nil || now[""] != then[""] {
			addresses = append(addresses, address)
			continue
		}
		names := differingKeys(now, then, func(a, b transition) bool { return a == b })
		addresses = append(addresses, fmt.Sprintf("%s (%s)", address, listOf(names)))
	}
	inputs := f.inputsDiffering(approved)
	switch {
	case len(addresses) == 0:
		return "it makes the same changes, but from other inputs: " + listOf(inputs)
	case len(inputs) > 0:
		return fmt.Sprintf("it differs in %s, after a change of %s", listOf(addresses), listOf(inputs))
	}
	return "it differs in " + listOf(addresses)
}

func (f *fingerprint) inputsDiffering(other *fingerprint) []string {
	return differingKeys(f.Inputs, other.Inputs, func(a, b string) bool { return a == b })
}

func differingKeys[V any](a, b map[string]V, equal func(V, V) bool) []string {
	var keys []string
	for key, x := range a {
		if y, ok := b[key]; !ok || !equal(x, y) {
			keys = append(keys, key)
		}
	}
	for key := range b {
		if _, ok := a[key]; !ok {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// keptFingerprint returns nil if no such plan is on record.
func (e *Engine) keptFingerprint(ctx context.Context, key manifest.Key, id string) (*fingerprint, error) {
	if len(id) != idLength || strings.Trim(id, "0123456789abcdef") != "" {
		return nil, nil
	}
	f, err := getJSON[fingerprint](ctx, e.store, under("plans", key, id))
	if errors.Is(err, state.ErrNotFound) {
		return nil, nil
	}
	return f, err
}
