package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestViewerAsksWhoOwnsWhatAndWhatChanged(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.apply(3, workspace("name: web", `module: {source: ./many}, vars: {names: [front, "<b>back"]}`)+
		workspace("name: gated", "module: {source: ./many}, approval: manual, vars: {names: [front]}"))
	var review struct{ Plan struct{ ID string } }
	s.call(http.MethodGet, "namespaces/default/workspaces/gated/plan", "", &review)
	s.nigari(0, "approve", "gated", review.Plan.ID)
	s.nigari(0, "refresh", "web")
	b := openBrowser(t, s.url+"/#/workspaces/default/web/resources", http.StatusConflict)
	b.signIn(s.nigari(0, "token", "create", "victor", "--role", "viewer", "-n", "default"))
	b.shows(".found td:first-child", `terraform_data.item["<b>back"]`, `terraform_data.item["front"]`)
	b.fitsPhone()
	b.enter("[aria-label=Search]", "FRONT")
	b.shows(".found td:first-child", `terraform_data.item["front"]`)
	id := b.texts(".found td:nth-child(3)")[0]

	b.press(".found a", "terraform_data")
	b.shows(".found .name", "default / gated", "default / web", "default / web")
	b.fitsPhone()
	b.choose("Question", "text")
	b.see("input[placeholder^='An ID']", "")
	b.enter("[aria-label=Search]", id+"\r")
	b.shows(".found .name", "default / web")
	b.choose("Question", "contested")
	b.see(".empty", "Nothing found")
	b.choose("Question", "opentofu")
	b.shows(".found .name", "default / gated", "default / web")
	b.enter("[aria-label=Version]", "newest\r")
	b.see("[role=alert]", "not a version constraint")
	b.enter("[aria-label=Version]", "< 1\r")
	b.see(".empty", "Nothing found")

	b.press("header a", "Activity")
	b.shows(".activity .name", "default / gated", "default / web")
	b.see(".activity tr:first-child .approver", "token:break-glass")
	b.fitsPhone()
	b.choose("Runs", "true")
	b.press(".activity a", "No changes")
	b.see(".run .badge", "No changes")
}

func TestGraphOpensReadableOnWhatNeedsAPerson(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	const idle = "module: {source: ./many}, suspend: true, vars: {names: []}"
	var manifests strings.Builder
	manifests.WriteString(workspace("name: hub", idle))
	for i := range 24 {
		manifests.WriteString(workspace(fmt.Sprintf("name: spoke-%02d", i), idle+", dependsOn: [{name: hub}]"))
		manifests.WriteString(workspace(fmt.Sprintf("name: alone-%02d", i), idle))
	}
	s.apply(0, manifests.String())
	s.apply(3, workspace("name: waits", "module: {source: ./many}, approval: manual, vars: {names: [a]}"))
	b := openBrowser(t, s.url+"/#/graph")
	b.signIn(adminToken)
	b.see(".node.approval", "waits")
	view := call[struct {
		Text, Filled float64
		InView       bool
	}](b, `() => {
		const canvas = document.querySelector(".canvas").getBoundingClientRect(), text = document.querySelector(".node .state");
		const boxes = (selector) => [...document.querySelectorAll(selector)].map((e) => e.getBoundingClientRect())
			.filter((box) => box.left >= canvas.left && box.right <= canvas.right && box.top >= canvas.top && box.bottom <= canvas.bottom);
		return {
			text: parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a,
			filled: boxes(".node rect").reduce((sum, box) => sum + box.width * box.height, 0) / (canvas.width * canvas.height),
			inView: boxes(".node.approval rect").length === 1,
		};
	}`)
	if view.Text < 11 || view.Filled < 0.2 || !view.InView {
		t.Errorf("the graph opens with %+v; want 11 pixels, a fifth covered by nodes, and the plan that waits in view", view)
	}
	b.press("button", "Next that needs a person")
	b.see(".node:focus", "waits")
}
