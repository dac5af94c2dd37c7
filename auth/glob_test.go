package auth_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/nigari-dev/nigari/auth"
)

func FuzzMatchAgreesWithARegularExpression(f *testing.F) {
	f.Add("repo:acme/*:ref:?ain", "repo:acme/a/b:ref:main")
	f.Add("*é?*[", "aéé[")
	f.Fuzz(func(t *testing.T, glob, text string) {
		got := auth.Match(glob, text)
		pattern, err := regexp.Compile(`(?s)\A` + strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob)) + `\z`)
		if err == nil && utf8.ValidString(text) && got != (text != "" && pattern.MatchString(text)) {
			t.Errorf("%q fits %q: %v", text, glob, got)
		}
	})
}
