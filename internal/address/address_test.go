package address_test

import (
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/address"
)

func TestEachTextIsAResourceAnAttributeOrNeither(t *testing.T) {
	for _, c := range []struct {
		text, canonical     string
		resource, attribute bool
	}{
		{"aws_instance.web", "aws_instance.web", true, false},
		{`module.db["eu west"].aws_instance.web[0]`, `module.db["eu west"].aws_instance.web[0]`, true, false},
		{`aws_instance.web[0].tags["Name"]`, "aws_instance.web[0].tags.Name", false, true},
		{`aws_instance.web.tags["$${x}"]`, `aws_instance.web.tags["$${x}"]`, false, true},
		{"output.built", "output.built", true, true},
		{"module.db", "module.db", false, false},
		{"data.aws_ami.base.id", "data.aws_ami.base.id", false, false},
		{"aws_instance.web[1.5]", "", false, false},
		{"aws_instance.web[*].id", "", false, false},
		{"aws_instance.web # and more", "", false, false},
		{"aws_instance.\nweb", "", false, false},
		{"aws_instance." + strings.Repeat("w", 2048), "", false, false},
		{"", "", false, false},
	} {
		if got := address.Canonical(c.text); got != c.canonical {
			t.Errorf("Canonical(%.60q) = %q, want %q", c.text, got, c.canonical)
		}
		if _, got := address.Resource(c.text); got != c.resource {
			t.Errorf("Resource(%.60q) reports %t", c.text, got)
		}
		if got := address.IsAttribute(c.text); got != c.attribute {
			t.Errorf("IsAttribute(%.60q) = %t", c.text, got)
		}
	}
}

func FuzzCanonicalIsItsOwnSpelling(f *testing.F) {
	f.Add(`module.db["eu"].aws_instance.web[0].tags["a b"]`)
	f.Add(`a.b["%%{x}\n\u00e9"]`)
	f.Fuzz(func(t *testing.T, text string) {
		once := address.Canonical(text)
		if twice := address.Canonical(once); twice != once && len(once) < 2048 {
			t.Errorf("%q gives %q, and that gives %q", text, once, twice)
		}
	})
}
