package console_test

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func TestCancelStopsOnlyTheRunThatItNamed(t *testing.T) {
	t.Parallel()
	s, w := startServer(t), newWorld(t)
	s.apply(0, workspace("name: web", fmt.Sprintf("module: {source: ./service}, vars: {world: %q}", w.url)))
	b := openBrowser(t, s.url+"/#/workspaces/default/web/runs", http.StatusConflict)
	b.signIn(adminToken)
	b.see(".run .badge", "Applied")
	first := b.texts(".run h2")[0]

	w.resize("medium")
	release := w.hold()
	named := s.startRun("web")
	b.see(".heading .badge", "Applying")
	b.see(".history a", "Running")
	b.shows(".run h2", first) // a new run leaves the log that is open
	b.press("button", "Cancel run")
	b.see("dialog h2", named)
	release()
	s.awaitRun(named)

	w.resize("large")
	release = w.hold()
	later := s.startRun("web")
	b.see(".history a[href$='"+later+"']", "Running")
	b.press("dialog button", "Cancel run")
	b.see("dialog [role=alert]", "was not cancelled")
	release()
	b.see(".history a[href$='"+later+"']", "Applied")
}

func TestDeletionIsRejectedAndThenApproved(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.apply(3, workspace("name: old", "module: {source: ./many}, approval: manual, deletionPolicy: Destroy, vars: {names: [a]}"))
	b := openBrowser(t, s.url+"/#/workspaces/default/old/plan", http.StatusNotFound)
	b.signIn(adminToken)
	b.press("button", "Approve")
	b.confirm("Approve and apply")
	b.see(".run .badge", "Applied")
	b.press(".tabs a", "Overview")
	b.see("dt", "Approved by")

	s.nigari(3, "delete", "old", "--yes")
	b.gone("dt", "Approved by") // that was another plan
	b.press("a", "Review the plan")
	b.see(".decision", "asked to delete the Workspace")
	b.press("button", "Reject")
	b.see("dialog", "The deletion is called off")
	b.lacks("dialog", "offers a plan again")
	b.confirm("Reject plan")
	b.shows(".heading .badge", "Ready")
	b.press(".tabs a", "Runs")
	b.press(".history a", "Rejected")
	b.see(".run .message", "calls off the deletion")

	s.nigari(3, "delete", "old", "--yes")
	b.press(".tabs a", "Plan")
	b.press("button", "Approve")
	b.see("dialog", "Then the Workspace is deleted")
	b.confirm("Approve and delete")
	b.see(".notice", "This Workspace was deleted")
	b.shows(".heading .badge", "Deleted")
	b.see(".run .badge", "Deleted")
	b.see(".log", "Destruction complete")
	b.shows("[role=alert]")

	b.press("header a", "Activity")
	b.press(".activity a", "Rejected")
	b.see(".run .badge", "Rejected")
	b.see(".notice", "This Workspace was deleted")
}

func TestOperatorSuspendsAndCorrectsDrift(t *testing.T) {
	t.Parallel()
	s, file := startServer(t), filepath.Join(t.TempDir(), "motd")
	s.apply(0, workspace("name: motd", fmt.Sprintf("module: {source: ./file}, vars: {path: %q}", file)))
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	b := openBrowser(t, s.url+"/#/workspaces/default/motd", http.StatusConflict)
	b.signIn(s.nigari(0, "token", "create", "olga", "--role", "operator", "-n", "default"))
	b.see("button", "Refresh")
	// Both requests go out, as they do when the key is pressed twice.
	call[bool](b, `(selector, text) => { const e = `+find+`; e.click(); e.click(); return true }`, "button", "Refresh")
	b.see(".run .badge", "Drifted")
	b.shows("[role=alert]")

	b.press(".tabs a", "Plan")
	b.see(".diff.outside summary", "local_file.motd has been deleted outside OpenTofu")
	b.see(".diff.add .tag", "undoes drift")

	b.press("button", "Suspend")
	b.enter("dialog input", "change freeze\r")
	b.shows(".heading .badge", "Drifted", "Suspended")
	b.press("header a", "Workspaces")
	b.shows(".fleet .badge", "Drifted", "Suspended")
	b.press(".fleet a", "motd")
	b.see("dd", "change freeze")
	b.press("button", "Resume")
	b.confirm("Resume")

	b.see(".advice", "Review the plan")
	plan := strings.Fields(b.texts(".conditions .drifted p")[0])[1]
	s.nigari(0, "reject", "motd", plan)
	b.see(".advice", "Its plan no longer waits")
	b.lacks(".advice", "Review the plan")

	b.press("button", "Correct drift")
	b.confirm("Correct drift")
	b.see(".run .badge", "Applied")
	if _, err := os.Stat(file); err != nil {
		t.Error(err)
	}

	s.apply(0, workspace("name: motd", fmt.Sprintf("module: {source: ./file}, suspend: true, vars: {path: %q}", file)))
	b.press("header a", "Workspaces")
	b.shows(".fleet .badge", "Suspended")
}

