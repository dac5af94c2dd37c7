package planid

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/address"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
)

// A fact is one thing that a plan says: that an address gets an action, or that a path within it
// gets a value. Facts are kept as keyed digests, so a later plan can ask whether an earlier one
// said the same, and the store holds no value for it.
type facts struct {
	key string
	// known is sorted.
	known []string
}

func newFacts(store *state.Store, known []string) facts {
	return facts{string(store.MAC([]byte("facts"))), known}
}

// fact digests a statement about a value, which may be [cty.NilVal].
func (f facts) fact(v cty.Value, words ...string) string {
	d := digest.New()
	d.Text(f.key)
	d.Text(words...)
	d.Value(v)
	return d.Plain()[:digest.IDLength]
}

func (f facts) has(v cty.Value, words ...string) bool {
	_, found := slices.BinarySearch(f.known, f.fact(v, words...))
	return found
}

// NoteFacts adds the plan's facts to its fingerprint, which needs none to identify it.
func (p *Candidate) NoteFacts(store *state.Store) {
	if p.Fingerprint.Facts != nil {
		return
	}
	f := newFacts(store, nil)
	add := func(v cty.Value, words ...string) { f.known = append(f.known, f.fact(v, words...)) }
	var addValue func(path string, v cty.Value)
	addValue = func(path string, v cty.Value) {
		add(outline(v), "after", path)
		for step, part := range partsOf(v) {
			addValue(path+step, part)
		}
	}
	for _, c := range p.Covered.Resources {
		add(cty.NilVal, "action", c.Address, c.Deposed, string(c.Action), strconv.FormatBool(c.CreateFirst))
		add(cty.NilVal, "origin", c.Address, c.PreviousAddress, c.ImportID)
		add(objectID(c.Before), "object", c.Address)
		before := attributesOf(c.Before)
		for name, v := range setBy(c) {
			add(before[name], "before", c.Address, name)
			addValue(c.Address+attributeStep(name), v)
		}
	}
	for _, c := range p.Covered.Outputs {
		addValue("output."+c.Name, c.After)
	}
	slices.Sort(f.known)
	p.Fingerprint.Facts = slices.Compact(f.known)
}

// Reviewed returns what [Candidate.Beyond] needs to know of this plan later.
func (p *Candidate) Reviewed(store *state.Store) ([]byte, error) {
	p.NoteFacts(store)
	return json.Marshal(Fingerprint{Hash: p.Fingerprint.Hash, Inputs: p.Fingerprint.Inputs, Facts: p.Fingerprint.Facts})
}

// Beyond names the inputs and the changes in which the plan does more than finish a reviewed one.
func (p *Candidate) Beyond(store *state.Store, reviewed *Fingerprint) []string {
	// A first apply gives the state its lineage.
	excess := slices.DeleteFunc(p.Fingerprint.inputsDiffering(reviewed), func(input string) bool { return input == LineageInput })
	f := newFacts(store, reviewed.Facts)
	for _, c := range p.Covered.Resources {
		switch {
		case c.Reason == "replace_because_tainted":
			excess = append(excess, c.Address+" (which is tainted, and would be replaced)")
		case !f.allowsAction(c) || !f.allowsValues(c):
			excess = append(excess, c.Address)
		}
	}
	for _, c := range p.Covered.Outputs {
		if path := "output." + c.Name; len(f.unforeseen(path, c.After)) > 0 {
			excess = append(excess, path)
		}
	}
	return excess
}

// allowsAction reports whether a change's action is a reviewed one, or what remains of one.
func (f facts) allowsAction(c cli.ResourceChange) bool {
	was := func(deposed string, action cli.Action, createFirst bool) bool {
		return f.has(cty.NilVal, "action", c.Address, deposed, string(action), strconv.FormatBool(createFirst))
	}
	movesOrImports := c.PreviousAddress != "" || c.Importing
	switch {
	case movesOrImports && !f.has(cty.NilVal, "origin", c.Address, c.PreviousAddress, c.ImportID):
		return false
	case c.Action == cli.Create: // a replacement may have come as far as the deletion
		return was("", cli.Create, false) || was("", cli.Replace, false)
	case !f.has(objectID(c.Before), "object", c.Address):
		return false
	case c.Action == cli.Delete && c.Deposed != "" && was("", cli.Replace, true): // or as far as the creation
		return true
	}
	return was(c.Deposed, c.Action, c.CreateFirst)
}

// allowsValues reports whether a change sets only what was reviewed, and overwrites nothing else.
func (f facts) allowsValues(c cli.ResourceChange) bool {
	before := attributesOf(c.Before)
	for name, v := range setBy(c) {
		if c.Action == cli.Update && !f.has(before[name], "before", c.Address, name) || len(f.unforeseen(c.Address+attributeStep(name), v)) > 0 {
			return false
		}
	}
	return true
}

// unforeseen returns the paths, from that of v down, whose value the facts neither give nor
// leave unknown.
func (f facts) unforeseen(path string, v cty.Value) (paths []string) {
	switch {
	case f.has(cty.DynamicVal, "after", path):
		return nil
	case !f.has(outline(v), "after", path):
		return []string{path}
	}
	for step, part := range partsOf(v) {
		paths = append(paths, f.unforeseen(path+step, part)...)
	}
	return paths
}

// setBy returns the attributes that a change gives a value: for an update those that differ.
func setBy(c cli.ResourceChange) map[string]cty.Value {
	before, after := attributesOf(c.Before), attributesOf(c.After)
	if c.Action != cli.Create && c.Action != cli.Replace {
		maps.DeleteFunc(after, func(name string, v cty.Value) bool { return sameValue(before[name], v) })
	}
	return after
}

// objectID tells one real object from another: by its id or, with none, by all that it has.
func objectID(before cty.Value) cty.Value {
	if id := attributesOf(before)["id"]; id != cty.NilVal && !id.IsNull() {
		return id
	}
	return before
}

func attributeStep(name string) string { return address.Step(cty.StringVal(name)) }

func isCollection(v cty.Value) bool {
	return v != cty.NilVal && v.IsKnown() && !v.IsNull() && v.CanIterateElements()
}

// partsOf yields the elements of a collection, each with what it adds to a path.
func partsOf(v cty.Value) iter.Seq2[string, cty.Value] {
	return func(yield func(string, cty.Value) bool) {
		if !isCollection(v) {
			return
		}
		position := int64(0)
		for key, part := range v.Elements() {
			if v.Type().IsSetType() {
				key = cty.NumberIntVal(position)
			}
			if !yield(address.Step(key), part) {
				return
			}
			position++
		}
	}
}

// outline is a value without its parts: for a collection, only which parts it has.
func outline(v cty.Value) cty.Value {
	if !isCollection(v) {
		return v
	}
	var steps strings.Builder
	for step := range partsOf(v) {
		steps.WriteString(step)
	}
	return cty.TupleVal([]cty.Value{cty.StringVal(steps.String())})
}
