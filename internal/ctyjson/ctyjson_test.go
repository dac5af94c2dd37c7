package ctyjson_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/test/ctytest"
)

func TestJSONIsRewrittenExactly(t *testing.T) {
	for input, want := range map[string]string{
		`9007199254740993`:                          `9007199254740993`,
		`3.141592653589793238462643383279502884197`: `3.141592653589793238462643383279502884197`,
		`[0.1, -1.50, 1E+3, 1e-3, -0]`:              `[0.1,-1.5,1000,0.001,-0]`,
		`1e1000`:                                    "1" + strings.Repeat("0", 1000),
		`1e-1000`:                                   "0." + strings.Repeat("0", 999) + "1",
		"\ufeff{\"b\": null,\r\n \"a\": [{}, []]}":  `{"a":[{},[]],"b":null}`,
		`"\uD83C\udf31 \/ e\u0301 \u001b\u009b<"`:   `"🌱 / é \u001b\u009b<"`,
	} {
		v, err := ctyjson.Unmarshal([]byte(input))
		if err != nil {
			t.Fatalf("%s: %v", input, err)
		}
		if got, err := ctyjson.Marshal(v); string(got) != want {
			t.Errorf("%s became %s, %v", input, got, err)
		}
	}
}

func TestNumbersSurvive(t *testing.T) {
	check := func(t rapid.TB, want cty.Value) {
		data, _ := ctyjson.Marshal(want)
		if got, err := ctyjson.Unmarshal(data); err != nil || !got.RawEquals(want) {
			t.Fatalf("%#v came back as %#v, %v", want, got, err)
		}
	}
	rapid.Check(t, func(t *rapid.T) { check(t, ctytest.Number().Draw(t, "number")) })
	for exp := -1000; exp < 1000; exp += 13 {
		check(t, cty.NumberVal(new(big.Float).SetMantExp(big.NewFloat(1).SetPrec(512), exp)))
		check(t, cty.NumberVal(new(big.Float).SetMantExp(big.NewFloat(1), exp)))
	}
}

func TestUnmarshalNamesThePlaceAndNotTheContent(t *testing.T) {
	for input, want := range map[string]string{
		``:                            "line 1, column 1: expected a JSON value, but the document ends",
		"{\n \"secret\": secret}":     "line 2, column 12: expected a JSON value",
		`"secret" 1`:                  "line 1, column 10: expected the end of the document",
		`{"secret":1,"secret":2}`:     "line 1, column 22: an object has the same key twice",
		`{"\u00e9":1,"e\u0301":2}`:    "line 1, column 23: an object has the same key twice",
		"\"secret\xff\"":              "line 1, column 9: a string is not valid UTF-8",
		`"\ud83c"`:                    "line 1, column 8: expected both halves of a surrogate pair",
		`{"secret":[1,1e999999999]}`:  "at [key #1][1]: a number lies outside 1e-1000 to 1e1000",
		`1e-99999999999999999999999`:  "a number lies outside 1e-1000 to 1e1000",
		`1e1001`:                      "a number lies outside 1e-1000 to 1e1000",
		strings.Repeat("9", 100_000):  "a number is longer than 4096 characters",
		strings.Repeat("[", 1000_000): "nested more than 256 levels deep",
	} {
		if _, err := ctyjson.Unmarshal([]byte(input)); err == nil || err.Error() != want {
			t.Errorf("%.40q: got %v, want %s", input, err, want)
		}
	}
}

func TestParseNumberTakesOnlyDecimals(t *testing.T) {
	for _, text := range []string{"", "Inf", "-inf", "1p999999999", "0x10", "1_000", "1 ", "1e", "--1", "1e1e1"} {
		if v, err := ctyjson.ParseNumber(text); !errors.Is(err, ctyjson.ErrInvalid) {
			t.Errorf("%q gave %#v, %v", text, v, err)
		}
	}
}

