package drivers_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/dev/fleet"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

const echoModule = `variable "text" {}
resource "terraform_data" "echo" { input = var.text }
output "text" { value = var.text }
output "password" {
  value     = "planted-password"
  sensitive = true
}
`

// app writes a Workspace of echoModule, and any other documents.
func (m machine) app(spec string, others ...string) string {
	m.write("echo/main.tf", echoModule)
	text := "{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: app}, spec: {module: {source: ./echo}, " + spec + "}}\n"
	return m.write("app.yaml", strings.Join(append(others, text), "\n---\n"))
}

func everyCommandWorks(t *testing.T, s3 testenv.S3) {
	m := newMachine(t, s3.URL("commands"))
	m.run(1, "there is no store", "get")
	plan := m.run(3, `nigari approve app (\w+)`, "apply", "-f", m.app("approval: manual, deletionPolicy: Destroy, vars: {text: one}"))
	m.run(0, "terraform_data.echo", "show", "app")
	m.run(0, "^1 applied", "approve", "app", plan)

	// A pull request's job can only read.
	readOnly := testenv.S3{Endpoint: proxy(t, s3.Endpoint, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			return false
		}
		w.WriteHeader(http.StatusForbidden)
		return true
	})}
	file, plans := m.app("deletionPolicy: Destroy, vars: {text: two}"), filepath.Join(m.dir, "plans.json")
	newMachine(t, readOnly.URL("commands")).run(0, `"one" -> "two"`, "plan", "-f", file, "--out", plans)

	for _, step := range [][2]string{
		{"apply -f FILE --approve PLANS", "^1 applied"},
		{"get", "^app +Ready"},
		{"output app text", `two`},
		{"runs app", "applied"},
		{"logs app", "terraform_data.echo"},
		{"graph", "app"},
		{"refresh", "^1 up to date"},
		{"suspend app --reason why", "^Suspended app"},
		{"exec app -- tofu state list", "^terraform_data.echo$"},
		{"resume app", "^Resumed app"},
		{"state history app", "alice"},
		{"state pull app", `"two"`},
		{"token create bob --role viewer", ""},
		{"audit", "suspend.*why"},
		{"store rekey --new-key KEY", "is encrypted"},
		{"store prune --key KEY", "^Removed"},
		{"store copy STORE COPY", "^Copied"},
		{"store check --store COPY --key KEY", "all are sound"},
		{"delete app --yes --key KEY", "^1 deleted"},
	} {
		args := strings.Fields(step[0])
		for i, arg := range args {
			args[i] = strings.NewReplacer("FILE", file, "PLANS", plans, "STORE", s3.URL("commands"), "COPY", s3.URL("backup"),
				"KEY", "base64key://MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=").Replace(arg)
		}
		m.run(0, step[1], args...)
	}
}

func twoRunners(t *testing.T, s3 testenv.S3) {
	f := fleet.Fleet{Dir: t.TempDir(), Count: 4}
	must(t, f.WriteManifests())
	var printed [2]string
	var runners sync.WaitGroup
	for i := range printed {
		cmd := newMachine(t, s3.URL("fleet")).process(s3, "apply", "-f", f.Manifests())
		runners.Go(func() {
			out, err := cmd.CombinedOutput()
			if printed[i] = string(out); err != nil {
				t.Errorf("runner %d: %v\n%s", i, err, out)
			}
		})
	}
	runners.Wait()
	must(t, f.Check(fleet.Nigari))
	var applied []string
	for _, match := range regexp.MustCompile(`(?m)^(w\d+) +applied`).FindAllStringSubmatch(printed[0]+printed[1], -1) {
		applied = append(applied, match[1])
	}
	slices.Sort(applied)
	if diff := cmp.Diff([]string{"w0000", "w0001", "w0002", "w0003"}, applied); diff != "" {
		t.Errorf("applied (-want +got):\n%s\n%s\n%s", diff, printed[0], printed[1])
	}
}

func stateWith(serial int, text string) []byte {
	return fmt.Appendf(nil, `{"version":4,"terraform_version":"1.6.0","serial":%d,"lineage":"theirs","outputs":{"text":{"value":%q,"type":"string"}},"resources":[]}`, serial, text)
}

