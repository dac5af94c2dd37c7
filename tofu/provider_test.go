package tofu_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
	"github.com/nigari-dev/nigari/tofu"
)

func TestSchemaHasFlagsNestingAndIdentity(t *testing.T) {
	t.Parallel()
	p, _ := sample(t)
	s := p.Schema().Resources[thing]
	a, join := s.Attributes, p.Schema().Functions["join"]
	for fact, holds := range map[string]bool{
		"protocol":    p.Stats().Protocol == 6,
		"version":     s.Version == 1 && s.Description == "A thing with one of everything.",
		"required":    a["name"].Required && !a["name"].Optional && a["name"].Description != "",
		"computed":    a["id"].Computed && !a["id"].Optional && a["note"].Computed && a["note"].Optional,
		"secrets":     a["secret"].Sensitive && !a["secret"].WriteOnly && a["password"].WriteOnly,
		"deprecated":  a["legacy"].Deprecated && a["legacy"].DeprecationMessage == "Use note.",
		"types":       a["tags"].Type.Equals(cty.Map(cty.String)) && a["anything"].Type == cty.DynamicPseudoType,
		"nested":      a["members"].Nested.Nesting == tofu.NestingSet && a["members"].Type.Equals(cty.Set(a["members"].Nested.ImpliedType())),
		"blocks":      s.Blocks["mount"].Nesting == tofu.NestingList && s.Blocks["owner"].Nesting == tofu.NestingSingle,
		"identity":    s.Identity.Version == 1 && s.Identity.Attributes["name"].Required && p.Schema().Resources["sample_token"].Identity == nil,
		"function":    join.Parameters[0].Name == "separator" && join.Variadic.Type == cty.String && join.Return == cty.String,
		"by path":     s.AttributeAt(cty.GetAttrPath("endpoints").IndexString("key").GetAttr("secret")).Sensitive,
		"into a map":  s.AttributeAt(cty.GetAttrPath("tags").IndexString("id")) == a["tags"],
		"at a block":  s.AttributeAt(cty.GetAttrPath("mount").IndexInt(0)) == nil,
		"other kinds": p.Schema().DataSources["sample_things"] != nil && p.Schema().EphemeralResources["sample_lease"] != nil,
	} {
		if !holds {
			t.Errorf("wrong: %s", fact)
		}
	}
}

func TestProtocol5HasWriteOnlyAttributesDataAndFunctions(t *testing.T) {
	t.Parallel()
	tls := start(t, testenv.ProviderPath(t, "tls"), tofu.Options{})
	check(t, tls.Configure(t.Context(), cty.NilVal))
	key, err := tls.Open(t.Context(), "tls_private_key", value(`{"algorithm": "ED25519"}`))
	check(t, err)
	pem := key.Value.GetAttr("private_key_pem").AsString()
	public, err := tls.ReadData(t.Context(), "tls_public_key", value(`{"private_key_pem": %q}`, pem))
	check(t, errors.Join(err, key.Close(t.Context()), tls.Stop(t.Context())))
	if !public.GetAttr("public_key_pem").RawEquals(key.Value.GetAttr("public_key_pem")) {
		t.Error("the data source and the ephemeral resource disagree")
	}

	postgres := start(t, testenv.ProviderPath(t, "postgresql"), tofu.Options{})
	if a := postgres.Schema().Resources["postgresql_role"].Attributes; !a["password_wo"].WriteOnly || a["password"].WriteOnly || postgres.Stats().Protocol != 5 {
		t.Error("only password_wo should be write-only, on protocol 5")
	}

	clock := start(t, testenv.ProviderPath(t, "time"), tofu.Options{})
	date, err := clock.Call(t.Context(), "rfc3339_parse", cty.StringVal("2026-03-04T00:00:00Z"))
	check(t, err)
	if got := text(t, date.GetAttr("month")); got != "3" {
		t.Errorf("the month is %s", got)
	}
}

func TestLargeSchemasLoadAndTakeEmptyConfigurations(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"grafana", "kubernetes"} {
		resources := start(t, testenv.ProviderPath(t, name), tofu.Options{}).Schema().Resources
		if len(resources) < 50 {
			t.Errorf("%s has %d resource types", name, len(resources))
		}
		for resourceType, s := range resources {
			v, err := s.Conform(cty.NilVal)
			if err == nil && v.Type().TestConformance(s.ImpliedType()) != nil {
				t.Errorf("%s: %#v does not fit", resourceType, v)
			}
			for _, problem := range problems(err) {
				if !strings.Contains(problem, "a value is required") && !strings.Contains(problem, "too few blocks") {
					t.Errorf("%s: %s", resourceType, problem)
				}
			}
		}
	}
}

