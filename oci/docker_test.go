package oci_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/oci"
)

func TestAgainstDockerRegistry(t *testing.T) {
	t.Parallel()
	r := testregistry.StartDocker(t)
	trusting := oci.Options{CacheDir: t.TempDir(), CAFiles: []string{r.CAFile}}
	client := oci.NewClient(trusting).As("shop", r.Secret())
	tree := files{
		"main.tf": "-> sub/text.tf", "sub/text.tf": `output "text" { value = file("${path.module}/text") }`,
		"text": "top", "sub/text": "sub",
	}
	digest := push(t, client, tree.Dir(t), at(r.Host, "v1"))

	t.Run("plain tofu uses what was pushed", func(t *testing.T) {
		sub := pinned(r.Host, digest)
		sub.Dir = "sub"
		dir := files{"main.tf": fmt.Sprintf(`
			module "a" { source = %q }
			module "b" { source = %q }
			output "both" { value = "${module.a.text}+${module.b.text}" }`, at(r.Host, "v1"), sub)}.Dir(t)
		r.Run(t, dir, "tofu", "init")
		if output := r.Run(t, dir, "tofu", "apply", "-auto-approve", "-no-color"); !strings.Contains(output, `both = "top+sub"`) {
			t.Error(output)
		}
	})
	t.Run("refusals", func(t *testing.T) {
		wantRefusal(t, oci.Options{}, at(r.Host, "v1"), nil, "unknown authority", "--registry-ca")
		wantRefusal(t, oci.Options{CAFiles: []string{"testdata/greeting/main.tf"}}, at(r.Host, "v1"), nil, "no PEM certificate")
		wantRefusal(t, trusting, at(r.Host, "v1"), oci.ErrUnauthorized)
		_, err := client.As("shop", login(testregistry.Username, "wrong")).Push(t.Context(), simple.Dir(t), at(r.Host, "v2"))
		wantError(t, err, oci.ErrUnauthorized)
		_, err = client.Fetch(t.Context(), at(r.Host, "v11"))
		wantError(t, err, oci.ErrNotFound, "the nearest are v1")
		_, err = client.Fetch(t.Context(), oci.Reference{Registry: r.Host, Repository: "other"})
		wantError(t, err, oci.ErrNotFound, "no repository other")
	})
}
