//go:build unix

package temporal_test

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

var (
	rounds = flag.Int("rounds", 0, "how many rounds of random kills follow the two set ones")
	seed   = flag.Uint64("seed", 1, "chooses the victims and their moments")
	lease  = flag.Duration("lease", 10*time.Second, "the workers' lease")
)

// Each creation adds a line to its member's file: its ID, its release, and the run's folder.
// It then lasts for as long as the file "hold" does.
const creator = `
variable "dir" {}
variable "name" {}
variable "release" {}
variable "secret" {}
variable "parent" { default = "" }

resource "terraform_data" "thing" {
  input            = var.secret
  triggers_replace = [var.release, var.parent]
  provisioner "local-exec" {
    command = "echo ${self.id} ${var.release} $PWD >> ${var.dir}/${var.name}.made; for i in $(seq 2400); do sleep 0.25; [ -e ${var.dir}/hold ] || break; done"
  }
}

output "id" { value = terraform_data.thing.id }
output "parent" { value = var.parent }
`

// The first member is the parent of the others, and the last needs approval.
var members = []string{"root", "auto", "gated"}

type chaos struct {
	*host
	rand             *rand.Rand
	temporal         *testenv.TemporalServer
	down             bool // Temporal is
	servers, workers []*process
	release          int
	// stored holds each member's states that the store was seen to have, and recorded their text.
	stored   map[string][]state.StateInfo
	recorded []byte
	// uncertain and approved are by "MEMBER RELEASE".
	uncertain map[string]bool
	approved  map[string]int
	tally     map[string]int
}

func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	c := &chaos{
		host: newHost(t), rand: rand.New(rand.NewPCG(*seed, 0)), temporal: testenv.Temporal(t, true),
		stored: map[string][]state.StateInfo{}, uncertain: map[string]bool{}, approved: map[string]int{}, tally: map[string]int{},
	}
	bucket := testenv.SeaweedFS(t)
	c.env = append(append(c.env, bucket.Env...), "NIGARI_STORE="+bucket.URL("fleet"), "NIGARI_TEMPORAL="+c.temporal.Address)
	for i := range 2 {
		c.servers = append(c.servers, c.start(fmt.Sprint("server", i), "serve"))
	}
	for i := range 3 {
		// The cloud is a folder, which isolation would hide.
		c.workers = append(c.workers, c.start(fmt.Sprint("worker", i), "worker", "--no-isolation", "--lease", lease.String()))
	}
	c.write("module/main.tf", creator)
	t.Cleanup(c.letGo)

	// A worker dies in an apply. Another takes over, and may not apply until the first is back.
	victim := c.applyAndHold()
	c.kill(victim)
	c.kill(c.servers[0])
	c.awaitTakeover()
	c.killTemporal(true)
	c.letGo()
	victim.start()
	eventually(t, "the rescued state has ended the doubt", func() bool { return !c.status("root").Is(manifest.StateUncertain) })
	c.converge()

	c.pause(c.applyAndHold())
	c.converge()

	for range *rounds {
		c.randomRound()
		c.converge()
	}
	c.serversAgree()
	if report := must(c.client().CheckStore(t.Context())); len(report.Damage) > 0 {
		t.Errorf("the store is damaged: %v", report.Damage)
	}
	searchHistories(t, c.temporal.Address, "", `"root"`, `"gated"`)
	t.Logf("seed %d: %v", *seed, c.tally)
}

func (c *chaos) randomRound() {
	if c.rand.IntN(4) == 0 {
		c.pause(c.applyAndHold())
		return
	}
	if c.rand.IntN(2) == 0 { // half aim at an apply, where there is something to lose
		c.kill(c.applyAndHold())
		c.letGo()
	} else {
		c.apply()
	}
	for range 1 + c.rand.IntN(3) {
		time.Sleep(time.Duration(c.rand.IntN(2000)) * time.Millisecond)
		switch c.rand.IntN(4) {
		case 0:
			c.kill(c.servers[c.rand.IntN(len(c.servers))])
		case 1:
			c.killTemporal(c.rand.IntN(2) == 0)
		default:
			c.kill(c.workers[c.rand.IntN(len(c.workers))])
		}
	}
}

