package modsource_test

import (
	"testing"

	"github.com/nigari-dev/nigari/internal/modsource"
)

var sources = map[string]modsource.Address{
	"./acme/vpc/aws":                                          {Kind: modsource.Path},
	"acme/vpc/aws//modules/endpoints":                         {Kind: modsource.Registry, Host: "registry.opentofu.org", Dir: "modules/endpoints"},
	"tfr://registry.example/acme/vpc/aws?version=1.0.0":       {Kind: modsource.Registry, Host: "registry.example"},
	"github.com/acme/infra//envs/prod?ref=v1":                 {Kind: modsource.Git, Host: "github.com", Dir: "envs/prod"},
	"git@git.example:acme/infra.git":                          {Kind: modsource.Git, Host: "git.example"},
	"https://Files.example:443/vpc.zip//vpc":                  {Kind: modsource.Web, Host: "files.example", Dir: "vpc"},
	"s3::https://s3-eu-west-1.amazonaws.com/bucket/vpc.zip":   {Kind: modsource.Bucket, Host: "s3-eu-west-1.amazonaws.com"},
	"gcs::https://www.googleapis.com/storage/v1/bucket/a.zip": {Kind: modsource.Bucket, Host: "www.googleapis.com"},
}

func TestParse(t *testing.T) {
	for source, want := range sources {
		if got, err := modsource.Parse(source); err != nil || got.Kind != want.Kind || got.Host != want.Host || got.Dir != want.Dir {
			t.Errorf("%s: got %+v and %v, want %+v", source, got, err, want)
		}
	}
}

// FuzzParse holds an address to its host, since that decides who is sent a secret.
func FuzzParse(f *testing.F) {
	for source := range sources {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		first, err := modsource.Parse(source)
		if err != nil {
			return
		}
		if again, err := modsource.Parse(first.String()); err == nil && again.Host != first.Host {
			t.Errorf("%q is at %q, but written as %q it is at %q", source, first.Host, first, again.Host)
		}
	})
}