func TestProcessTakesOneConfiguration(t *testing.T) {
	t.Parallel()
	ctx, p := t.Context(), start(t, testprovider.Path(t), tofu.Options{})
	wantRefusal(t, p.Configure(ctx, cty.NilVal), tofu.StepConform, "directory")
	wantRefusal(t, p.Configure(ctx, value(`{"directory": ".", "token": "wrong"}`)), tofu.StepConfigure, "token")
	if err := p.Configure(ctx, value(`{"directory": "."}`)); err == nil {
		t.Error("a second configuration was taken")
	}
	if _, err := p.ReadData(ctx, "sample_process", cty.NilVal); err == nil || !strings.Contains(err.Error(), "not configured") {
		t.Errorf("got %v", err)
	}
}

func TestPlanIsAppliedByAnotherProcessThatSharesTheSchema(t *testing.T) {
	t.Parallel()
	first, dir := sample(t)
	plan, err := first.Plan(t.Context(), thing, nil, value(`{"name": "a"}`))
	check(t, err)
	second := start(t, testprovider.Path(t), tofu.Options{Schema: first.Schema()})
	if second.Schema() != first.Schema() || second.Stats().Calls != 0 {
		t.Error("the schema was read again")
	}
	check(t, second.Configure(t.Context(), value(`{"directory": %q}`, dir)))
	_, err = second.Apply(t.Context(), plan)
	check(t, err)
	if calls := second.Stats().Calls; calls != 3 || !exists(testprovider.File(dir, "a")) {
		t.Errorf("%d calls, want validate, configure and apply", calls)
	}
}

// The cases share a process, as the requests of a server do.
func TestOneProcess(t *testing.T) {
	t.Parallel()
	p, dir := sample(t)
	for name, test := range map[string]func(*testing.T, *tofu.Provider, string){
		"short forms":             testShortForms,
		"replacement":             testReplacement,
		"refusals":                testRefusals,
		"half a create":           testHalfCreate,
		"refused deletion":        testRefusedDeletion,
		"warnings":                testWarnings,
		"write-only":              testWriteOnly,
		"import":                  testImport,
		"upgrade":                 testUpgrade,
		"ephemeral resource":      testEphemeral,
		"functions":               testFunctions,
		"concurrent use":          testConcurrentUse,
		"message of over 4 MiB":   testLargeMessage,
		"misspelt and nil inputs": testMisuse,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, p, dir)
		})
	}
}

func testShortForms(t *testing.T, p *tofu.Provider, dir string) {
	ctx := t.Context()
	object, err := p.Update(ctx, stored(t, create(t, p, `{"name": "short"}`)), value(`{"name": "short", "size": 9007199254740993}`))
	check(t, err)
	if got := text(t, object.Value.GetAttr("size")) + text(t, object.Value.GetAttr("revision")) + text(t, object.Identity); got != `9007199254740993"2"{"name":"short"}` {
		t.Errorf("got %s", got)
	}
	check(t, p.Delete(ctx, object))
	_, readErr := p.Read(ctx, object)
	kept, updateErr := p.Update(ctx, object, value(`{"name": "short"}`))
	if exists(testprovider.File(dir, "short")) || !errors.Is(readErr, tofu.ErrNotFound) || !errors.Is(updateErr, tofu.ErrNotFound) || kept != nil {
		t.Errorf("after the delete, got %v and %v", readErr, updateErr)
	}
	check(t, p.Delete(ctx, object))
}

func testReplacement(t *testing.T, p *tofu.Provider, dir string) {
	object := create(t, p, `{"name": "old", "region": "eu", "rules": [{"key": "a", "zone": "1"}]}`)
	_, err := p.Update(t.Context(), object, value(`{"name": "new", "region": "eu", "rules": [{"key": "a", "zone": "2"}]}`))
	refusal, ok := errors.AsType[*tofu.ReplaceError](err)
	if !ok || err.Error() != "sample_thing must be replaced to change name, rules[0].zone" || !exists(testprovider.File(dir, "old")) {
		t.Fatalf("got %v", err)
	}
	if plan := refusal.Plan; !plan.Before.RawEquals(object.Value) || plan.After.GetAttr("id").IsKnown() {
		t.Errorf("the replacement was not planned from nothing: %#v", plan.After)
	}
	object, err = p.Apply(t.Context(), refusal.Plan)
	check(t, err)
	if exists(testprovider.File(dir, "old")) || text(t, object.Identity) != `{"name":"new"}` {
		t.Errorf("got %#v", object)
	}
}