func (c *chaos) kill(p *process) {
	if p.cmd != nil {
		p.stop(syscall.SIGKILL)
		c.tally[p.args[0]+" killed"]++
	}
}

func (c *chaos) killTemporal(wipe bool) {
	if !c.down {
		searchHistories(c, c.temporal.Address, "")
		c.temporal.Kill(wipe)
		c.down = true
		c.tally[fmt.Sprint("temporal killed, wiped=", wipe)]++
	}
}

// pause stops a worker in an apply until another has taken over, and lets it go on.
func (c *chaos) pause(p *process) {
	must(0, p.cmd.Process.Signal(syscall.SIGSTOP))
	c.letGo()
	c.awaitTakeover()
	must(0, p.cmd.Process.Signal(syscall.SIGCONT))
	c.tally["worker paused"]++
}

func (c *chaos) awaitTakeover() {
	eventually(c, "another worker has planned, and waits for a person", func() bool {
		status := c.status("root")
		return status.Is(manifest.StateUncertain) && status.Is(manifest.AwaitingApproval)
	})
}

// client returns one of any live server.
func (c *chaos) client() *client.Client {
	live := slices.DeleteFunc(slices.Clone(c.servers), func(p *process) bool { return p.cmd == nil })
	return clientOf(live[rand.IntN(len(live))], adminToken)
}

func clientOf(server *process, token string) *client.Client {
	return must(client.New(server.url, client.Options{Token: auth.StaticToken(token)}))
}

// status notes each uncertainty that it sees.
func (c *chaos) status(name string) manifest.Status {
	ws, _, err := c.client().Workspaces().Get(c.Context(), key(name))
	if err != nil {
		c.Fatal(err)
	}
	if ws.Status.Is(manifest.StateUncertain) {
		c.uncertain[fmt.Sprint(name, " ", c.release)] = true
	}
	return ws.Status
}

func (c *chaos) apply() {
	c.release++
	var text strings.Builder
	text.WriteString("{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {secret: " + planted + "}}\n")
	for i, name := range members {
		fmt.Fprintf(&text, "---\napiVersion: nigari.dev/v1alpha1\nkind: Workspace\nmetadata: {name: %s}\nspec:\n  module: {source: ./module}\n"+
			"  vars: {dir: %q, name: %[1]s, release: %[3]d}\n  varsFrom:\n  - secretRef: {name: s, key: secret}\n", name, c.dir, c.release)
		if i > 0 {
			text.WriteString("  - {workspaceOutputRef: {name: root, output: id}, varName: parent}\n")
		}
	}
	b := nigari.Load([]string{c.write("fleet.yaml", text.String()+"  approval: manual\n")}, nigari.LoadOptions{})
	eventually(c, "the release is taken", func() bool {
		_, err := c.client().Submit(c.Context(), workspace.Work{Apply: &workspace.ApplyWork{Bundle: b}})
		if err != nil && !errors.Is(err, workspace.ErrBusy) {
			c.Fatal(err)
		}
		return err == nil
	})
}

// creation is a line of a member's file.
type creation struct{ id, release, dir string }

func (c *chaos) creations(name string) (all []creation) {
	text, _ := os.ReadFile(filepath.Join(c.dir, name+".made"))
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(line, " ", 3)
		all = append(all, creation{fields[0], fields[1], fields[2]})
	}
	return all
}

// applyAndHold returns the worker that has created the root's next thing, and not yet recorded it.
func (c *chaos) applyAndHold() *process {
	c.write("hold", "")
	before := len(c.creations("root"))
	c.apply()
	eventually(c, "the root is being applied", func() bool { return len(c.creations("root")) > before })
	dir := c.creations("root")[before].dir
	return c.workers[slices.IndexFunc(c.workers, func(p *process) bool { return strings.Contains(dir, "/"+p.name+"/") })]
}

func (c *chaos) letGo() { os.Remove(filepath.Join(c.dir, "hold")) }

