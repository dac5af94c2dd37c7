package tofu

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// These rules are tested from within, because an SDK repairs or hides a breach of them.

func nestedBlock() *Block {
	part := &Block{Attributes: map[string]*Attribute{
		"key": {Type: cty.String, Optional: true},
		"ref": {Type: cty.String, Optional: true, Computed: true},
	}}
	return &Block{
		Attributes: map[string]*Attribute{
			"one": {Type: part.ImpliedType(), Optional: true, Computed: true, Nested: &Nested{Block: part, Nesting: NestingSingle}},
		},
		Blocks: map[string]*Nested{
			"list": {Block: part, Nesting: NestingList},
			"set":  {Block: part, Nesting: NestingSet},
			"map":  {Block: part, Nesting: NestingMap},
		},
	}
}

// parse reads an object of nestedBlock, in which "?" is unknown.
func parse(t *testing.T, document string) cty.Value {
	t.Helper()
	v, err := nestedBlock().ConformJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	v, _ = cty.Transform(v, func(_ cty.Path, v cty.Value) (cty.Value, error) {
		if v.RawEquals(cty.StringVal("?")) {
			return cty.UnknownVal(cty.String), nil
		}
		return v, nil
	})
	return v
}

func TestProposalKeepsWhatIsComputed(t *testing.T) {
	for _, c := range []struct{ name, prior, config, want string }{
		{"lists pair by index", `{"list": [{"key": "a", "ref": "1"}]}`, `{"list": [{"key": "b"}, {"key": "a"}]}`, `{"list": [{"key": "b", "ref": "1"}, {"key": "a"}]}`},
		{"maps pair by key", `{"map": {"x": {"ref": "1"}, "y": {"ref": "2"}}}`, `{"map": {"y": {}, "z": {}}}`, `{"map": {"y": {"ref": "2"}, "z": {}}}`},
		{"sets pair by content", `{"set": [{"key": "a", "ref": "1"}, {"key": "b", "ref": "2"}]}`, `{"set": [{"key": "b"}, {"key": "c"}]}`, `{"set": [{"key": "b", "ref": "2"}, {"key": "c"}]}`},
		{"a prior element pairs once", `{"set": [{"ref": "1"}, {"ref": "2"}]}`, `{"set": [{"ref": "1"}, {}]}`, `{"set": [{"ref": "1"}, {"ref": "2"}]}`},
		{"the configuration wins", `{"one": {"key": "a", "ref": "1"}}`, `{"one": {"ref": "2"}}`, `{"one": {"ref": "2"}}`},
		{"a computed object stays", `{"one": {"ref": "1"}}`, `{}`, `{"one": {"ref": "1"}}`},
		{"a configured object goes", `{"one": {"key": "a", "ref": "1"}}`, `{}`, `{}`},
	} {
		if got := nestedBlock().propose(parse(t, c.prior), parse(t, c.config)); !got.RawEquals(parse(t, c.want)) {
			t.Errorf("%s: got %s", c.name, ctyjson.Format(got))
		}
	}
}

func (c *checker) paths() string {
	var paths []string
	for _, d := range c.faults {
		paths = append(paths, FormatPath(d.Path))
	}
	return strings.Join(paths, " ")
}

func TestPlanMustKeepToTheConfiguration(t *testing.T) {
	for _, c := range []struct{ prior, config, planned, faults string }{
		{`{}`, `{"list": [{"key": "a"}]}`, `{"list": [{"key": "a", "ref": "?"}], "one": {"ref": "1"}}`, ""},
		{`{"list": [{"key": "A"}]}`, `{"list": [{"key": "a"}]}`, `{"list": [{"key": "A"}]}`, ""},
		{`{}`, `{"set": [{"key": "a"}]}`, `{"set": [{"key": "a", "ref": "?"}]}`, ""},
		{`{}`, `{"list": [{"key": "a"}], "one": {"ref": "1"}}`, `{"list": [{"key": "?"}], "one": {"ref": "2"}}`, "one.ref list[0].key"},
		{`{}`, `{"map": {"x": {}, "y": {}}}`, `{"map": {"x": {"key": "a"}, "z": {}}}`, `map["x"].key map["y"]`},
		{`{}`, `{"list": [{}]}`, `{"set": [{}]}`, "list set"},
	} {
		var check checker
		if check.planned(nestedBlock(), parse(t, c.prior), parse(t, c.config), parse(t, c.planned), nil); check.paths() != c.faults {
			t.Errorf("%s for %s: faults at %q, want %q", c.planned, c.config, check.paths(), c.faults)
		}
	}
}

func TestResultMustKeepToThePlan(t *testing.T) {
	for _, c := range []struct{ planned, actual, faults string }{
		{`{"list": [{"ref": "?"}]}`, `{"list": [{"ref": "1"}]}`, ""},
		{`{"set": [{"ref": "?"}, {"ref": "1"}]}`, `{"set": [{"ref": "1"}]}`, ""},
		{`{"set": [{"key": "a", "ref": "?"}]}`, `{"set": [{"key": "b", "ref": "1"}]}`, "set"},
		{`{"set": [{"key": "a", "ref": "?"}, {"key": "a", "ref": "1"}]}`, `{"set": [{"key": "a", "ref": "1"}, {"key": "b"}]}`, "set"},
		{`{"list": [{"key": "a"}], "map": {"x": {}}}`, `{"list": [{"key": "b"}], "one": {}}`, "list[0].key map one"},
	} {
		var check checker
		if check.applied(parse(t, c.planned), parse(t, c.actual), nil); check.paths() != c.faults {
			t.Errorf("%s for %s: faults at %q, want %q", c.actual, c.planned, check.paths(), c.faults)
		}
	}
}

func TestNullBlocksBecomeEmpty(t *testing.T) {
	b := nestedBlock()
	if got := b.withEmptyBlocks(cty.NullVal(b.ImpliedType())); !got.RawEquals(parse(t, `{}`)) {
		t.Errorf("got %s", ctyjson.Format(got))
	}
}
