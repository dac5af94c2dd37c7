package main

import (
	"errors"
	"os"
	"testing"
	"testing/fstest"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestARotatedSecretMakesARunDue(t *testing.T) {
	dir, secrets := t.TempDir(), fstest.MapFS{}
	if err := os.CopyFS(dir, fstest.MapFS{
		"db/main.tf": {Data: []byte("variable \"password\" {}\nresource \"terraform_data\" \"db\" { input = var.password }\n")},
		"db.yaml": {Data: []byte("apiVersion: nigari.dev/v1alpha1\nkind: Workspace\nmetadata: {name: db}\n" +
			"spec: {module: {source: ./db}, varsFrom: [{secretRef: {name: db, key: password}}]}\n")},
	}); err != nil {
		t.Fatal(err)
	}
	o := nigari.Options{Store: t.TempDir(), CacheDir: t.TempDir(), Create: true, Tofu: testenv.Tool(t, "tofu"), Secrets: folder{secrets}}
	if _, err := apply(t.Context(), o, []string{dir}); !errors.Is(err, workspace.ErrNotFound) {
		t.Fatalf("with no secret: %v", err)
	}
	for _, step := range []struct {
		password string
		want     workspace.Outcome
	}{{"the-first", workspace.Applied}, {"the-first", workspace.Unchanged}, {"the-second", workspace.Applied}} {
		secrets["default/db/password"] = &fstest.MapFile{Data: []byte(step.password)}
		if report, err := apply(t.Context(), o, []string{dir}); err != nil || report[0].Outcome != step.want {
			t.Fatalf("want %s: %+v, %v", step.want, report, err)
		}
	}
}
