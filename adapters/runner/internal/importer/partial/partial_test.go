package partial_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
	"github.com/nigari-dev/nigari/internal/expr"
)

func parse(text string) hclsyntax.Expression {
	e, problems := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if problems.HasErrors() {
		panic(fmt.Sprint(text, problems))
	}
	return e
}

func eval(text string, p cty.Value) cty.Value {
	return partial.Scope{Budget: &partial.Budget{}, Names: map[string]cty.Value{"p": p, "env": cty.StringVal("dev")}}.Eval(parse(text))
}

var later = partial.Later{Text: "p"}.Value()

func Example() {
	fmt.Println(partial.Text(eval(`merge({name = upper(env)}, {url = "https://${p.host}/${env}"})`, later)))
	// Output: {name = "DEV", url = "https://${p.host}/dev"}
}

// HCL's own evaluator is the oracle, both for what is worked out now and for what is left over.
func TestWhatIsLeftOverGivesTheSameValue(t *testing.T) {
	p := eval(`{n = 2, on = true, name = "x", list = ["a", "b"], rows = [{id = [1, 2]}, {id = [3, 4]}], map = {"a b" = 1, c = 2}}`, cty.NilVal)
	oracle := func(text string) string {
		v, problems := parse(text).Value(&hcl.EvalContext{Functions: expr.Functions(), Variables: map[string]cty.Value{"p": p, "env": cty.StringVal("dev")}})
		if problems.HasErrors() {
			t.Fatalf("%s: %v", text, problems)
		}
		return expr.Literal(v)
	}
	for _, text := range []string{
		`(p.n + 1) * 3 - -p.n`, `!(p.on && p.n > 5)`, `(p.on ? p.list : ["z"])[1]`, `env == "dev" ? p.name : p.absent`,
		`p.rows[*].id[0]`, `(p.rows[*].id)[0]`, `p.rows.*.id[0]`, `[{a = p.n}][*].a`, `p.map["a b"]`, `{dev = 1, x = 2}[p.name]`,
		`"${"$"}${p.name} $${kept} \"${env}\"\n"`, `"%{for x in p.list}<${x}>%{endfor}%{if p.on}!%{endif}"`,
		`{for k, v in p.map : upper(k) => v + p.n if v > 1}`, `{for x in p.list : env => x...}`, `[for x in [1, 2, 3] : x if x > p.n]`,
		`[for x in p.list : [for y in [x] : [for x in p.list : "${y}${x}"]]]`, `{(p.name) = env, b = 1}`,
		`try(nothing, p.absent, p.name, 1)`, `[can(p.absent), can(nothing), can(env)]`, `max(p.rows[1].id...)`, `format("%s-%s", [env, p.name]...)`,
		`lookup({a = p.n}, "a", 0)`, `concat([p.n], [1])`, `length([p.list])`, `flatten([p.list, "c"])`, `merge(p.map, {d = env})`, `true ? 1 : "a"`,
	} {
		want := oracle(text)
		for _, given := range []cty.Value{later, p} {
			v := eval(text, given)
			if fault := partial.FaultIn(v); fault != nil {
				t.Errorf("%s: %s", text, fault.Text)
			} else if got := oracle(partial.Text(v)); got != want {
				t.Errorf("%s became %s, which is %s and not %s", text, partial.Text(v), got, want)
			}
		}
	}
}

func TestTryDoesNotHideWhatHasNoEquivalent(t *testing.T) {
	for _, text := range []string{`try(timestamp(), "x")`, `can(uuid())`, `try(yamldecode(p), {})`} {
		if partial.FaultIn(eval(text, later)) == nil {
			t.Errorf("%s has a value", text)
		}
	}
}

func TestEvaluationIsBounded(t *testing.T) {
	fault := partial.FaultIn(eval(strings.Repeat("[for x in range(1000) : ", 4)+"x]]]]", later))
	if fault == nil || !strings.Contains(fault.Text, "too large") {
		t.Errorf("the fault is %v", fault)
	}
}
