package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/nigari-dev/nigari/adapters/provider"
	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const (
	create  = plancheck.ResourceActionCreate
	update  = plancheck.ResourceActionUpdate
	replace = plancheck.ResourceActionDestroyBeforeCreate
)

// TestAcceptance takes each resource through its life. After every step the library checks that
// the plan is empty.
func TestAcceptance(t *testing.T) {
	for binary, host := range map[string]string{"tofu": "registry.opentofu.org", "terraform": "registry.terraform.io"} {
		t.Run(binary, func(t *testing.T) {
			for name, value := range map[string]string{
				"TF_ACC_TERRAFORM_PATH": testenv.Tool(t, binary), "TF_ACC_PROVIDER_HOST": host, "TF_ACC_PROVIDER_NAMESPACE": "hashicorp",
				"TF_CLI_CONFIG_FILE": testenv.CLIConfig(t), "CHECKPOINT_DISABLE": "1",
			} {
				old := os.Getenv(name) // t.Setenv allows no parallel subtests
				sure(t, os.Setenv(name, value))
				t.Cleanup(func() { _ = os.Setenv(name, old) })
			}
			for name, life := range map[string]func(*story){
				"nigari_workspace": workspaceLife, "nigari_provider": providerLife, "nigari_secret": secretLife,
				"nigari_remote_state": remoteStateLife, "nigari_token": tokenLife,
				"nigari_namespace": namespaceLife, "nigari_repository": repositoryLife, "nigari_notification": notificationLife,
			} {
				// These share their code with nigari_provider, which both binaries try.
				if binary != "tofu" && slices.Contains([]string{"nigari_namespace", "nigari_repository", "nigari_notification"}, name) {
					continue
				}
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					s := &story{server: serve(t), kind: name}
					life(s)
					resource.UnitTest(t, resource.TestCase{
						ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){
							"nigari": func() (tfprotov6.ProviderServer, error) { return provider.New(provider.Options{}), nil }, //nolint:unparam // the library asks for this signature
						},
						Steps: s.steps, CheckDestroy: func(*terraform.State) error { return s.gone() },
					})
				})
			}
		})
	}
}

// story collects the steps of one resource, which is named it.
type story struct {
	*server
	kind, block string
	steps       []resource.TestStep
	gone        func() error
}

func (s *story) config(body string) string {
	return fmt.Sprintf("%sresource %q \"it\" {\n%s\n}\n", s.block, s.kind, strings.ReplaceAll(body, ";", "\n"))
}

// step applies a body, after behind has had its way. The plan must have that action.
func (s *story) step(action plancheck.ResourceActionType, body string, behind func(), checks ...resource.TestCheckFunc) {
	s.steps = append(s.steps, resource.TestStep{
		PreConfig: behind, Config: s.config(body), Check: resource.ComposeTestCheckFunc(checks...),
		ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(s.kind+".it", action)}},
	})
}

func (s *story) refuse(body, words string) {
	s.steps = append(s.steps, resource.TestStep{Config: s.config(body), ExpectError: regexp.MustCompile(words)})
}

func (s *story) imports(id string, ignore ...string) {
	s.steps = append(s.steps, resource.TestStep{ResourceName: s.kind + ".it", ImportState: true, ImportStateId: id, ImportStateVerify: true, ImportStateVerifyIgnore: ignore})
}

// holds checks an object on the server.
func holds[T any](s *story, objects client.Objects[T], name string, ok func(*T) bool) resource.TestCheckFunc {
	return func(*terraform.State) error {
		object, _, err := objects.Get(s.t.Context(), key(name))
		if err != nil || !ok(object) {
			return fmt.Errorf("the server has %+v, %w", object, err)
		}
		return nil
	}
}

func noneLeft[T any](s *story, objects client.Objects[T]) func() error {
	return func() error {
		if left, err := objects.List(s.t.Context(), "default", manifest.Selector{}); err != nil || len(left) > 0 {
			return fmt.Errorf("%d are left, %w", len(left), err)
		}
		return nil
	}
}

