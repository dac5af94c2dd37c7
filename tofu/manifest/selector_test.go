package manifest_test

import (
	"testing"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

func TestSelectorMatches(t *testing.T) {
	labels := map[string]string{"env": "prod", "example.com/team": "shop", "blank": ""}
	for text, want := range map[string]bool{
		"": true, "env=prod": true, " env == prod ": true, "env=dev": false, "env!=prod": false, "gone!=x": true,
		"env=prod,example.com/team=shop": true, "env=prod,example.com/team!=shop": false,
		"env": true, "!env": false, "!gone": true, "blank=": true, "gone=": false,
		"env in (dev, prod),blank": true, "env notin (dev,prod)": false, "gone in (x)": false, "gone notin (x)": true,
	} {
		s, err := manifest.ParseSelector(text)
		if err != nil || s.Matches(labels) != want || s.Empty() != (text == "") {
			t.Errorf("%q: matches %v, empty %v, error %v", text, s.Matches(labels), s.Empty(), err)
		}
	}
}

func TestMalformedSelectorsAreRefused(t *testing.T) {
	for _, text := range []string{",", "a=b,", "=b", "a b", "!a=b", "a!=b c=d", "a in (b", "a in b", "a=(b,c)", "a>1"} {
		if _, err := manifest.ParseSelector(text); err == nil {
			t.Errorf("%q passed", text)
		}
	}
}

func FuzzParseSelector(f *testing.F) {
	f.Add("a=b, c notin (d,e),!f")
	f.Fuzz(func(t *testing.T, text string) {
		first, err := manifest.ParseSelector(text)
		if err != nil {
			return
		}
		labels := map[string]string{"a": "b"}
		second, err := manifest.ParseSelector(first.String())
		if err != nil || second.String() != first.String() || second.Matches(labels) != first.Matches(labels) {
			t.Fatalf("%q became %q: %v", first, second, err)
		}
	})
}