// converge starts all that is down, and approves what waits. It never unlocks or asks again.
func (c *chaos) converge() {
	if c.down {
		c.temporal.Start()
		c.down = false
	}
	for _, p := range slices.Concat(c.servers, c.workers) {
		if p.cmd == nil {
			p.start()
		}
	}
	eventually(c, fmt.Sprint("release ", c.release, " has converged"), func() bool {
		c.checkApprovals()
		parent := ""
		for _, name := range members {
			status := c.status(name)
			if status.Is(manifest.AwaitingApproval) && status.Lock == nil {
				c.approve(name, status)
			}
			if !status.Is(manifest.Ready) || status.Is(manifest.StateUncertain) || status.Lock != nil {
				return false
			}
			published := must(c.client().AllOutputs(c.Context(), key(name), false)).Outputs
			current := creation{id: published["id"].Raw(), release: fmt.Sprint(c.release)}
			made := slices.ContainsFunc(c.creations(name), func(m creation) bool { m.dir = ""; return m == current })
			if !made || published["parent"].Raw() != parent {
				return false
			}
			parent = cmp.Or(parent, current.id)
		}
		return true
	})
	c.checkApprovals()
	for _, name := range members {
		c.checkStates(name)
		c.checkCreations(name)
	}
}

func (c *chaos) approve(name string, status manifest.Status) {
	if name != "gated" && !status.Is(manifest.StateUncertain) && !c.uncertain[fmt.Sprint(name, " ", c.release)] {
		c.Fatalf("%s waits, but not for an uncertain state: %+v", name, status)
	}
	// The plan may have changed, or an earlier approval be queued.
	if _, err := c.client().Submit(c.Context(), workspace.Work{Approve: &workspace.ApproveWork{Key: key(name), PlanID: status.LastPlan.ID}}); err == nil {
		c.approved[fmt.Sprint(name, " ", c.release)]++
	}
}

// checkApprovals holds that each creation of the gated member had an approval of its own.
func (c *chaos) checkApprovals() {
	made := map[string]int{}
	for _, m := range c.creations("gated") {
		if made[m.release]++; made[m.release] > c.approved["gated "+m.release] {
			c.Fatalf("release %s of gated was applied %d times, with fewer approvals", m.release, made[m.release])
		}
	}
}

// checkStates holds that no state has gone, and that the current ones form one line.
func (c *chaos) checkStates(name string) {
	history := must(c.client().StateHistory(c.Context(), key(name)))
	known := c.stored[name][:min(len(c.stored[name]), 50)] // retention keeps 100
	for _, old := range known {
		if !slices.ContainsFunc(history, func(v state.StateInfo) bool { return v.Version == old.Version && v.SHA256 == old.SHA256 }) {
			c.Fatalf("%s has lost the state %+v", name, old)
		}
	}
	for _, version := range history {
		if len(known) > 0 && version.Version <= known[0].Version {
			break
		}
		c.recorded = append(c.recorded, must(c.client().PullState(c.Context(), key(name), version.Version))...)
	}
	c.stored[name] = history
	line := slices.DeleteFunc(slices.Clone(history), func(v state.StateInfo) bool { return v.Side })
	for i, version := range line[1:] {
		if version.Lineage != line[i].Lineage || version.Serial >= line[i].Serial {
			c.Fatalf("%s has forked: %+v follows %+v", name, line[i], version)
		}
	}
}

// checkCreations holds that each thing is in a state, unless its member was StateUncertain.
func (c *chaos) checkCreations(name string) {
	for _, m := range c.creations(name) {
		if m.release != fmt.Sprint(c.release) {
			continue
		}
		if c.tally["created"]++; bytes.Contains(c.recorded, []byte(m.id)) {
			continue
		}
		if !c.uncertain[name+" "+m.release] {
			c.Fatalf("%s of %s is in no state, and %[2]s was never StateUncertain", m.id, name)
		}
		c.tally["unrecorded while uncertain"]++
	}
}

func (c *chaos) serversAgree() {
	one, two := c.servers[0], c.servers[1]
	_, secret, err := clientOf(one, adminToken).IssueToken(c.Context(), access.Request{Name: "ada", Grant: auth.Grant{Role: auth.Viewer, Namespaces: []string{"*"}}})
	must(0, err)
	must(clientOf(two, secret).Workers(c.Context()))
	must(0, clientOf(one, adminToken).RevokeToken(c.Context(), "ada"))
	eventually(c, "the other server refuses the revoked token", func() bool {
		_, err := clientOf(two, secret).Workers(c.Context())
		return err != nil
	})
}
