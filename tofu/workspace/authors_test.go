package workspace_test

import (
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestAuthorsOfAWaitingChangeSurvive(t *testing.T) {
	ada, bob, op := workspace.Caller{Name: "ada"}, workspace.Caller{Name: "bob"}, workspace.Caller{Name: "op"}
	spec := func(shape string) string {
		return "vars: {shape: " + shape + "}, varsFrom: [{secretRef: {name: s, key: size}}]"
	}
	secret := func(size string) string { return object("Secret", "s", "stringData: {size: "+size+"}") }
	type scene struct {
		*testing.T
		*workspace.Engine
		// spec and secret are as ada left them.
		spec, secret string
	}
	put := func(s scene, by workspace.Caller, documents ...string) {
		must(s.Apply(s.Context(), bundle(s.T, documents...), workspace.ApplyOptions{Caller: by}))
	}
	// Each trick returns the name under which the change then waits.
	for name, trick := range map[string]func(scene) string{
		"a rename": func(s scene) string {
			put(s, op, ws("a.2", s.spec+", movedFrom: {name: a}"))
			return "a.2"
		},
		"a deletion, a restore and recreation": func(s scene) string {
			version := must(s.StateHistory(s.Context(), key("a")))[0].Version
			expect(s.T, summary(s.Delete(s.Context(), []workspace.Ref{ref("a")}, op)), "a:Deleted")
			expect(s.T, s.RestoreState(s.Context(), key("a"), version, op), nil)
			put(s, op, ws("a", s.spec))
			return "a"
		},
		"a new Secret of the same name": func(s scene) string {
			must(s.Delete(s.Context(), []workspace.Ref{{Kind: manifest.KindSecret, Key: key("s")}}, op))
			put(s, op, s.secret)
			return "a"
		},
	} {
		for edited, now := range map[string][2]string{"manifest": {spec("2"), secret("one")}, "secret": {spec("1"), secret("two")}} {
			t.Run(name+" of an edited "+edited, func(t *testing.T) {
				s := scene{t, newWorld(t).engine(), now[0], now[1]}
				put(s, op, secret("one"), ws("a", spec("1")))
				put(s, op, object("Namespace", "default", "spec: {minimumApproval: manual, secondPerson: true}"))
				put(s, ada, s.secret, ws("a", s.spec))

				waiting := trick(s)
				expectText(t, approveAs(t, s.Engine, waiting, ada), "ada made the change")
				expect(t, approveAs(t, s.Engine, waiting, bob), waiting+":Applied")
				// That was the end of her part.
				put(s, bob, ws(waiting, spec("3")))
				expect(t, approveAs(t, s.Engine, waiting, ada), waiting+":Applied")
			})
		}
	}
}

func TestRestoreThatHidesAChangeKeepsItsAuthors(t *testing.T) {
	w := newWorld(t)
	e, ada, op := w.engine(), workspace.Caller{Name: "ada"}, workspace.Caller{Name: "op"}
	clouds := map[int64]string{}
	for _, size := range []string{"2", "1"} {
		apply(t, e, "a:Applied", ws("a", "vars: {size: "+size+"}"))
		clouds[must(e.StateHistory(t.Context(), key("a")))[0].Version] = w.cloud["a"]
	}
	history := must(e.StateHistory(t.Context(), key("a")))
	restore := func(version int64, want string) {
		expect(t, e.RestoreState(t.Context(), key("a"), version, op), nil)
		w.cloud["a"] = clouds[version]
		tick(t, e, "a", want)
	}
	rules := object("Namespace", "default", "spec: {minimumApproval: manual, secondPerson: true}")
	applyWith(t, e, workspace.ApplyOptions{Caller: ada}, "a:Waiting/AwaitingApproval", rules, ws("a", "vars: {size: 2}"))

	restore(history[1].Version, "NoChanges")
	restore(history[0].Version, "Waiting/AwaitingApproval")
	expect(t, strings.Contains(approveAs(t, e, "a", ada), "ada made the change"), true)
}

func TestWhoeverRestoresADeletedWorkspaceIsAnAuthor(t *testing.T) {
	e, ada := newWorld(t).engine(), workspace.Caller{Name: "ada"}
	apply(t, e, "a:Applied", ws("a", ""))
	version := must(e.StateHistory(t.Context(), key("a")))[0].Version
	must(e.Delete(t.Context(), []workspace.Ref{ref("a")}, workspace.Caller{}))
	expect(t, e.RestoreState(t.Context(), key("a"), version, ada), nil)
	apply(t, e, "a:Waiting/AwaitingApproval", object("Namespace", "default", "spec: {minimumApproval: manual, secondPerson: true}"), ws("a", "vars: {size: 2}"))
	expectText(t, approveAs(t, e, "a", ada), "ada made the change")
}

func TestWhoeverPutsOutputsInASecretsPlaceIsAnAuthor(t *testing.T) {
	e, ada := newWorld(t).engine(), workspace.Caller{Name: "ada"}
	apply(t, e, "a:Applied", object("Secret", "s", "stringData: {out: one}"), ws("a", "varsFrom: [{secretRef: {name: s, key: out}, varName: shape}]"))
	apply(t, e, "a:Unchanged", object("Namespace", "default", "spec: {minimumApproval: destructive, secondPerson: true}"))
	must(e.Delete(t.Context(), []workspace.Ref{{Kind: manifest.KindSecret, Key: key("s")}}, ada))
	applyWith(t, e, workspace.ApplyOptions{Caller: ada}, "b:Applied a:Waiting/AwaitingApproval", ws("b", "outputs: {secretName: s}"))
	expectText(t, approveAs(t, e, "a", ada), "ada made the change")
}