func adoptsAndExports(t *testing.T, s3 testenv.S3) {
	m, source, export := newMachine(t, s3.URL("adopting")), s3.URL("old/app.tfstate"), s3.URL("exports/app.tfstate")
	spec := func(text, to string) string {
		return m.app(fmt.Sprintf("vars: {text: %s}, stateFrom: %q, outputs: {exportTo: %q}", text, source, to))
	}
	m.run(1, "StateSourceUnavailable", "plan", "-f", spec("one", export))
	must(t, location.Objects{}.Write(t.Context(), source, stateWith(7, "old"), false))
	if (location.Objects{}).Write(t.Context(), source, stateWith(1, "other"), false) == nil {
		t.Fatal("a write that may not replace an object did")
	}

	// Another store reads each export.
	reader := newMachine(t, s3.URL("reading"))
	reader.run(0, "Stored", "apply", "-f", reader.write("remote.yaml", remoteState("export", export)+remoteState("source", source)))
	for _, text := range []string{"one", "two"} {
		m.run(0, "^1 applied", "apply", "-f", spec(text, export))
		reader.run(0, `\Atext = "`+text+`"\n\z`, "output", "export", "--show-sensitive")
	}
	m.run(0, `"lineage": ?"theirs"`, "state", "pull", "app")

	m.run(1, "did not write", "apply", "-f", spec("two", source))
	reader.run(0, `"old"`, "output", "source")
	must(t, location.Objects{}.Write(t.Context(), source, stateWith(8, "newer"), true))
	m.run(1, "from serial 7 to 8", "apply", "-f", spec("three", export))
}

func remoteState(name, url string) string {
	return fmt.Sprintf("---\n{apiVersion: nigari.dev/v1alpha1, kind: RemoteState, metadata: {name: %s}, spec: {url: %q}}\n", name, url)
}

func remoteStateFailures(t *testing.T, s3 testenv.S3) {
	m := newMachine(t, filepath.Join(t.TempDir(), "store"))
	read := func(url, code string) {
		t.Helper()
		m.run(0, "Stored", "apply", "-f", m.write("remote.yaml", remoteState("legacy", url)))
		m.run(1, "remotestate legacy: "+code+": ", "output", "legacy")
	}
	for code, content := range map[string]string{
		"state_encrypted":   `{"serial":1,"lineage":"l","meta":{},"encrypted_data":"AAAA","encryption_version":"v0"}`,
		"state_unsupported": `{"version":99,"serial":1,"lineage":"l"}`,
		"state_too_large":   `{"version":4,"outputs":{"a":{"type":"string","value":` + strings.Repeat("[", 100_000),
		"state_unreadable":  `{"version":4,"serial":1,"outp`,
	} {
		must(t, location.Objects{}.Write(t.Context(), s3.URL(code), []byte(content), false))
		read(s3.URL(code), code)
	}
	read(s3.URL("absent.tfstate"), "state_not_found")
	read(strings.Replace(s3.URL("a.tfstate"), "//state/", "//missing/", 1), "state_not_found")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	read(s3.URL("state_encrypted"), "state_access_denied")
}

func TestAStoreMovesIntoPostgresAndOut(t *testing.T) {
	server, before, after := testenv.Postgres(t), t.TempDir(), t.TempDir()
	first, second := server.NewStore(t), server.NewStore(t)
	m := newMachine(t, second)
	m.run(1, "there is no store at postgres://postgres:xxxxx@", "get")
	m.run(0, "^1 applied", "apply", "--store", before, "-f", m.app("vars: {text: one}"))
	m.run(0, "^Copied .* to postgres://postgres:xxxxx@", "store", "copy", before, first)
	m.run(0, "^Copied", "store", "copy", first, second)
	m.run(0, "^1 applied", "apply", "-f", m.app("vars: {text: two}"))
	m.run(0, "all are sound", "store", "check")
	m.run(0, "^Copied", "store", "copy", second, after)
	m.run(0, "two", "output", "app", "text", "--store", after)
}
