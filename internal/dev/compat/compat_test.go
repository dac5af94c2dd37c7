package compat_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/dev/compat"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func TestOnlyAdditionsThatBindNobodyAreNoBreak(t *testing.T) {
	const old = `{"paths": {}, "components": {"schemas": {"A": {"properties": {"x": {"type": "string"}}}}}}`
	facts := func(text string) []string {
		doc, err := openapi3.NewLoader().LoadFromData([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return slices.Sorted(slices.Values(compat.OpenAPI(doc)))
	}
	for _, c := range []struct {
		from, to string
		want     []string
	}{
		{`"x":`, `"y": {"required": ["z"], "properties": {"z": {}}}, "x":`, nil},
		{`"x":`, `"y":`, []string{"no longer true: #A has x", "no longer true: #A.x=string"}},
		{`"string"`, `"integer"`, []string{"no longer true: #A.x=string"}},
		{`"properties"`, `"required": ["x"], "properties"`, []string{"newly true: #A requires x"}},
	} {
		if diff := cmp.Diff(c.want, compat.Breaks(facts(old), facts(strings.Replace(old, c.from, c.to, 1)))); diff != "" {
			t.Errorf("%s: %s", c.to, diff)
		}
	}
}

func TestManifestsKeepTheirBaseline(t *testing.T) {
	compat.Check(t, "manifests", slices.Concat(
		compat.Fields("", reflect.TypeFor[manifest.Set]()), compat.Fields("oidc", reflect.TypeFor[oidc.Config]()),
		compat.Fields("sso", reflect.TypeFor[sso.Config]())))
}

func TestRunnerAPIKeepsItsBaseline(t *testing.T) {
	doc, err := openapi3.NewLoader().LoadFromFile(filepath.Join(testenv.Root(), "tofu", "server", "openapi.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	compat.Check(t, "nigari-api", compat.OpenAPI(doc))
}
