package yamlfile_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"pgregory.net/rapid"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

func Example() {
	var config struct {
		Version string `json:"version"`
		Workers int    `json:"workers"`
	}
	documents, _ := yamlfile.Parse("config.yaml", []byte("version: 1.10\nworker: 4\n"))
	_, faults := yamlfile.Decode(documents[0], &config, yamlfile.Options{})
	fmt.Println(config.Version)
	fmt.Println(faults[0])
	// Output:
	// 1.10
	// line 2: unknown field "worker"; did you mean "workers"?
}

// read returns a file's documents as lines of JSON, or else its faults.
func read(name, text string) string {
	documents, faults := yamlfile.Parse(name, []byte(text))
	var lines []string
	for _, document := range documents {
		var v cty.Value
		_, more := yamlfile.Decode(document, &v, yamlfile.Options{})
		data, _ := ctyjson.Marshal(v)
		lines, faults = append(lines, string(data)), append(faults, more...)
	}
	if len(faults) > 0 {
		lines = nil
	}
	for _, fault := range faults {
		lines = append(lines, fault.Error())
	}
	return strings.Join(lines, "\n")
}

func TestUnquotedScalarsStayAsTyped(t *testing.T) {
	want := map[string]string{"~": "null", `"3"`: `"3"`, "!!str 3": `"3"`, "!!float 1.50": "1.5", "'true'": `"true"`}
	want["True"], want["FALSE"], want["Null"], want["'True'"] = "true", "false", "null", `"True"`
	for text := range strings.FieldsSeq("0 3 -3 0.1 -0.5 1.25 18446744073709551617 true false null 1" + strings.Repeat("0", 200)) {
		want[text] = text
	}
	for text := range strings.FieldsSeq("012 007 1.10 1.0 1. .5 -0 +1 1e3 1234e56 0x1f 0o7 1_000 22:30 2027-01-01 1.2.3 .inf .nan " +
		"no NO yes on y tRUE nULL " + strings.Repeat("1234567", 30)) {
		want[text] = `"` + text + `"`
	}
	for text, value := range want {
		if got := read("f.yaml", "- "+text); got != "["+value+"]" {
			t.Errorf("%s: got %s, want [%s]", text, got, value)
		}
	}
}