func deletes[T any](s *story, objects client.Objects[T], name string) func() {
	return func() { s.finish(objects.Delete(s.t.Context(), key(name), client.WriteOptions{})) }
}

func workspaceLife(s *story) {
	s.block, s.gone = s.narrowed(s.kind, "data.nigari_workspace", "data.nigari_workspaces", "data.nigari_search", "data.nigari_workers", "nigari_outputs"), noneLeft(s, s.Workspaces())
	const text = "variable \"n\" {}\nresource \"terraform_data\" \"it\" { input = var.n }\noutput \"id\" { value = terraform_data.it.id }\n"
	dir := moduleOf(s.t, text+`output "n" { value = var.n }`)
	common := fmt.Sprintf(`;module = { source = %q };deletion_policy = "Destroy";labels = { env = "prod" };outputs = { readers = [{ token = "narrow" }, { workspace = "*" }] }`, dir)
	publishes := func(name, want string) resource.TestCheckFunc {
		return func(*terraform.State) error {
			if got, err := s.AllOutputs(s.t.Context(), key(name), false); err != nil || got.Outputs["n"].Raw() != want {
				return fmt.Errorf("got %v, %w; want %s", got, err, want)
			}
			return nil
		}
	}
	s.step(create, `name = "a";vars = { n = 9007199254740993 }`+common, nil, publishes("a", "9007199254740993"),
		resource.TestCheckResourceAttr("data.nigari_workspace.it", "last_apply_result", "Succeeded"),
		resource.TestCheckResourceAttr("data.nigari_workspaces.some", "workspaces.0.ready", "true"),
		resource.TestCheckResourceAttr("data.nigari_workspaces.none", "ids.#", "0"),
		resource.TestCheckResourceAttr("data.nigari_search.owners", "resources.0.workspace", "default//a"),
		resource.TestCheckResourceAttr("data.nigari_search.owners", "resources.0.address", "terraform_data.it"),
		resource.TestCheckResourceAttr("data.nigari_search.owners", "more", "0"),
		resource.TestCheckResourceAttr("data.nigari_search.users", "uses.0.kind", "opentofu"),
		resource.TestCheckResourceAttr("data.nigari_workers.all", "workers.#", "0"),
		resource.TestCheckResourceAttr("data.nigari_outputs.it", "id", "default//a"))
	s.steps[0].Config += `
data "nigari_workspace" "it" { name = nigari_workspace.it.name }
data "nigari_outputs" "it" { workspace = nigari_workspace.it.id }
data "nigari_workspaces" "some" { labels = nigari_workspace.it.labels }
data "nigari_workers" "all" {}
data "nigari_search" "owners" {
  workspace = nigari_workspace.it.name
  type      = "terraform_*"
}
data "nigari_search" "users" {
  namespace  = "*"
  opentofu   = true
  depends_on = [nigari_workspace.it]
}
data "nigari_workspaces" "none" {
  namespace = "*"
  selector  = "env!=${nigari_workspace.it.labels.env}"
}`
	s.imports("a")
	changed := `vars = { n = toset(["x"]) };timeout = "60m";job_poll_interval = "10ms"` + common
	s.step(update, `name = "a";deletion_protection = true;`+changed, func() { write(s.t, dir, "main.tf", text+`output "n" { value = { in = var.n } }`) }, publishes("a", `{"in":["x"]}`))
	s.refuse(`name = "b";`+changed, "has deletion_protection")
	s.step(update, `name = "a";deletion_protection = true;`+changed, func() {
		edit(s.server, s.Workspaces(), "a", func(ws *manifest.Workspace) { ws.Spec.DeletionProtection = false })
	}, holds(s, s.Workspaces(), "a", func(ws *manifest.Workspace) bool { return ws.Spec.DeletionProtection }))
	s.step(update, `name = "a";`+changed, nil)
	s.step(update, `name = "b";moved_from = "a";`+changed, nil, publishes("b", `{"in":["x"]}`))
	s.step(replace, `name = "c";`+changed, nil)
	s.step(create, `name = "c";`+changed, deletes(s, s.Workspaces(), "c"))
}

