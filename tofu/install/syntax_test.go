package install

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/nigari-dev/nigari/internal/cliconfig"
)

// These parsers are fuzzed from inside, since an Installer would act on what they read.

func FuzzConfiguration(f *testing.F) {
	f.Add(`provider_installation { oci_mirror { repository_template = "r/${{"a.b" = "c"}[hostname]}/${namespace}/${type}" } }`)
	f.Add(`{"credentials": {"a.example": {"token": "x"}}}`)
	f.Add(`host "a" { services = { "providers.v1" = "\777" } }`)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := loadConfig(nil, ".")
		if err != nil {
			t.Fatal(err)
		}
		file, err := cliconfig.Parse("tofurc", []byte(text))
		if err == nil {
			err = c.decode(file)
		}
		if err != nil && !strings.Contains(err.Error(), "tofurc") {
			t.Errorf("%q names no place", err)
		}
		for _, m := range c.methods {
			m.open(New(Options{}), c, Address{"a.b", "c", "d"})
		}
	})
}

func FuzzSums(f *testing.F) {
	f.Add(strings.Repeat("aB", 32) + " *name.zip\r\n\nrubbish")
	f.Fuzz(func(t *testing.T, text string) {
		for name, hash := range parseSums([]byte(text)) {
			if len(hash) != len("zh:")+64 || name == "" || !strings.Contains(text, name) {
				t.Errorf("%q has %q", name, hash)
			}
		}
	})
}

func TestBuiltInKeyIsTheOneThatOpenTofuPublishes(t *testing.T) {
	keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(releaseKey))
	if err != nil || len(keys) != 1 {
		t.Fatal(keys, err)
	}
	if got := fmt.Sprintf("%X", keys[0].PrimaryKey.Fingerprint); got != "E3E6E43D84CB852EADB0051D0C0AF313E5FD9F80" {
		t.Errorf("fingerprint %s", got)
	}
}