func testRefusals(t *testing.T, p *tofu.Provider, _ string) {
	create(t, p, `{"name": "taken"}`)
	for _, c := range []struct {
		config string
		step   tofu.Step
		path   string
	}{
		{`{"name": "x", "rules": [{"key": "a"}, {}]}`, tofu.StepConform, "rules[1].key"},
		{`{"name": "x", "rules": [{"key": "a"}, {"key": "b", "port": 70000}]}`, tofu.StepValidate, "rules[1].port"},
		{`{"name": "x", "fault": "bad-plan"}`, tofu.StepPlan, "name"},
		{`{"name": "taken"}`, tofu.StepApply, "name"},
	} {
		object, err := p.Create(t.Context(), thing, value("%s", c.config))
		if wantRefusal(t, err, c.step, c.path); object != nil {
			t.Errorf("%s gave an object", c.config)
		}
	}
}

func testHalfCreate(t *testing.T, p *tofu.Provider, dir string) {
	object, err := p.Create(t.Context(), thing, value(`{"name": "half", "fault": "half"}`))
	wantRefusal(t, err, tofu.StepApply, "")
	object, err = p.Update(t.Context(), stored(t, object), value(`{"name": "half"}`))
	if !errors.As(err, new(*tofu.ReplaceError)) || !object.Tainted {
		t.Fatalf("got %v", err)
	}
	if check(t, p.Delete(t.Context(), object)); exists(testprovider.File(dir, "half")) {
		t.Error("it is still there")
	}
}

func testRefusedDeletion(t *testing.T, p *tofu.Provider, _ string) {
	object := create(t, p, `{"name": "protected", "fault": "protected"}`)
	wantRefusal(t, p.Delete(t.Context(), object), tofu.StepPlan, "")
	_, err := p.Plan(t.Context(), thing, object, value(`{"name": "other"}`))
	wantRefusal(t, err, tofu.StepPlan, "")
	wantRefusal(t, p.Delete(t.Context(), create(t, p, `{"name": "stuck", "fault": "stuck"}`)), tofu.StepApply, "")
}

func testWarnings(t *testing.T, p *tofu.Provider, _ string) {
	var got []string
	ctx := tofu.WithWarnings(t.Context(), func(d tofu.Diagnostic) { got = append(got, d.String()) })
	_, err := p.Create(ctx, thing, value(`{"name": "warns", "legacy": "x", "fault": "warn"}`))
	check(t, err)
	if diff := cmp.Diff([]string{"legacy: Attribute Deprecated: Use note.", "fault: Mind the gap"}, got); diff != "" {
		t.Error(diff)
	}
}

func testWriteOnly(t *testing.T, p *tofu.Provider, _ string) {
	plan, err := p.Plan(t.Context(), thing, nil, value(`{"name": "hidden", "password": "hunter2", "rules": [{"key": "a", "pin": "hunter2"}]}`))
	check(t, err)
	object, err := p.Apply(t.Context(), plan)
	check(t, err)
	if strings.Contains(plan.After.GoString()+object.Value.GoString(), "hunter2") {
		t.Error("a write-only value came back")
	}
	if !strings.HasPrefix(object.Value.GetAttr("digest").AsString(), "f52fbd32") {
		t.Error("the provider did not get the password")
	}
}

