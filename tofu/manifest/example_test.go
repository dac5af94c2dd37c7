package manifest_test

import (
	"fmt"
	"log"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

func Example() {
	set, err := manifest.Parse("app.yaml", []byte(`
apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: app}
spec:
  module: {source: oci://registry.example/acme/app, tag: 1.10}
  vars: {account: 012345670123, replicas: 3}
  varsFrom:
    - workspaceOutputRef: {name: network, output: subnet_id}
`), manifest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	app := set.Workspaces[0]
	fmt.Println(app.Metadata.Key(), app.Spec.Module.Tag, app.Spec.Vars["account"].AsString())
	fmt.Println(app.Errorf("spec.varsFrom[0]", "no Workspace is named %q", "network"))
	// Output:
	// default//app 1.10 012345670123
	// app.yaml:9: workspace app: no Workspace is named "network"
}

func ExampleErrors() {
	_, err := manifest.Parse("app.yaml", []byte(`
apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: app}
spec:
  module: {source: ./app}
  dependOn: [{name: network}]
  refresh: {interval: 30s}
`), manifest.Options{})
	fmt.Println(err)
	// Output:
	// app.yaml:7: workspace app: unknown field "dependOn"; did you mean "dependsOn"?
	// app.yaml:8: workspace app: spec.refresh.interval must be at least 1m, not 30s; leave it out for no periodic run
}

func ExampleYAML() {
	data, err := manifest.YAML(manifest.Provider{
		APIVersion: manifest.APIVersion,
		Kind:       manifest.KindProvider,
		Metadata:   manifest.Metadata{Name: "aws"},
		Spec:       manifest.ProviderSpec{Env: map[string]string{"COUNTRY": "NO", "NOTE": "two\nlines\n"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", data)
	// Output:
	// apiVersion: nigari.dev/v1alpha1
	// kind: Provider
	// metadata:
	//   name: aws
	// spec:
	//   env:
	//     COUNTRY: "NO"
	//     NOTE: |
	//       two
	//       lines
}