func TestOrdinaryFormsReadLikeACleanFile(t *testing.T) {
	const clean = "a: é😀/\nb: |\n  x\n  y\n"
	const asJSON = "{\n\t\"a\": \"\\u00e9\\ud83d\\ude00\\/\",\n\t\"b\": \"x\\ny\\n\"\n}"
	must := func(s string, _ error) string { return s }
	for name, text := range map[string]string{
		"bom.yaml":       "\ufeff" + clean,
		"crlf.yaml":      strings.ReplaceAll(clean, "\n", "\r\n") + "\x1a",
		"cr.yaml":        strings.ReplaceAll(clean, "\n", "\r"),
		"joined.yaml":    "# one\n---\n\ufeff" + clean,
		"le.yaml":        must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"be.yaml":        must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"le-bare.yaml":   must(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(clean)),
		"le.json":        must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(asJSON)),
		"32.yaml":        must(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewEncoder().String(clean)),
		"empty.yaml":     "---\n---\n# nothing\n--- # more\n" + clean + "...\n---\nnull\n---",
		"directive.yaml": "%YAML 1.2\n---\n" + clean,
		"flow.yaml":      `{a: é😀/, b: "x\ny\n",}`,
		"merge.yaml":     "b: &b \"x\\ny\\n\"\n<<: [{a: é😀/}, {a: *b, b: lost}]\n",
		"tabs.JSON":      asJSON,
		"json.yaml":      asJSON,
		"marked.yaml":    "---\n" + asJSON,
	} {
		if got, want := read(name, text), `{"a":"é😀/","b":"x\ny\n"}`; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestFaultsNameTheirLineAndCause(t *testing.T) {
	laughs := []byte("a0: &a0 [x, x]\n")
	for i := range 40 {
		laughs = fmt.Appendf(laughs, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	nest := func(n int, inner string) string { return strings.Repeat("[", n) + inner + strings.Repeat("]", n) }
	for _, tc := range []struct{ name, text, want string }{
		{"f.yaml", "a: 1\nb: 2\na: 3", `line 3: duplicate key "a" in the document; the first is on line 1`},
		{"f.json", "{\"a\": 1,\n\"a\": 2}", `line 2: duplicate key "a"`},
		{"f.yaml", "<<: {a: 1, a: 2}", `line 1: duplicate key "a"`},
		{"f.yaml", "é: 1\ne\u0301: 2", "line 2: duplicate key"},
		{"f.yaml", "a:\n\tb: 1", "line 2: invalid YAML: found character that cannot start any token; indent with spaces"},
		{"f.yaml", "a:\u00a0b\nc: d", "no-break space"},
		{"f.yaml", "a: 1\nb: \"open\nc: 2\nd: 3\n", "line 2: invalid YAML: found unexpected end of stream"},
		{"f.yaml", "a: 1\nb: [1\nc: 2\n", "line 2: invalid YAML: did not find expected ','"},
		{"f.yaml", "a: b: c\n---\nok: 1\n---\nd: @", "line 5: invalid YAML"},
		{"f.yaml", "a: 1\nb: \x1b[0m", "line 2: invalid YAML: this line has a control character"},
		{"f.yaml", "a: 1\nb: caf\xe9", "line 2: this line is not UTF-8"},
		{"f.yaml", "\xff\xfea\x00:", "damaged UTF-16"},
		{"f.yaml", "a: {{ .Values.a }}", "line 1: a key must be text"},
		{"f.yaml", "a: !Ref b", "line 1: a tag is unknown"},
		{"f.yaml", "a: &a [*a]", "line 1: an alias lies inside its own anchor"},
		{"f.yaml", "a: &a 1\n---\nb: *a", "line 3: invalid YAML: an alias has no anchor"},
		{"f.yaml", "<<: 1", "line 1: the merge key << takes a map"},
		{"f.yaml", "{a: 1}\n{b: 2}", "line 2: invalid YAML"},
		{"f.json", "{\n\"a\": 1,\n}", "line 3: invalid JSON: unexpected closing bracket"},
		{"f.json", "{\n\"a\": 1\n\"b\": 2}", "line 3: invalid JSON: expected a comma"},
		{"f.json", "{\n// note\n}", "line 2: invalid JSON: JSON has no comments"},
		{"f.json", `{"a": [1`, "line 1: invalid JSON: the file ends"},
		{"f.json", `{"a": "\ud83d"}`, "half of a surrogate pair"},
		{"f.json", `[1e999999999]`, "out of range"},
		{"f.yaml", string(laughs), "with aliases expanded"},
		{"f.yaml", "a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 600) + "]", "with aliases expanded"},
		{"f.json", nest(101, ""), "nested more than 100"},
		{"f.yaml", "a: " + nest(100, ""), "nested more than 100"},
		{"f.yaml", "a: " + nest(20_000, ""), "nested more than 100"},
		{"f.yaml", "a: &a " + nest(60, "") + "\nb: " + nest(60, "*a"), "line 2: nested more than 100"},
		{"f.yaml", strings.Repeat("#", yamlfile.MaxSize+1), "larger than 8 MiB"},
		{"f.yaml", nest(1, strings.Repeat("1,", 1_000_001)), "more than 1000000 lines and values"},
	} {
		if got := read(tc.name, tc.text); !strings.Contains(got, tc.want) {
			t.Errorf("%.60q:\n got %.200s\nwant %s", tc.text, got, tc.want)
		}
	}
}

func TestDecodeFillsWhatItCanAndReportsTheRest(t *testing.T) {
	type config struct {
		On    bool              `json:"on"`
		Off   bool              `json:"off"`
		Count int               `json:"count"`
		Names []string          `json:"names"`
		Env   map[string]string `json:"env"`
		Gone  *struct{}         `json:"gone"`
	}
	documents, _ := yamlfile.Parse("f.yaml", []byte("on: True\noff: no\ncount: 1.5\nnames:\n- 007\n- [x]\nenv: {A: 1.10, B: }\ngone:\nstatus: 1\nzebra: 1\n"))
	var got config
	lines, faults := yamlfile.Decode(documents[0], &got, yamlfile.Options{Ignore: []string{"status"}})
	if diff := cmp.Diff(config{On: true, Names: []string{"007", ""}, Env: map[string]string{"A": "1.10"}}, got); diff != "" {
		t.Error(diff)
	}
	want := []*yamlfile.Error{
		{Line: 2, Path: "off", Message: "off must be true or false, not text"},
		{Line: 3, Path: "count", Message: "count must be a whole number that fits 64 bits"},
		{Line: 6, Path: "names[1]", Message: "names[1] must be text, not a list"},
		{Line: 7, Path: "env.B", Message: `"B" in env has no value; write "" for empty text, and quote null, ~, commas and a leading #`},
		{Line: 10, Message: `unknown field "zebra"; the document has on, off, count, names, env, gone`},
	}
	if diff := cmp.Diff(want, faults); diff != "" {
		t.Error(diff)
	}
	if lines["names[0]"] != 5 || lines["env.A"] != 7 {
		t.Errorf("lines = %v", lines)
	}
}

func checkEncodes(t interface{ Fatalf(string, ...any) }, text string) {
	v := map[string]any{text: []any{text, map[string]string{"k": text}}}
	data, err := yamlfile.Encode(v)
	asJSON, _ := json.Marshal(v)
	if got, want := read("f.yaml", string(data)), read("f.json", string(asJSON)); err != nil || got != want {
		t.Fatalf("%q was written as\n%s(%v) and read as %s", text, data, err, got)
	}
}

func TestAnyTextSurvivesEncode(t *testing.T) {
	pieces := []string{"a", "1", " ", "\n", "\t", "\r", "#", ": ", "-", "---", "...", "<<", "'", `"`, `\`, "null", "\u0085", "\u2028", "\ufeff", "\ufffd", "\x00", "😀", strings.Repeat("long ", 220)}
	rapid.Check(t, func(t *rapid.T) {
		checkEncodes(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), ""))
	})
}

func FuzzEncode(f *testing.F) {
	for _, seed := range []string{"", "<<", "a\n---\nb", "a\n b \n", "no", "a: b #c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkEncodes(t, text) })
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &x [1, {b: ~}]\nc: {<<: {d: *x}}\n---\n- |\n  e\n", `{"a": [1.50, "\u00e9"]} {}`, "\xff\xfea\x00", "? !!int 1\n: !!str"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for range yamlfile.NewOutline(data).Values("a") {
			continue
		}
		documents, _ := yamlfile.Parse("f", data)
		for _, document := range documents {
			var v cty.Value
			if _, faults := yamlfile.Decode(document, &v, yamlfile.Options{}); len(faults) > 0 {
				continue
			}
			want, err := ctyjson.Marshal(v)
			if err != nil {
				t.Fatal(err)
			}
			written, err := yamlfile.Encode(json.RawMessage(want))
			if got := read("f.yaml", string(written)); err != nil || got != string(want) {
				t.Fatalf("%s was written as\n%s(%v) and read as %s", want, written, err, got)
			}
		}
	})
}
