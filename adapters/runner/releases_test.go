//go:build unix

package runner_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testrelease"
	"github.com/nigari-dev/nigari/internal/test/testtree"
)

// publish VERSION puts hashicorp/null into a packed mirror, which it makes the only source.
// That provider appends "VERSION DIRECTORY" to $WORK/started, and then becomes the real one.
func publishProvider(ts *testscript.TestScript, args []string) {
	t, work, version := ts.Value(testKey{}).(testing.TB), ts.Getenv("WORK"), args[0]
	const platform = runtime.GOOS + "_" + runtime.GOARCH
	genuine, err := filepath.Glob(filepath.Join(testenv.Mirror(t), "registry.opentofu.org/hashicorp/null/*", platform, "terraform-provider-*"))
	ts.Check(err)
	archive := string(testtree.Files{
		"terraform-provider-null": fmt.Sprintf("#!/bin/sh\necho %s \"$(cd -P \"${0%%/*}\" && pwd)\" >>'%s/started'\nexec '%s'\n", version, work, genuine[0]),
	}.Zip(t))
	name := "/hashicorp/null/terraform-provider-null_" + version + "_" + platform + ".zip"
	testtree.Files{
		"mirror/registry.opentofu.org" + name: archive,
		"mirror/registry.terraform.io" + name: archive,
		"tofurc":                              fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", work+"/mirror"),
	}.Write(t, work)
	ts.Setenv("TF_CLI_CONFIG_FILE", work+"/tofurc")
}

// releases VERSION... serves OpenTofu under those versions at $RELEASES, with the certificate
// $CA and the signing key $KEY. Each appends "VERSION COMMAND" to $WORK/downloaded when it runs.
func serveReleases(ts *testscript.TestScript, versions []string) {
	t := ts.Value(testKey{}).(testing.TB)
	site := testrelease.Start(t)
	for _, version := range versions {
		site.Tofu(version, testtree.Files{"tofu": fmt.Sprintf(`#!/bin/sh
echo %[1]s "$1" >>'%[2]s/downloaded'
[ "$1" = version ] && echo '{"terraform_version": "%[1]s"}' && exit
exec '%[3]s' "$@"
`, version, ts.Getenv("WORK"), ts.Getenv("TOFU"))}.TarGzip(t))
	}
	ts.Setenv("RELEASES", site.URL)
	ts.Setenv("CA", site.CAFile)
	ts.Setenv("KEY", site.KeyFile)
}

// tool VARIABLE NAME sets the variable to the path of a real program.
func tool(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[0], testenv.Tool(ts.Value(testKey{}).(testing.TB), args[1]))
}
