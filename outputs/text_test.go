package outputs_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/test/ctytest"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/outputs"
)

func TestTextKeepsEscapeCodesInert(t *testing.T) {
	set := outputs.Set{"\x1b[2J": {Value: cty.MapVal(members{"\u009b1m": cty.StringVal("\x1b]0;title\a\r\u202e")}), Sensitive: true}}
	same(t, `"\u001b[2J" = <sensitive>`+"\n", set.Text(false))
	same(t, `"\u001b[2J" = tomap({
  "\u009b1m" = "\u001b]0;title\u0007\r\u202e"
})
`, set.Text(true))
}

func TestRawIsTextOrJSON(t *testing.T) {
	for want, v := range map[string]cty.Value{
		"a \"b\"\n":            cty.StringVal("a \"b\"\n"),
		"null":                 cty.NullVal(cty.String),
		`["<",null]`:           tuple(cty.StringVal("<"), cty.NullVal(cty.Bool)),
		"18446744073709551617": cty.MustParseNumberVal("18446744073709551617"),
		"(known after apply)":  cty.UnknownVal(cty.String),
	} {
		same(t, want, outputs.Output{Value: v}.Raw())
	}
	same(t, "null", outputs.Output{}.Raw())
}

func TestEnvReachesAShellUnchanged(t *testing.T) {
	set, want, script := outputs.Set{}, []string{}, ""
	for seed := range 200 {
		text := strings.ReplaceAll(ctytest.String().Example(seed), "\x00", "")
		o := outputs.Output{Value: cty.StringVal(text), Sensitive: seed%2 == 0}
		set[fmt.Sprint("v-", seed)], want = o, append(want, o.Raw())
		script += fmt.Sprintf(`printf '%%s\0' "$v_%d";`, seed)
	}
	shell := exec.CommandContext(t.Context(), testenv.Tool(t, "sh"), "-c", `eval "$(cat)";`+script)
	shell.Stdin = strings.NewReader(must(set.Env(true)).or(t))
	same(t, append(want, ""), strings.Split(string(must(shell.Output()).or(t)), "\x00"))
}

func TestEnvRefusesWhatAShellCannotHold(t *testing.T) {
	yes := outputs.Output{Value: cty.True}
	for want, set := range map[string]outputs.Set{
		`output "a;b": a shell variable cannot have this name`:      {"a;b": yes},
		`output "1a": a shell variable cannot have this name`:       {"1a": yes},
		`output "a_b": output "a-b" is also the shell variable a_b`: {"a-b": yes, "a_b": yes},
		`output "a": a shell variable cannot hold a NUL character`:  {"a": {Value: cty.StringVal("\x00")}},
		`output "a": the value is not known yet`:                    {"a": {Value: cty.DynamicVal}},
	} {
		_, err := set.Env(true)
		same(t, want, fmt.Sprint(err))
	}
	same(t, "# \"a\\nb\" is sensitive\n", must(outputs.Set{"a\nb": {Sensitive: true}}.Env(false)).or(t))
}
