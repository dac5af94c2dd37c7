package oci_test

import (
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/oci"
)

var someDigest = "sha256:" + strings.Repeat("ab", 32)

func TestParseReference(t *testing.T) {
	for address, want := range map[string]oci.Reference{
		"oci://host/a/":                     {Registry: "host", Repository: "a"},
		"oci://host:5000/a/b:1.0":           {Registry: "host:5000", Repository: "a/b", Tag: "1.0"},
		"oci://[::1]:5000/a//x/y/?tag=v1":   {Registry: "[::1]:5000", Repository: "a", Dir: "x/y", Tag: "v1"},
		"oci://host/a?digest=" + someDigest: {Registry: "host", Repository: "a", Digest: someDigest},
		"oci://host/a:v1@" + someDigest:     {Registry: "host", Repository: "a", Tag: "v1", Digest: someDigest},
		"oci://host/a:v1//x":                {Registry: "host", Repository: "a", Tag: "v1", Dir: "x"},
	} {
		if got, err := oci.ParseReference(address); got != want {
			t.Errorf("%s: got %#v, %v", address, got, err)
		}
	}
}

func TestParseReferenceRefuses(t *testing.T) {
	for address, want := range map[string]string{
		"host/a":                       "oci://HOST/REPOSITORY",
		"oci://host":                   "no repository",
		"oci:///a":                     "no valid host",
		"oci://host/Acme":              "lower-case",
		"oci://host/a/../b":            "not a repository name",
		"oci://host/a:":                "empty",
		"oci://host/a?tag=":            "empty",
		"oci://host/a:v1+2":            "not a tag",
		"oci://host/a@sha256:ab":       "not a digest",
		"oci://host/a:v1?tag=v2":       "more than one",
		"oci://host/a?tag=a&digest=b":  "more than one",
		"oci://host/a?ref=v1":          `unknown argument "ref"`,
		"oci://host/a//../b":           "outside",
		"oci://host/a//b:v1":           "before the //",
		"oci://me:hunter2@host/a":      "no credentials",
		"oci://me:hunter2/more@host/a": "no credentials",
	} {
		_, err := oci.ParseReference(address)
		wantError(t, err, nil, want)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes a password: %v", err)
		}
	}
}

func FuzzParseReference(f *testing.F) {
	f.Add("oci://host:5000/a/b//c?tag=1")
	f.Add("oci://host/a@" + someDigest)
	f.Fuzz(func(t *testing.T, address string) {
		ref, err := oci.ParseReference(address)
		if err != nil {
			return
		}
		if ref.Digest != "" {
			ref.Tag = ""
		}
		if again, err := oci.ParseReference(ref.String()); again != ref {
			t.Errorf("%#v prints as %s, which reads as %#v, %v", ref, ref, again, err)
		}
	})
}
