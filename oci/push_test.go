package oci_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/oci"
)

func push(t testing.TB, client *oci.Client, dir string, ref oci.Reference) string {
	t.Helper()
	digest, err := client.Push(t.Context(), dir, ref)
	if err != nil {
		t.Fatal(err)
	}
	return digest
}

func TestPushIsReproducibleAndLeavesOutWhatIsPrivate(t *testing.T) {
	t.Parallel()
	r, client := testregistry.Start(t), newClient(t)
	clean := files{"main.tf": "# main", "versions.tf": "# shared", "bin/run": "#!/bin/sh", ".terraformignore": "*.log"}
	first := push(t, client, clean.Dir(t), at(r.Host, "v1"))

	used := files{
		"versions.tf": "# shared", "m/versions.tf": "-> ../versions.tf", "m/main.tf": "# main", "m/bin/run": "#!/bin/sh", "m/.terraformignore": "*.log",
		"m/debug.log": "", "m/terraform.tfstate": "", "m/.terraform/x": "", "m/.git/HEAD": "", "m/app.yaml": "apiVersion: nigari.dev/v1alpha1",
	}.Dir(t) + "/m"
	if err := errors.Join(os.Chmod(used+"/main.tf", 0o600), os.Chtimes(used+"/main.tf", time.Unix(1, 0), time.Unix(1, 0))); err != nil {
		t.Fatal(err)
	}
	if second := push(t, client, used, at(r.Host, "v2")); second != first {
		t.Errorf("the same files gave %s and %s", first, second)
	}
	if n := r.Count("PUT /v2/acme/app/blobs"); n != 2 {
		t.Errorf("%d uploads, want one of the configuration and one of the layer", n)
	}
	if info, err := os.Stat(wantFiles(t, client, pinned(r.Host, first), clean).Root + "/bin/run"); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the run bit is lost: %v", err)
	}
}

func TestPushRefusesBeforeItSendsAnything(t *testing.T) {
	t.Parallel()
	r, client := testregistry.Start(t), oci.NewClient(oci.Options{Limits: oci.Limits{Bytes: 5}})
	_, err := client.Push(t.Context(), files{"README": ""}.Dir(t), at(r.Host, "v1"))
	wantError(t, err, oci.ErrNotModule)
	_, err = client.Push(t.Context(), simple.Dir(t), at(r.Host, "v1"))
	wantError(t, err, oci.ErrTooLarge, "main.tf", ".terraformignore")
	_, err = client.Push(t.Context(), t.TempDir()+"/missing", at(r.Host, "v1"))
	wantError(t, err, nil, "no such directory")
	_, err = client.Push(t.Context(), simple.Dir(t), pinned(r.Host, someDigest))
	wantError(t, err, nil, "no digest")
	if n := r.Count(""); n > 0 {
		t.Errorf("%d requests", n)
	}
}

func TestProgressRunsFromNothingToTheTotal(t *testing.T) {
	t.Parallel()
	r, reports := testregistry.Start(t), make(chan oci.Progress, 1000)
	client := oci.NewClient(oci.Options{CacheDir: t.TempDir(), Progress: func(p oci.Progress) { reports <- p }})
	ref := at(r.Host, "v1")
	for _, transfer := range []func(){func() { push(t, client, simple.Dir(t), ref) }, func() { wantFiles(t, client, ref, simple) }} {
		transfer()
		var all []oci.Progress
		for len(reports) > 0 {
			all = append(all, <-reports)
		}
		if len(all) < 2 || all[0].Done != 0 || all[len(all)-1].Done != all[0].Total || all[0].Reference != ref {
			t.Errorf("reports: %+v", all)
		}
	}
}
