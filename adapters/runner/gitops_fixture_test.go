//go:build unix

package runner_test

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testgitea"
)

// team is a repository on a real Gitea, with the people who work on it and the servers that follow it.
type team struct {
	testing.TB
	gitea         *testgitea.Server
	ada, bob, bot *testgitea.User
	repo, dir     string
	address       string // of the first server
	env           []string
	servers       []*exec.Cmd
	// limited makes the forge refuse the server's next write, for its rate limit.
	limited atomic.Bool
}

func done[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (t *team) check(err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

const echoModule = `
variable "in" { default = "" }
variable "fail" { default = false }
resource "terraform_data" "it" { input = var.in }
resource "terraform_data" "failure" {
  count = var.fail ? 1 : 0
  provisioner "local-exec" { command = "echo '@everyone fixes #1\n/close'; false" }
}
output "out" { value = var.in }
`

// tofuWrapper notes each start. The first command to find a file hold-COMMAND takes it, and waits until it is removed.
const tofuWrapper = `#!/bin/sh
echo "$1 $PWD" >>%[1]s/calls
if [ -e %[1]s/hold-$1 ] && mv %[1]s/hold-$1 %[1]s/held 2>/dev/null; then
  echo $$ >%[1]s/held
  while [ -e %[1]s/held ]; do sleep 0.05; done
fi
exec %[2]s "$@"
`

func unit(name, spec string) string {
	return fmt.Sprintf("{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: %s}, spec: {%s}}", name, spec)
}

// newTeam applies a Repository whose main branch has the files.
func newTeam(tb testing.TB, files map[string]string) *team {
	t := &team{TB: tb, gitea: testgitea.New(tb), dir: tb.TempDir()}
	t.ada, t.bob, t.bot = done(t.gitea.AddUser("ada")), done(t.gitea.AddUser("bob")), done(t.gitea.AddUser("bot"))
	t.repo = done(t.ada.CreateRepository("infra"))
	t.check(cmp.Or(t.ada.AddCollaborator(t.repo, t.bob, "write"), t.ada.AddCollaborator(t.repo, t.bot, "admin")))
	files["m/main.tf"] = echoModule
	files["envs/nigari.defaults.yaml"] = "{apiVersion: nigari.dev/v1alpha1, kind: Defaults, spec: {workspace: {module: {source: ../m}, deletionPolicy: Destroy}}}"
	t.push("main", files)

	listener := done(net.Listen("tcp", "127.0.0.1:0"))
	t.address = listener.Addr().String()
	t.check(listener.Close())
	wrapper := filepath.Join(t.dir, "tofu")
	t.check(os.WriteFile(wrapper, fmt.Appendf(nil, tofuWrapper, t.dir, testenv.Tool(tb, "tofu")), 0o700))
	t.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.dir, "USER=alice", "NIGARI_TOFU=" + wrapper, "NIGARI_TOFU_MIRROR=off", unisolated,
		"NIGARI_ADMIN_TOKEN=a-token-for-the-operator", "NIGARI_TOKEN=a-token-for-the-operator", "NIGARI_CACHE_DIR=" + filepath.Join(t.dir, "cache"),
	}
	proxy := httputil.NewSingleHostReverseProxy(done(url.Parse(t.gitea.URL)))
	proxy.ErrorLog = log.New(io.Discard, "", 0) // a killed server abandons its requests
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && strings.HasPrefix(r.URL.Path, "/api/") && t.limited.Swap(false) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	tb.Cleanup(front.Close)
	t.serve(t.address)
	tb.Cleanup(t.kill)
	t.check(t.ada.AddWebhook(t.repo, t.webhook(), "the-webhook-secret"))
	t.check(os.WriteFile(filepath.Join(t.dir, "repository.yaml"), fmt.Appendf(nil, `
{apiVersion: nigari.dev/v1alpha1, kind: Namespace, metadata: {name: default}, spec: {secondPerson: true, allow: {urls: ["%s/*"]}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: forge}, stringData: {token: %s, webhookSecret: the-webhook-secret}}
---
apiVersion: nigari.dev/v1alpha1
kind: Repository
metadata: {name: infra}
spec: {url: "%s", path: envs, secretRef: {name: forge}, interval: 1h, prune: true, forge: gitea, pullRequests: {requireReview: true}}
`, front.URL, t.bot.Token, front.URL+"/"+t.repo+".git"), 0o600))
	t.expect("apply -f repository.yaml", "")
	t.expect("sync infra", `infra is at \w+ by ada`)
	return t
}

// configure applies the Repository's manifests again, with some of their text replaced.
func (t *team) configure(oldNew ...string) {
	t.Helper()
	text := strings.NewReplacer(oldNew...).Replace(string(done(os.ReadFile(filepath.Join(t.dir, "repository.yaml")))))
	t.check(os.WriteFile(filepath.Join(t.dir, "changed.yaml"), []byte(text), 0o600))
	t.expect("apply --yes -f changed.yaml", "")
}

// hold returns once start has led to a command of OpenTofu's, which then waits until release is called.
func (t *team) hold(command string, start func()) (pid int, release func()) {
	t.Helper()
	held := filepath.Join(t.dir, "held")
	t.check(os.WriteFile(filepath.Join(t.dir, "hold-"+command), nil, 0o600))
	start()
	text := t.await(`(\d+)\n`, func() string { data, _ := os.ReadFile(held); return string(data) })[1]
	return done(strconv.Atoi(text)), func() { t.check(os.Remove(held)) }
}

func (t *team) webhook() string {
	return "http://" + t.address + "/api/v1/namespaces/default/repositories/infra/webhook"
}

func (t *team) serve(address string) {
	log := done(os.CreateTemp(t.dir, "serve-*.log"))
	defer log.Close()
	server := exec.Command("nigari", "serve", "--listen", address, "--lease", "3s", "--public-url", "http://"+t.address)
	server.Dir, server.Env, server.Stdout, server.Stderr = t.dir, t.env, log, log
	t.check(server.Start())
	t.servers = append(t.servers, server)
	done(awaitServer(log.Name(), nil))
}

func (t *team) kill() {
	for _, server := range t.servers {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	t.servers = nil
}

func (t *team) nigari(command string) string {
	cmd := exec.Command("nigari", strings.Fields(command)...)
	cmd.Dir, cmd.Env = t.dir, append(t.env, "NIGARI_SERVER=http://"+t.address)
	output, _ := cmd.CombinedOutput()
	return string(output)
}

// expect runs a command once.
func (t *team) expect(command, pattern string) {
	if output := t.nigari(command); !regexp.MustCompile(pattern).MatchString(output) {
		t.Helper()
		t.Fatalf("nigari %s does not print %s:\n%s", command, pattern, output)
	}
}

// await returns the groups of a pattern, once what read returns matches it.
func (t *team) await(pattern string, read func() string) []string {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		text := read()
		if match := regexp.MustCompile("(?s)" + pattern).FindStringSubmatch(text); match != nil {
			return match
		} else if time.Now().After(deadline) {
			t.Fatalf("there is no %s in:\n%s\n%s", pattern, text, t.nigari("get --kind repository infra -o yaml"))
		}
	}
}

func (t *team) awaitOutput(command, pattern string) {
	t.Helper()
	t.await(pattern, func() string { return t.nigari(command) })
}

// awaitComment also holds that there is no second comment of the bot's.
func (t *team) awaitComment(number int, pattern string) []string {
	t.Helper()
	return t.await(pattern, func() (body string) {
		for _, c := range done(t.ada.Comments(t.repo, number)) {
			if c.Poster.UserName == "bot" && body != "" {
				t.Fatalf("a second comment:\n%s", c.Body)
			} else if c.Poster.UserName == "bot" {
				body = c.Body
			}
		}
		return body
	})
}

func (t *team) awaitStatus(commit, pattern string) {
	t.Helper()
	t.await(pattern, func() (all string) {
		for _, s := range done(t.ada.Statuses(t.repo, commit)) {
			all += fmt.Sprintf("%s %s: %s\n", s.Context, s.State, s.Description)
		}
		return all
	})
}

func (t *team) push(branch string, files map[string]string) string {
	return done(t.ada.Commit(t.repo, branch, files))
}

// propose opens a pull request of ada's that writes one Workspace's file.
func (t *team) propose(branch, name, content string) (number int, head string) {
	head = t.push(branch, map[string]string{"envs/" + name + ".yaml": content})
	return done(t.ada.OpenPullRequest(t.repo, branch, branch)), head
}
