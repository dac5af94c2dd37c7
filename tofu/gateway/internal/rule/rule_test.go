package rule_test

import (
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/dev/limits"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/rule"
)

func eval(source string) (string, error) {
	spec, err := ctyjson.Unmarshal([]byte(`{"big":9007199254740993,"huge":123456789012345678901234567890,"tenth":0.1,"five":5,
		"title":"Ops Team","absent":null,"list":[1,2,3,4,5,6,7,8,9,10],"long":"` + strings.Repeat("x", 70_000) + `"}`))
	if err != nil {
		return "", err
	}
	expression, err := rule.Compile(source, []string{"absent", "big", "five", "huge", "list", "long", "tenth", "title"})
	if err != nil {
		return "", err
	}
	v, err := expression.Eval("shop", spec.AsValueMap())
	if err != nil {
		return "", err
	}
	text, err := ctyjson.Marshal(v)
	return string(text), err
}

func TestResultsAreExact(t *testing.T) {
	for source, want := range map[string]string{
		`spec.big + 1`:                               "9007199254740994",
		`1.0 + spec.big + 1.0`:                       "9007199254740995",
		`spec.huge * 10 + 1`:                         "1234567890123456789012345678901",
		`string(spec.huge)`:                          `"123456789012345678901234567890"`,
		`spec.tenth + 0.2`:                           "0.3",
		`[spec.five / 2, spec.five / 2.0]`:           "[2,2.5]",
		`(spec.five + 2.0) / spec.list[1]`:           "3.5",
		`-spec.huge`:                                 "-123456789012345678901234567890",
		`spec.big > 9007199254740992.0`:              "true",
		`spec.huge % 7 == 0 && "a" < "b"`:            "true",
		`number("0.12345678901234567890123") * 2`:    "0.24691357802469135780246",
		`spec.list.filter(n, n > 8).map(n, n * 2)`:   "[18,20]",
		`{"k": [ns] + [spec.title.lowerAscii()]}`:    `{"k":["shop","ops team"]}`,
		`has(spec.absent) ? "sent" : "none"`:         `"none"`,
		`regex.replace(spec.title, "[^a-z]", "_")`:   `"_ps__eam"`,
		`"%s-%d".format([ns, spec.big])`:             `"shop-9007199254740993"`,
		`spec["title"].replace(" ", "-") != "other"`: "true",
	} {
		if got, err := eval(source); got != want {
			t.Errorf("%s = %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	if !limits.Capped(t, "a rule's expression") {
		return
	}
	for source, want := range map[string]string{
		`0.12345678901234567890123`:     "write number(",
		`spec.titel`:                    `did you mean "title"`,
		`other`:                         "undeclared",
		`spec.five / 0`:                 "division by zero",
		`spec.title + 1`:                "no such overload",
		`double(spec.huge)`:             "no such overload",
		`size(spec.long)`:               "64 KiB",
		strings.Repeat(" ", 4096) + "1": "4096",
		`b"x"`:                          "JSON cannot hold",
		strings.Repeat("spec.list.map(n, ", 7) + "n" + strings.Repeat(")", 7): "cost limit",
		`["x"]` + strings.Repeat(".map(s, s+s+s+s)", 15):                      "too large",
		`[10]` + strings.Repeat(".map(n, n*n)", 15):                           "lies outside",
	} {
		if got, err := eval(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s = %.60s, %v; want an error with %q", source, got, err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`spec.big + 1.5e3 > -.5 ? [ns] : spec.?list.orValue([])`)
	f.Fuzz(func(t *testing.T, source string) {
		if text, err := eval(source); err == nil {
			if _, err := ctyjson.Unmarshal([]byte(text)); err != nil {
				t.Errorf("%s gives %s: %v", source, text, err)
			}
		}
	})
}
