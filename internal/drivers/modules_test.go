package drivers_test

import (
	"strings"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
	"gocloud.dev/blob"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/module"
)

func moduleArchive(t *testing.T) []byte {
	return testtree.Files{"vpc/main.tf": `output "id" { value = 1 }`}.Zip(t)
}

// checkModuleSource fetches a module with a pull secret, and again as it was pinned.
func checkModuleSource(t *testing.T, o module.Options, ref module.Ref) {
	t.Helper()
	fetch := func(ref module.Ref) (*module.Module, error) {
		o.CacheDir = t.TempDir()
		return module.NewFetcher(o).Fetch(t.Context(), ref)
	}
	first, err := fetch(ref)
	if err != nil {
		t.Fatal(err)
	}
	pinned := first.Pinned
	if _, err := fetch(pinned); err == nil || !strings.Contains(err.Error(), "allow.urls") {
		t.Errorf("with no secret and nothing lent: %v", err)
	}
	pinned.PullSecret = ref.PullSecret
	if again, err := fetch(pinned); err != nil || again.Digest != pinned.Digest || len(again.Declared.Outputs) != 1 {
		t.Errorf("as %+v: %+v, %v", pinned, again, err)
	}
}

func TestAModuleInS3(t *testing.T) {
	server := testenv.SeaweedFS(t)
	testenv.Setenv(t, server.Env)
	bucket, err := blob.OpenBucket(t.Context(), server.URL(""))
	if err != nil {
		t.Fatal(err)
	}
	defer bucket.Close()
	if err := bucket.WriteAll(t.Context(), "vpc.zip", moduleArchive(t), nil); err != nil {
		t.Fatal(err)
	}
	checkModuleSource(t, module.Options{}, module.Ref{
		Source:     "s3::" + server.Endpoint + "/state/vpc.zip//vpc",
		PullSecret: map[string][]byte{"aws_access_key_id": []byte("test"), "aws_secret_access_key": []byte("test-secret")},
	})
}

func TestAModuleInGoogleCloudStorage(t *testing.T) {
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, InitialObjects: []fakestorage.Object{
		{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "modules", Name: "vpc.zip"}, Content: moduleArchive(t)},
	}})
	if err != nil {
		t.Fatal(err)
	}
	checkModuleSource(t, module.Options{Transport: server.HTTPClient().Transport}, module.Ref{
		Source:     "gcs::https://www.googleapis.com/storage/v1/modules/vpc.zip//vpc",
		PullSecret: map[string][]byte{"token": []byte("test")},
	})
}