func providerLife(s *story) {
	s.block, s.gone = s.narrowed(s.kind), noneLeft(s, s.Providers())
	const changed = `;source = "hashicorp/random";config = { big = 9007199254740993, none = null, blocks = [{ a = tolist(["b"]) }] };env = {}`
	configured := holds(s, s.Providers(), "a", func(p *manifest.Provider) bool { return len(p.Spec.Config) == 3 && p.Spec.Alias == "" })
	s.step(create, `name = "a";source = "hashicorp/random";config = { region = "eu" };env = { A = "b" }`, nil)
	s.imports("default//a")
	s.step(update, `name = "a"`+changed, nil, configured)
	s.step(update, `name = "a"`+changed, func() {
		edit(s.server, s.Providers(), "a", func(p *manifest.Provider) { p.Spec.Alias, p.Spec.Config = "other", nil })
	}, configured)
	s.refuse(`name = "a";version = "soon"`, "spec.version")
	s.step(replace, `name = "b"`+changed, nil)
}

func remoteStateLife(s *story) {
	s.block, s.gone = s.narrowed(s.kind), noneLeft(s, s.RemoteStates())
	url := fmt.Sprintf(`;url = "file://%s/vpc.tfstate"`, s.bucket)
	closed := holds(s, s.RemoteStates(), "a", func(r *manifest.RemoteState) bool {
		return r.Spec.Outputs.Readers != nil && len(r.Spec.Outputs.Readers) == 0
	})
	s.step(create, `name = "a";outputs = { readers = [{ workspace = "w", namespace = "n" }, { token = "t", outputs = ["id"] }], sensitive = "share" }`+url, nil)
	s.imports("a")
	s.step(update, `name = "a";outputs = { readers = [] }`+url, nil, closed)
	s.step(update, `name = "a";outputs = { readers = [] }`+url, func() {
		edit(s.server, s.RemoteStates(), "a", func(r *manifest.RemoteState) { r.Spec.Outputs.Readers = nil })
	}, closed)
	s.step(replace, `name = "b"`+url, nil)
}

func namespaceLife(s *story) {
	s.block = s.narrowed(s.kind)
	s.gone = func() error {
		if _, _, err := s.Namespaces().Get(s.t.Context(), key("team-b")); client.CodeOf(err) != client.CodeNotFound {
			return fmt.Errorf("it is left, %w", err)
		}
		return nil
	}
	const rules = `;minimum_approval = "manual";max_runs = 2;timeout = "120m";allow = { urls = ["s3://a/*"], pools = [] }`
	ruled := holds(s, s.Namespaces(), "team-a", func(n *manifest.Namespace) bool { return n.Spec.MaxRuns == 2 && !n.Spec.SecondPerson })
	s.refuse(`name = "default"`, `import\s+it\s+with\s+the\s+ID\s+"default"`)
	s.step(create, `name = "team-a";second_person = true`, nil)
	s.imports("team-a")
	s.step(update, `name = "team-a"`+rules, func() {
		edit(s.server, s.Namespaces(), "team-a", func(n *manifest.Namespace) { n.Spec.RequirePolicy = true })
	}, ruled, holds(s, s.Namespaces(), "team-a", func(n *manifest.Namespace) bool { return !n.Spec.RequirePolicy }))
	s.step(replace, `name = "team-b"`+rules, nil)
}

// allowReceiver lets the namespace name a server that has nothing, and keeps its address in the Secret "hook".
func (s *story) allowReceiver() string {
	receiver := httptest.NewServer(http.NotFoundHandler())
	s.t.Cleanup(receiver.Close)
	edit(s.server, s.Namespaces(), "default", func(n *manifest.Namespace) { n.Spec.Allow.URLs = []string{receiver.URL + "/*"} })
	_, err := s.Secrets().Put(s.t.Context(), &manifest.Secret{
		Metadata: manifest.Metadata{Name: "hook", Namespace: "default"}, Data: map[string][]byte{"url": []byte(receiver.URL + "/events"), "token": []byte("a-token")},
	}, client.WriteOptions{})
	sure(s.t, err)
	return receiver.URL
}