func TestWhatJSONCannotHoldIsRefusedAndDescribed(t *testing.T) {
	for want, v := range map[string]cty.Value{
		"(known after apply)":   cty.UnknownVal(cty.String),
		"(sensitive value)":     cty.StringVal("secret").Mark("sensitive"),
		"(number out of range)": cty.MustParseNumberVal("1e99999999"),
		"(capsule)":             cty.CapsuleVal(cty.Capsule("c", reflect.TypeFor[int]()), new(int)),
		"\"secret\ufffd\"":      cty.StringVal("secret\xff"),
	} {
		_, err := ctyjson.Marshal(cty.MapVal(map[string]cty.Value{"secret": v}))
		if err == nil || strings.Contains(err.Error(), "secret") || !strings.HasPrefix(err.Error(), "at [key #1]: ") {
			t.Errorf("%s: got error %v", want, err)
		}
		if got := ctyjson.Format(v); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := ctyjson.Marshal(cty.NegativeInfinity); err == nil {
		t.Error("infinity was written")
	}
}

func TestFormatReadsLikeHCL(t *testing.T) {
	got := ctyjson.Format(cty.ObjectVal(map[string]cty.Value{
		"a b":  cty.SetVal([]cty.Value{cty.StringVal("x\n\x1b")}),
		"none": cty.NullVal(cty.String),
		"o":    cty.EmptyObjectVal,
	}))
	want := "{\n  \"a b\" = [\n    \"x\\n\\u001b\",\n  ]\n  none = null\n  o = {}\n}"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFormatIsInert(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := ctytest.Value().Draw(t, "value")
		for _, r := range ctyjson.Format(v) + ctyjson.FormatTyped(v) {
			if r != '\n' && !unicode.IsPrint(r) {
				t.Fatalf("%U is printed", r)
			}
		}
	})
}

// FuzzUnmarshal holds the scanner to encoding/json's idea of syntax and of content.
func FuzzUnmarshal(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e+3,true,false,null,"\u00e9\n\ud83c\udf31"]}`, `01`, `1.`, `-`, `[1,]`, `{"a"}`, `{,}`,
		`"\x"`, `"\u12g4"`, "\"\n\"", `tru`, `[] []`, `"\`, "\xff\xfe1\x00", `1e999999999`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := ctyjson.Unmarshal(data)
		if !utf8.Valid(data) || bytes.HasPrefix(data, []byte("\ufeff")) || len(data) > 9000 {
			return
		}
		scanner := ctyjson.NewScanner(iotest.OneByteReader(bytes.NewReader(data)), ctyjson.Limits{})
		skipped := scanner.Skip() == nil && scanner.End() == nil
		if valid := json.Valid(data); skipped != valid || err == nil && !valid {
			t.Fatalf("valid: %t, skipped: %t, read: %v", valid, skipped, err)
		}
		if err != nil {
			return
		}
		var text string
		if v.Type() == cty.String && (json.Unmarshal(data, &text) != nil || !cty.StringVal(text).RawEquals(v)) {
			t.Fatalf("got %#v, want %q", v, text)
		}
		written, err := ctyjson.Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := ctyjson.Unmarshal(written); err != nil || !again.RawEquals(v) {
			t.Fatalf("%s came back as %#v, %v", written, again, err)
		}
	})
}

func TestLimitsCountOnlyWhatIsKept(t *testing.T) {
	const document = `["ab", "\n", 10]`
	for limits, want := range map[ctyjson.Limits]error{
		{Bytes: 5, Values: 4}: nil,
		{Bytes: 4, Values: 4}: ctyjson.ErrTooLarge,
		{Bytes: 5, Values: 3}: ctyjson.ErrTooLarge,
	} {
		scanner := ctyjson.NewScanner(strings.NewReader(document+document), limits)
		if err := scanner.Skip(); err != nil {
			t.Fatal(err)
		}
		if _, err := scanner.Node(); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", limits, err, want)
		}
	}
}
