package workspace_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func selecting(selector string) workspace.ApplyOptions {
	return workspace.ApplyOptions{Selector: must(manifest.ParseSelector(selector))}
}

// in gives a Workspace the label env.
func in(env, document string) string { return strings.Replace(document, "team: a", "env: "+env, 1) }

func TestSelectorNarrowsWhatIsStored(t *testing.T) {
	files := func(value string) []string {
		var documents []string
		for _, env := range []string{"dev", "prod"} {
			documents = append(documents, in(env, ws(env, "providers: [{name: "+env+"}]")),
				object("Provider", env, "spec: {envFrom: [{name: ZONE, secretRef: {name: "+env+", key: zone}}], env: {V: "+value+"}}"),
				object("Secret", env, "stringData: {zone: zone-"+value+"}"))
		}
		return append(documents, object("Secret", "unused", "stringData: {k: "+value+"}"))
	}
	for selector, stored := range map[string]string{
		"env=dev":   "[workspace dev provider dev secret dev]",
		"env!=prod": "[workspace dev provider dev secret dev secret unused]",
	} {
		e := newWorld(t).engine()
		apply(t, e, "dev:Applied prod:Applied", files("old")...)
		expect(t, fmt.Sprint(must(e.Select(t.Context(), bundle(t, files("new")...), selecting(selector).Selector)).Refs()), stored)
		applyWith(t, e, selecting(selector), "dev:Applied", files("new")...)
		tick(t, e, "prod", "Unchanged")
	}
}

func TestPlanShowsEveryUserOfASharedObjectThatChanges(t *testing.T) {
	e := newWorld(t).engine()
	files := func(zone string) []string {
		return []string{
			object("Provider", "p", "spec: {env: {ZONE: "+zone+"}}"),
			in("dev", ws("dev", "providers: [{name: p}]")), in("prod", ws("prod", "providers: [{name: p}]")),
		}
	}
	apply(t, e, "dev:Applied prod:Applied", files("old")...)
	expect(t, summary(e.Plan(t.Context(), bundle(t, files("old")...), selecting("env=dev"))), "dev:Unchanged")
	expect(t, summary(e.Plan(t.Context(), bundle(t, files("new")...), selecting("env=dev"))), "dev:Planned prod:Planned")

	o := selecting("env=dev")
	o.NoDependents = true
	report := applyWith(t, e, reviewed(t, e, o, files("new")...), "dev:Applied", files("new")...)
	expectText(t, report[0].Warnings[0], "a server on this store will plan", "(prod), and any change will wait for approval")
	tick(t, e, "prod", "Waiting/PlanChangedSinceApproval")
}

func TestApplySaysWhatAServerWillRunAfterwards(t *testing.T) {
	e := newWorld(t).engine()
	apply(t, e, "a:Applied b:Applied", ws("a", ""), ws("b", childOf("a")))
	alone := workspace.ApplyOptions{NoDependents: true}
	expect(t, len(applyWith(t, e, alone, "a:Unchanged", ws("a", ""))[0].Warnings), 0)
	expectText(t, must(e.Plan(t.Context(), bundle(t, ws("a", "vars: {size: 2}")), alone))[0].Warnings[0], "the dependents that are left out (b)")

	targeted := workspace.ApplyOptions{PlanOptions: workspace.PlanOptions{Targets: []string{"thing.it"}}}
	op := must(e.Submit(t.Context(), workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(t, ws("a", "vars: {size: 2}")), ApplyOptions: targeted}}, workspace.Caller{}))
	expectText(t, drain(t, e, op)[0].Warnings[0], "the rest of it, and then its dependents (b)")
}

func guardsOf(report workspace.Report) string {
	var lines []string
	for _, c := range report.Guards() {
		lines = append(lines, c.String())
	}
	return strings.Join(lines, "\n")
}

func TestPlanAndApplyNameEachChangeToAGuard(t *testing.T) {
	e := newWorld(t).engine()
	remote := func(outputs string) string {
		return object("RemoteState", "r", "spec: {url: 's3://b/k', outputs: {"+outputs+"}}")
	}
	first := apply(t, e, "a:Applied", object("Namespace", "default", "spec: {secondPerson: true, allow: {pools: [eu]}}"), remote("readers: []"),
		ws("a", "approval: destructive, deletionProtection: true, outputs: {readers: []}"))
	expect(t, guardsOf(first), "")

	loose := bundle(t, object("Namespace", "default", "spec: {}"), remote(""), ws("b", "movedFrom: {name: a}, deletionPolicy: Destroy, outputs: {readers: ['*//*']}"))
	const want = `workspace b: approval changes from destructive to auto
workspace b: deletionPolicy changes from Orphan to Destroy
workspace b: deletionProtection changes from true to false
workspace b: outputs.readers changes from [] to ["*//*"]
remotestate r: outputs.readers changes from [] to unset
namespace default: allow.pools changes from ["eu"] to unset
namespace default: secondPerson changes from true to unset`
	expect(t, guardsOf(must(e.Plan(t.Context(), loose, workspace.ApplyOptions{}))), want)
	op := must(e.Submit(t.Context(), workspace.Work{Apply: &workspace.ApplyWork{Bundle: loose}}, workspace.Caller{}))
	expect(t, guardsOf(drain(t, e, op)), want)

	// One that no Workspace's result can carry has its own.
	expect(t, guardsOf(apply(t, e, ":Stored", remote("readers: []"))), "remotestate r: outputs.readers changes from unset to []")
}

func TestSecretThatWasReadBackKeepsItsValues(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	apply(t, e, "a:Applied", object("Secret", "s", "stringData: {size: large, none: ''}"), ws("a", "varsFrom: [{secretRef: {name: s, key: size}}]"))
	read := &workspace.Bundle{Set: must(e.Object(t.Context(), workspace.Ref{Kind: manifest.KindSecret, Key: key("s")}))}
	var sent workspace.Bundle
	expect(t, json.Unmarshal(must(json.Marshal(read)), &sent), nil)
	for _, b := range []*workspace.Bundle{read, &sent} {
		expect(t, must(e.Compare(t.Context(), b))[0].Action, workspace.ActionNone)
		expect(t, summary(e.Apply(t.Context(), b, workspace.ApplyOptions{})), "a:Unchanged")
	}
	expectText(t, summary(newWorld(t).engine().Apply(t.Context(), read, workspace.ApplyOptions{})), `key "size" has no value`)
}

func TestEmptyBundleIsNothingToDo(t *testing.T) {
	e, ctx := newWorld(t).engine(), t.Context()
	for _, b := range []*workspace.Bundle{nil, {}} {
		expect(t, summary(e.Apply(ctx, b, selecting("a=b"))), "")
		expect(t, summary(e.Plan(ctx, b, workspace.ApplyOptions{})), "")
		expect(t, e.Put(ctx, b, workspace.Caller{}), nil)
		expect(t, e.Check(ctx, b), nil)
		expect(t, len(must(e.Compare(ctx, b)))+len(b.Refs()), 0)
		must(json.Marshal(b))
	}
	holed := &workspace.Bundle{Set: &manifest.Set{Workspaces: []*manifest.Workspace{nil}}}
	expect(t, summary(e.Apply(ctx, holed, workspace.ApplyOptions{})), "error: a bundle's object is nil")
}