func repositoryLife(s *story) {
	s.block, s.gone = s.narrowed(s.kind), noneLeft(s, s.Repositories())
	body := fmt.Sprintf(`name = "a";url = "%s/acme/infra.git"`, s.allowReceiver())
	s.step(create, body+`;path = "envs";secret_ref = { name = "hook" }`, nil)
	s.imports("a")
	s.step(update, body+`;interval = "60s";prune = true`, nil,
		holds(s, s.Repositories(), "a", func(r *manifest.Repository) bool { return r.Spec.Prune && r.Spec.SecretRef == nil }))
	s.step(create, body, deletes(s, s.Repositories(), "a"))
}

func notificationLife(s *story) {
	s.block, s.gone = s.narrowed(s.kind), noneLeft(s, s.Notifications())
	s.allowReceiver()
	const body = `name = "a";format = "slack";url_from = { secret_ref = { name = "hook", key = "url" } }`
	s.step(create, body+`;selector = "env=prod"`, nil)
	s.imports("a")
	s.refuse(body+`;on = ["exploded"]`, "spec.on")
	s.step(update, body+`;on = ["failed"]`, nil,
		holds(s, s.Notifications(), "a", func(n *manifest.Notification) bool { return len(n.Spec.On) == 1 && n.Spec.Selector == "" }))
}

func secretLife(s *story) {
	s.block, s.gone = s.narrowed(s.kind), noneLeft(s, s.Secrets())
	secret := func(value string) *manifest.Secret {
		return &manifest.Secret{Metadata: manifest.Metadata{Name: "a", Namespace: "default"}, Data: map[string][]byte{"k": []byte(value)}}
	}
	is := func(value string) resource.TestCheckFunc {
		return func(*terraform.State) error {
			if w, err := s.Secrets().Put(s.t.Context(), secret(value), client.WriteOptions{DryRun: true}); err != nil || w.Difference.Action != "none" {
				return fmt.Errorf("it is not %s: %+v, %w", value, w, err)
			}
			return nil
		}
	}
	overwrite := func() {
		_, err := s.Secrets().Put(s.t.Context(), secret("theirs"), client.WriteOptions{})
		sure(s.t, err)
	}
	s.step(create, `name = "a";data = { k = "one" }`, nil, is("one"))
	s.imports("a", "data")
	s.step(update, `name = "a";data = { k = "one" }`, overwrite, is("one"))
	s.step(update, `name = "a";data_wo = { k = "two" };data_wo_version = 1`, nil, is("two"))
	s.step(plancheck.ResourceActionNoop, `name = "a";data_wo = { k = "three" };data_wo_version = 1`, nil, is("two"))
	s.step(update, `name = "a";data_wo = { k = "three" };data_wo_version = 1`, overwrite, is("three"))
	s.step(replace, fmt.Sprintf(`name = "b";from_url = { k = "file://%s/k" };labels = { a = "b" }`, s.bucket), nil)
}

func tokenLife(s *story) {
	s.block = s.narrowed(s.kind)
	status := func(want access.Status) error {
		if token, err := s.Token(s.t.Context(), "a"); err != nil || token.Status != want {
			return fmt.Errorf("got %+v, %w", token, err)
		}
		return nil
	}
	s.gone = func() error { return status(access.Revoked) }
	active := func(*terraform.State) error { return status(access.Active) }
	s.step(create, `name = "a";permissions = ["tokens:read"];lifetime = "1h"`, nil, active, resource.TestCheckResourceAttrSet("nigari_token.it", "secret"))
	s.imports("a", "secret")
	s.step(update, `name = "a";permissions = ["tokens:read"];lifetime = "60m";elevated = false`, nil)
	s.step(replace, `name = "a";permissions = ["tokens:write"]`, nil, active)
	s.step(create, `name = "a";permissions = ["tokens:write"]`, func() { sure(s.t, s.RevokeToken(s.t.Context(), "a")) }, active)
	s.step(replace, `name = "a";roles = ["deployer", "admin"];permissions = ["tokens:write"]`, nil, active)
	s.imports("a", "secret")
}