func testImport(t *testing.T, p *tofu.Provider, _ string) {
	ctx := t.Context()
	made := create(t, p, `{"name": "a/b %c", "members": [{"key": "m"}], "mount": [{"key": "p"}]}`)
	byID, err := p.Import(ctx, thing, "a/b %c")
	check(t, err)
	byIdentity, err := p.ImportIdentity(ctx, thing, made.Identity)
	check(t, err)
	if !byID.Value.RawEquals(made.Value) || !byIdentity.Value.RawEquals(made.Value) || !byID.Identity.RawEquals(made.Identity) {
		t.Errorf("got %#v and %#v", byID, byIdentity)
	}
	plan, err := p.Plan(ctx, thing, byID, p.Schema().Resources[thing].Configurable(byID.Value))
	if check(t, err); plan.Action != tofu.NoOp {
		t.Errorf("its own configuration plans %s", plan.Action)
	}
	if _, err := p.Import(ctx, thing, "absent"); !errors.Is(err, tofu.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	_, err = p.Import(ctx, "sample_token", "x")
	wantRefusal(t, err, tofu.StepImport, "")
	_, err = p.Import(ctx, thing, "\xff")
	wantRefusal(t, err, tofu.StepConform, "")
}

func testUpgrade(t *testing.T, p *tofu.Provider, _ string) {
	const attributes = `{"title": "aged", "anything": {"type": ["set", "number"], "value": [1]}}`
	var old tofu.Object
	check(t, old.UnmarshalJSON([]byte(`{"type": "sample_thing", "tainted": true, "private": "e30=",
		"attributes": {"type": ["object", {"title": "string", "anything": "dynamic"}], "value": `+attributes+`},
		"identity": {"type": ["object", {"title": "string"}], "value": {"title": "aged"}}}`)))
	object, err := p.Upgrade(t.Context(), &old)
	check(t, err)
	fromState, err := p.UpgradeJSON(t.Context(), thing, 0, []byte(attributes))
	check(t, err)
	got := fmt.Sprintln(object.SchemaVersion, text(t, object.Value.GetAttr("name")), object.Value.GetAttr("anything").Type().FriendlyName(),
		object.IdentityVersion, text(t, object.Identity), object.Tainted, string(object.Private), fromState.Value.RawEquals(object.Value))
	if want := `1 "aged" set of number 1 {"name":"aged"} true {} true` + "\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}

	create(t, p, `{"name": "aged"}`)
	_, err = p.Read(t.Context(), &old)
	check(t, err)
	_, err = p.Read(t.Context(), &tofu.Object{Type: thing, SchemaVersion: 1, Value: value(`{"name": "aged", "since_removed": 1}`)})
	check(t, err)

	newerState, newerIdentity := *object, *object
	newerState.SchemaVersion, newerIdentity.IdentityVersion = 2, 2
	for _, newer := range []*tofu.Object{&newerState, &newerIdentity} {
		if err := p.Delete(t.Context(), newer); !errors.Is(err, tofu.ErrNewerSchema) {
			t.Errorf("got %v", err)
		}
	}
}

func testEphemeral(t *testing.T, p *tofu.Provider, dir string) {
	lease, err := p.Open(t.Context(), "sample_lease", value(`{"role": "app"}`))
	check(t, err)
	eventually(t, "the lease is renewed twice", func() bool { return exists(filepath.Join(dir, "renewed")) })
	check(t, errors.Join(lease.Err(), lease.Close(t.Context()), lease.Close(t.Context())))
	renewals, _ := os.ReadFile(filepath.Join(dir, "closed"))
	if got := lease.Value.GetAttr("password").AsString(); got != "password of app" || string(renewals) != "2" {
		t.Errorf("got %q, closed after %q renewals", got, renewals)
	}
}

func testFunctions(t *testing.T, p *tofu.Provider, _ string) {
	got, err := p.Call(t.Context(), "join", cty.StringVal("-"), cty.StringVal("a"), cty.NumberIntVal(1))
	if check(t, err); got.AsString() != "a-1" {
		t.Errorf("got %#v", got)
	}
	_, err = p.Call(t.Context(), "join", cty.StringVal(""))
	wantRefusal(t, err, tofu.StepCall, "[0]")
	_, err = p.Call(t.Context(), "join", cty.StringVal("-"), cty.NilVal)
	wantRefusal(t, err, tofu.StepConform, "[1]")
	_, err = p.Call(t.Context(), "join")
	wantRefusal(t, err, tofu.StepConform, "")
}

func testConcurrentUse(t *testing.T, p *tofu.Provider, _ string) {
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			name := fmt.Sprint("many-", i)
			if object, err := p.Create(t.Context(), thing, value(`{"name": %q}`, name)); err != nil || object.Value.GetAttr("id").AsString() != name {
				t.Errorf("%s: got %v, %v", name, object, err)
			}
		})
	}
	wg.Wait()
	found, err := p.ReadData(t.Context(), "sample_things", value(`{"prefix": "many-"}`))
	if check(t, err); found.GetAttr("names").LengthInt() != 16 {
		t.Errorf("got %#v", found)
	}
}

func testLargeMessage(t *testing.T, p *tofu.Provider, _ string) {
	large := cty.StringVal(strings.Repeat("x", 5<<20))
	got, err := p.Call(t.Context(), "join", cty.StringVal("-"), large)
	if check(t, err); !got.RawEquals(large) {
		t.Error("the answer differs")
	}
}

func testMisuse(t *testing.T, p *tofu.Provider, _ string) {
	ctx := t.Context()
	if _, err := p.Create(ctx, "sample_thng", cty.NilVal); !errors.Is(err, tofu.ErrUnknownType) || !strings.HasSuffix(err.Error(), `did you mean "sample_thing"?`) {
		t.Errorf("got %v", err)
	}
	_, nilObject := p.Read(ctx, nil)
	_, noValue := p.Read(ctx, &tofu.Object{Type: thing})
	_, ownPlan := p.Apply(ctx, &tofu.Plan{Type: thing, Action: tofu.Delete})
	_, otherType := p.Plan(ctx, "sample_token", &tofu.Object{Type: thing}, cty.NilVal)
	for i, err := range []error{nilObject, noValue, ownPlan, otherType} {
		if err == nil {
			t.Errorf("misuse %d gave no error", i)
		}
	}
}
