package expr_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/expr"
)

func evaluate(text string, secret bool) (cty.Value, error) {
	vars, _ := ctyjson.Unmarshal([]byte(`{"tags": {"a": "b"}, "big": 12345678901234567890123, "list": ["x", "y"]}`))
	scope := map[string]cty.Value{expr.Vars: vars}
	if secret {
		scope[expr.Secrets] = cty.ObjectVal(map[string]cty.Value{"db": cty.ObjectVal(map[string]cty.Value{"pw": cty.StringVal("hunter2").Mark("secret")})})
	}
	e, err := expr.Parse(text)
	if err != nil {
		return cty.NilVal, err
	}
	return e.Evaluate(scope)
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		`merge(vars.tags, {c = vars.list[1], (vars.list[0]) = 1})`: `{a = "b", c = "y", x = 1}`,
		`vars.big + 1`: `12345678901234567890124`,
		`[length("äb"), length(vars.tags), length(vars.list), sum([1, "2"])]`:  `[2, 1, 2, 3]`,
		`[lookup(vars.tags, "a"), lookup(vars.tags, "z", null), one([])]`:      `["b", null, null]`,
		`[replace("a-b", "/[ab]/", "x"), replace(12, 1, "/"), indent(1, "a")]`: `["x-x", "/2", "a"]`,
		`try(vars.none, cidrsubnet("10.0.0.0/16", 8, 3))`:                      `"10.0.3.0/24"`,
		`formatlist("%s-%02d", vars.list, 7)`:                                  `["x-07", "y-07"]`,
		`"%{ for x in vars.list }${x}%{ endfor }$${y}"`:                        `"xy$${y}"`,
		`[alltrue([]), anytrue([false]), startswith("ab", "a")]`:               `[true, false, true]`,
		`length([for a in range(100) : [for b in range(100) : "${a}-${b}"]])`:  `100`,
		"<<-EOT\n  a\n  EOT": `"a\n"`,
	} {
		if got, err := evaluate(text, false); err != nil || expr.Literal(got) != want {
			t.Errorf("%s is %#v: %v", text, got, err)
		}
	}
}

func TestWhatIsMadeFromASecretIsMarked(t *testing.T) {
	for _, text := range []string{
		`base64encode(secrets.db.pw)`, `"a${secrets.db.pw}"`, `secrets.db.pw == "" ? 1 : 2`, `[for c in split("", secrets.db.pw) : c]`, `{(secrets.db.pw) = 1}`, `{hunter2 = 1}[secrets.db.pw]`,
		`lookup({hunter2 = 1}, secrets.db.pw, 2)`, `lookup({}, secrets.db.pw, 2)`, `try(secrets.db.pw, "")`, `replace(secrets.db.pw, "h", "")`, `length(secrets.db.pw)`,
		`format("%s", secrets.db.pw)`, `join("", [secrets.db.pw])`, `jsonencode({a = secrets.db.pw})`, `yamlencode([secrets.db.pw])`, `one([secrets.db.pw])`, `toset([secrets.db.pw])`,
	} {
		if got, err := evaluate(text, true); err != nil || !got.ContainsMarked() {
			t.Errorf("%s is %#v: %v", text, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	const costly, thousand = "more than a million values", `format("%999s", "")`
	for text, want := range map[string]string{
		`file("/etc/passwd")`: `no function "file"`, `timestamp()`: `no function "timestamp"`, `var.x`: `did you mean "vars"`, `values.x`: "only a Stack",
		`outputs[vars.x].y`: "literally", `secrets.db`: "literally", `1 +`: "Missing expression", `1e999999`: "out of range", `1 / 0`: "infinite",
		`tonumber(secrets.db.pw)`: "Invalid function argument (at column 10)", strings.Repeat("(", 20_000): "longer than",
		`[for a in range(999) : [for b in range(999) : [for c in range(999) : c]]]`:           costly,
		`try([for a in range(999) : [for b in range(999) : try(vars.none, b)]], 0)`:           costly,
		`setproduct(range(999), range(999), range(999))`:                                      costly,
		`format("%999999999s", "")`:                                                           costly,
		`indent(1e12, "a\nb")`:                                                                costly,
		`tostring(tonumber("1e99999999"))`:                                                    costly,
		`replace(replace(` + thousand + `, " ", ` + thousand + `), "", ` + thousand + `)`:     costly,
		strings.Repeat(`[for x in [`, 60) + `"ab"` + strings.Repeat(`] : "${x}${x}"][0]`, 60): costly,
		strings.Repeat(`[for x in [`, 60) + `"ab"` + strings.Repeat(`] : [x, x]][0]`, 60):     costly,
	} {
		if _, err := evaluate(text, true); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80s: %v", text, err)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	f.Add(`{for k, v in merge(vars.tags, {"a.b" = [-1.5, null]}) : k => try("${v}$${x}", v) if k != ""}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := evaluate(text, false)
		if err != nil || len(expr.Literal(v)) > expr.MaxLength/2 {
			return
		}
		// A value that is written into an expression stays what it was.
		written, _ := expr.Rewrite("values.x", func(expr.Reference) (string, error) { return expr.Literal(v), nil })
		if again, err := evaluate(written, false); err != nil || expr.Literal(again) != expr.Literal(v) {
			t.Errorf("%s gives %s, and that %#v: %v", text, written, again, err)
		}
	})
}