func TestFailedApplyStaysInSight(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	const child = "module: {source: ./many}, vars: {names: []}, dependsOn: [{name: %s}]"
	s.apply(3, workspace("name: base", "module: {source: ./broken}, approval: manual")+
		workspace("name: child", fmt.Sprintf(child, "base"))+workspace("name: grandchild", fmt.Sprintf(child, "child")))
	b := openBrowser(t, s.url+"/#/workspaces/default/base/plan")
	b.signIn(adminToken)
	b.press("button", "Approve")
	b.confirm("Approve and apply")
	b.see(".run .badge", "Failed")
	failed := b.texts(".run h2")[0]

	s.awaitRun(failed)
	b.visit("/workspaces/default/grandchild")
	b.see(".conditions", "because of base")
	b.press(".related a", "base")
	b.see("h1", "base")
	s.awaitRun(s.startRun("base"))
	b.shows(".heading .badge", "Awaiting approval", "Last apply failed")
	b.press(".advice a", "Read the log")
	b.see(".log", "the quota is spent")
	b.shows(".run h2", failed)
	b.press(".tabs a", "Plan")
	b.see(".cautions", "Last apply failed")
	b.visit("/?status=failed")
	b.see(".fleet .badge", "Last apply failed")
}

func TestWaitingPlansAreDecidedInOneSitting(t *testing.T) {
	t.Parallel()
	s, w := startServer(t), newWorld(t)
	fleet := func(approval, size, names string) string {
		spec := fmt.Sprintf("module: {source: ./many}, approval: %s, vars: {size: %s, names: [resized, rebuilt%%s]}", approval, size)
		return workspace("name: zone", fmt.Sprintf("module: {source: ./service}, vars: {world: %q}", w.url)) +
			workspace("name: other", fmt.Sprintf(spec, "")) + workspace("name: app", fmt.Sprintf(spec, names)+", dependsOn: [{name: zone}]")
	}
	s.apply(0, fleet("auto", "small", ", dropped"))
	var added strings.Builder
	for i := range 40 {
		fmt.Fprintf(&added, ", new-%d", i)
	}
	s.apply(3, fleet("manual", "large", added.String()))
	w.resize("large")
	s.nigari(0, "refresh", "zone")
	b := openBrowser(t, s.url+"/#/plans")
	b.signIn(adminToken)
	b.shows(".plans .name", "default / other", "default / zone", "default / app")
	const zone, other, app = "[aria-label='default/zone'] ", "[aria-label='default/other'] ", "[aria-label='default/app'] "
	b.see(app+".notice", "Decide on default/zone first")

	// A long plan starts folded, but for what it does to existing resources.
	b.shows(app+".chip", "All 43", "Destroy 1", "Replace 1", "Update 1", "Create 40")
	b.shows(app+"[open] summary code", `terraform_data.item["dropped"]`, `terraform_data.item["rebuilt"]`, `terraform_data.item["resized"]`)
	b.fitsPhone()
	b.press(app+"button", "Fold all")
	b.press(app+".chip", "Update")
	b.shows(app+"summary code", `terraform_data.item["resized"]`)
	b.press(app+"button", "Unfold all")
	b.shows(app+"details[open] ins", `"large"`, "(known after apply)")

	b.press(other+"button", "Reject")
	b.confirm("Reject plan")
	b.see(other+".decision", "It was rejected.")
	b.press(zone+"button", "Approve")
	b.confirm("Approve and apply")
	b.see(zone+".decision", "It was applied.")
	b.see(zone+".review", "Read the log")
	s.awaitRun(path.Base(call[string](b, `(zone) => document.querySelector(zone + ".review").href`, zone)))
	b.gone(app+".notice", "first")
	b.press(app+"button", "Approve")
	b.confirm("Approve and apply")
	b.see(app+".decision", "It was applied.")
	b.see(".empty", "No plan waits")
}
