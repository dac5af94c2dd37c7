package spelling_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/spelling"
)

func value(t testing.TB, text string) cty.Value {
	t.Helper()
	v, err := ctyjson.Unmarshal([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRestoreGivesTextToStringsAlone(t *testing.T) {
	for _, c := range []struct{ constraint, value, spelling, want string }{
		{"string", `true`, `"True"`, `"True"`},
		{"string", `null`, `"NULL"`, `"NULL"`},
		{"bool", `false`, `"FALSE"`, `false`},
		{"any", `true`, `"True"`, `true`},
		{"", `true`, `"True"`, `true`},
		{"set(string)", `[true, true]`, `[null, "TRUE"]`, `[true, "TRUE"]`},
		{"tuple([bool, string])", `[true, true]`, `["True", "True"]`, `[true, "True"]`},
		{
			"map(object({\r\n a = optional(string, \"x\") # why\r\n b = bool\r\n}))",
			`{"k": {"a": false, "b": false, "c": 1}}`, `{"k": {"a": "False", "b": "False"}}`, `{"k": {"a": "False", "b": false, "c": 1}}`,
		},
		// A spelling never brings a value of its own.
		{"string", `false`, `"True"`, `false`},
		{"string", `"a"`, `"b"`, `"a"`},
		{"map(string)", `{}`, `{"a": "True"}`, `{}`},
		{"list(string)", `[true]`, `["True", "True"]`, `[true]`},
		{"list(string)", `null`, `["True"]`, `null`},
		{strings.Repeat("list(", 1<<20), `true`, `"True"`, `true`},
	} {
		got := spelling.Restore(value(t, c.value), value(t, c.spelling), c.constraint)
		if !got.RawEquals(value(t, c.want)) {
			t.Errorf("%s spelt %s as %.80s is %#v", c.value, c.spelling, c.constraint, got)
		}
	}
}

func FuzzRestore(f *testing.F) {
	f.Add("object({a = list(string)})")
	v, spelt := value(f, `{"a": [true]}`), value(f, `{"a": ["True"]}`)
	f.Fuzz(func(t *testing.T, constraint string) {
		if got := spelling.Restore(v, spelt, constraint); !got.RawEquals(v) && !got.RawEquals(spelt) {
			t.Errorf("Restore = %#v", got)
		}
	})
}
