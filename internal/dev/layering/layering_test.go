package layering_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

const module = "github.com/nigari-dev/nigari"

// mayImport names, for each public package, the others that it may link, directly or through
// internal packages. Whatever those may link comes with them.
var mayImport = map[string][]string{
	"dag":             nil,
	"outputs":         nil,
	"outputs/tftypes": {"outputs"},
	"oci":             nil,
	"state":           nil,
	"state/filestate": {"state"},
	"state/blobstate": {"state"},
	"state/pgstate":   {"state"},
	"state/httpstate": {"state"},
	"state/statetest": {"state"},
	"auth":            nil,
	"auth/oidc":       {"auth"},
	"auth/access":     {"auth", "state"},
	"auth/issuer":     {"state"},
	"auth/sso":        {"auth/access"},
	"tofu":            nil,
	"tofu/install":    {"oci"},
	"tofu/broker":     {"tofu", "tofu/install"},
	"tofu/cli":        {"outputs"},
	"tofu/module":     {"oci"},
	"tofu/manifest":   {"outputs", "auth"},
	"tofu/run":        {"tofu/broker", "tofu/cli", "tofu/module", "tofu/manifest", "state/httpstate"},

	"tofu/workspace/model":  {"tofu/manifest", "tofu/cli", "state"},
	"tofu/workspace/driver": {"tofu/workspace/model", "tofu/cli"},
	"tofu/workspace":        {"tofu/workspace/driver", "dag", "auth/access"},

	"tofu/local":                   {"tofu/workspace", "tofu/run"},
	"tofu/workspace/workspacetest": {"tofu/local"},

	"tofu/gitops/forge":           nil,
	"tofu/gitops/forge/gitea":     {"tofu/gitops/forge"},
	"tofu/gitops/forge/github":    {"tofu/gitops/forge"},
	"tofu/gitops/forge/gitlab":    {"tofu/gitops/forge"},
	"tofu/gitops/forge/forgetest": {"tofu/gitops/forge"},

	"tofu/server/api": {"tofu/workspace"},

	"tofu/schedule": {"tofu/server/api"},
	"tofu/notify":   {"tofu/workspace", "tofu/review"},
	"tofu/gitops":   {"tofu/gitops/forge", "tofu/local", "tofu/review", "tofu/server/api"},
	"tofu/review":   {"tofu/workspace"},
	"tofu/gateway":  {"tofu", "tofu/install", "auth/access", "outputs", "tofu/manifest"},
	"tofu/server":   {"tofu/server/api", "auth/oidc", "auth/sso", "auth/issuer", "state/httpstate"},

	"adapters/runner/client": {"tofu/server/api", "auth/oidc", "auth/sso", "auth/issuer"},
	"adapters/provider":      {"outputs/tftypes", "tofu/module", "adapters/runner/client"},
}

// heavy are the dependencies that only the listed packages, and programs, may link.
var heavy = map[string][]string{
	"github.com/aws/":             nil,
	"cloud.google.com/go/storage": nil,
	"github.com/Azure/":           nil,
	"github.com/jackc/":           {"state/pgstate"},
	"go.temporal.io/":             {"adapters/runner/temporal"},
	"cel.dev/cel-go":              {"adapters/gateway", "tofu/gateway"},
	"github.com/hashicorp/vault":  {"adapters/gateway", "tofu/gateway"},
}

// onlyFrom names all that some packages may link from outside the standard library.
var onlyFrom = map[string][]string{
	"dag":     {module + "/dag"},
	"state":   {module},
	"auth":    {module},
	"outputs": {module, "github.com/zclconf/go-cty", "golang.org/x/text", "github.com/apparentlymart/go-textseg"},
}

// linked returns the dependencies of each public library package, by its path in the module.
func linked(t *testing.T) map[string][]string {
	cmd := exec.Command("go", "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{join .Deps " "}}{{end}}`, "./...")
	cmd.Dir = testenv.Root()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		if name, ok := public(paths[0]); ok && !strings.HasPrefix(name, "examples") {
			packages[name] = paths[1:]
		}
	}
	if len(packages) < len(mayImport) {
		t.Fatalf("only %d packages were listed", len(packages))
	}
	return packages
}

func public(path string) (name string, ok bool) {
	name, ours := strings.CutPrefix(path+"/", module+"/")
	return strings.TrimSuffix(name, "/"), ours && !strings.Contains(path+"/", "/internal/")
}

func reaches(from, to string) bool {
	return slices.ContainsFunc(mayImport[from], func(next string) bool { return next == to || reaches(next, to) })
}

func TestPackagesImportOnlyWhatTheMapAllows(t *testing.T) {
	for name, deps := range linked(t) {
		_, mapped := mayImport[name]
		if !mapped && name != "" && !strings.HasPrefix(name, "adapters/") {
			t.Errorf("%s is not on the map", name)
		}
		for _, dep := range deps {
			other, ok := public(dep)
			if ok && (mapped && !reaches(name, other) || name == "" && strings.HasPrefix(other, "adapters/")) {
				t.Errorf("%q links %s", name, other)
			}
		}
	}
}

func TestLibraryLinksNoHeavyDependency(t *testing.T) {
	for name, deps := range linked(t) {
		for _, dep := range deps {
			for prefix, users := range heavy {
				if strings.HasPrefix(dep, prefix) && !slices.Contains(users, name) {
					t.Errorf("%q links %s", name, dep)
				}
			}
			host, _, _ := strings.Cut(dep, "/")
			allowed, bounded := onlyFrom[name]
			if bounded && strings.Contains(host, ".") && !slices.ContainsFunc(allowed, func(p string) bool { return strings.HasPrefix(dep, p) }) {
				t.Errorf("%s links %s", name, dep)
			}
		}
	}
}
