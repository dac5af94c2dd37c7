package console_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"
)

func TestDriftIsSeenReadApprovedAndApplied(t *testing.T) {
	t.Parallel()
	s, w := startServer(t), newWorld(t)
	b := openBrowser(t, s.url)
	b.signIn(s.nigari(0, "token", "create", "alice", "--role", "admin"))
	b.see(".empty", "No Workspaces yet")
	s.apply(0, workspace("name: web", fmt.Sprintf("module: {source: ./service}, vars: {world: %q}", w.url)))
	b.see(".fleet .badge", "Ready")

	w.resize("medium")
	b.press(".fleet a", "web")
	b.press("button", "Refresh")
	b.see(".run .badge", "Drifted")
	b.press("header a", "Workspaces")
	b.see(".tile.drifted strong", "1")
	b.press("a", "Review plan")
	b.see(".diff summary", "terraform_data.server will be updated in-place")
	b.see(".line.change del", `"small"`)
	b.see(".line.change ins", `"medium"`)

	// A newer plan does not slip under the reader, nor into the question that is open.
	read := b.texts(".decision h2 code")[0]
	b.press("button", "Approve")
	w.resize("large")
	s.nigari(0, "refresh", "web")
	b.see(".notice", "Plan "+read+" is out of date")
	b.lacks(".diff", "large")
	b.press("dialog button", "Approve and apply")
	b.see(".run .badge", "Plan changed since approval")
	if size := s.nigari(0, "output", "web", "size", "-o", "raw"); size != "small" {
		t.Fatalf("the size is %s, though nobody approved that", size)
	}

	b.press(".tabs a", "Plan")
	b.see(".line.change ins", `"large"`)
	approved := b.texts(".decision h2 code")[0]
	release := w.hold()
	b.press("button", "Approve")
	b.press("dialog button", "Approve and apply")
	b.see(".log.live", "terraform_data.server: Modifications complete")
	b.see(".heading .badge", "Applying")
	b.see("button", "Cancel run")
	b.lacks(".log", "Apply complete")
	release()
	b.see(".log:not(.live)", "Apply complete")
	b.see(".run .badge", "Applied")
	b.see(".heading .badge", "Ready")
	b.press(".tabs a", "Outputs")
	b.see(".outputs pre", "large")

	w.resize("huge")
	s.nigari(0, "refresh", "web")
	release = w.hold()
	b.press(".tabs a", "Plan")
	b.press("button", "Approve")
	b.press("dialog button", "Approve and apply")
	b.see(".log.live", "Modifications complete")
	b.press("button", "Cancel run")
	b.press("dialog button", "Cancel run")
	b.see(".log", "Interrupt received")
	release()
	b.see(".run .badge", "Interrupted")
	b.await(`() => !document.querySelector("dialog")`)

	b.press("header a", "Audit log")
	b.see(".audit tr", "plan "+read)
	b.enter("[aria-label=Search]", "alice approve "+approved)
	if rows := b.texts(".audit tbody tr"); len(rows) != 2 || !strings.Contains(rows[0]+rows[1], "Apply started") {
		t.Errorf("the audit log has %q for the approval of %s", rows, approved)
	}
}

func TestValuesArriveAsTheyLeft(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)><script>alert(2)</script>`
	const shown = markup + `\x1b[31m\u202e`
	s := startServer(t)
	awkward := func(text, approval string) string {
		return workspace("name: awkward", fmt.Sprintf("module: {source: ./awkward}, approval: %s, vars: {text: %q}", approval, text))
	}
	s.apply(0, awkward(markup+"\x1b[31m\u202e", "auto"))
	b := openBrowser(t, s.url+"/#/workspaces/default/awkward/outputs")
	b.signIn(adminToken)
	staysText := func(selector, text string) {
		t.Helper()
		b.see(selector, text)
		if n := len(b.texts("main img, main script")); n > 0 {
			t.Errorf("%s made %d elements of markup", selector, n)
		}
	}

	staysText(".outputs pre", shown)
	b.see(".outputs pre", "9007199254740993,\n  0.1000000000000000000001")
	b.lacks("body", "correct-horse")
	if log := s.nigari(0, "audit"); strings.Contains(log, "password") {
		t.Errorf("the sensitive output was fetched unasked:\n%s", log)
	}
	b.press("button", "Reveal sensitive values")
	b.see(".outputs pre", "correct-horse")
	b.press("button", "Hide sensitive values")
	b.see("button", "Reveal sensitive values")
	b.lacks("body", "correct-horse")

	b.press(".tabs a", "Runs")
	staysText(".log", "echo "+markup)
	b.lacks(".log", "\x1b")

	s.apply(3, awkward("plain", "manual"))
	b.press(".tabs a", "Plan")
	staysText(".line.change del", markup)
	b.see(".line:not(.destroy)", "  - kept\n") // an item of a YAML list, and no removal
	b.see(".line:not(.destroy)", "- kept too\n")
	b.see(".line.add", "plain")
	b.see(".cautions", `check "echo" failed`)
	b.press("button", "Reject")
	b.press("dialog button", "Reject plan")
	b.see(".decision", "It was rejected.")
	b.lacks(".decision", "Approve")

	s.nigari(0, "suspend", "awkward", "--reason", markup)
	b.press(".tabs a", "Overview")
	staysText("dd", markup)
	b.see(".conditions li.failed", "Checks failed")
	b.see(".heading .badge", "Checks failed")
	b.visit("/audit")
	staysText(".audit td", markup)
	s.nigari(0, "resume", "awkward")
	b.see(".audit td", "Resume") // with no reload
	if rows := b.texts(".audit tbody tr"); len(slices.DeleteFunc(rows, func(row string) bool { return !strings.Contains(row, markup) })) > 2 {
		t.Errorf("the audit log repeats its entries: %q", rows)
	}
}

func TestFleetIsFilteredPagedAndDrawn(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	const idle = "module: {source: ./service}, suspend: true, vars: {world: none}"
	manifests := workspace("name: network, namespace: shop, labels: {env: prod, regions: eu}", idle) +
		workspace("name: db, namespace: shop, labels: {env: prod, regions: 'eu,us', team: data platform}", idle+", dependsOn: [{name: network}]") +
		workspace("name: app, namespace: shop, labels: {env: test}", idle+", dependsOn: [{name: network}, {name: db}]")
	var edges strings.Builder
	for i := range 55 {
		edges.WriteString(workspace(fmt.Sprintf("name: edge-%02d", i), idle))
	}
	s.apply(0, manifests+edges.String())
	b := openBrowser(t, s.url)
	b.signIn(adminToken)
	listed := func(want ...string) {
		t.Helper()
		if diff := cmp.Diff(want, b.texts(".fleet .name")); diff != "" {
			t.Errorf("the list (-want +got):\n%s", diff)
		}
	}

	b.see("footer", "1–50 of 58 Workspaces")
	b.press("button", "Next")
	b.see("footer", "51–58 of 58 Workspaces")
	b.press(".fleet a", "network")
	b.see("h1", "network")
	call[bool](b, `() => { history.back(); return true }`)
	b.see("footer", "51–58 of 58 Workspaces")
	b.do(chromedp.KeyEvent("/EDGE-54"))
	listed("default / edge-54")
	b.press("button", "Clear")
	b.enter("[aria-label=Labels]", "env,env!=test")
	listed("shop / db", "shop / network")
	for _, selector := range []string{"regions=eu,us", "regions=eu,us,env=prod", "team=data platform", " team = data platform , env", "env in (prod, dev) team", "env=prod regions!=eu"} {
		b.enter("[aria-label=Labels]", selector)
		listed("shop / db")
	}
	b.enter("[aria-label=Labels]", "env,env!=test")
	b.do(chromedp.Reload())
	b.see(".tile.waiting strong", "2")
	listed("shop / db", "shop / network")
	b.press(".tile", "Ready")
	b.see(".empty", "No Workspace matches")
	b.visit("/?namespace=shop&status=waiting")
	b.see(".fleet", "app")
	listed("shop / app", "shop / db", "shop / network")

	b.fitsPhone()

	b.press(".fleet a", "db")
	b.press("a", "Show in graph")
	b.see(".node", "network")
	type box struct{ Left, Right, Width float64 }
	boxes := func() []box {
		return call[[]box](b, `() => ["network", "db", "app"].map((name) => document.querySelector(".node[href$=" + name + "] rect").getBoundingClientRect().toJSON())`)
	}
	before := boxes()
	if nodes, lines := len(b.texts(".node")), len(b.texts(".edge")); nodes != 3 || lines != 3 || before[0].Right >= before[1].Left || before[1].Right >= before[2].Left {
		t.Errorf("the graph has %d nodes and %d edges, at %v; want 3 and 3, parents on the left", nodes, lines, before)
	}
	b.press("[aria-label='Zoom in']", "")
	zoomed := boxes()
	b.do(chromedp.DragAndDropXY(200, 400, 260, 400))
	if panned := boxes(); zoomed[0].Width <= before[0].Width || panned[0].Left < zoomed[0].Left+50 {
		t.Errorf("a node went from %v to %v by zooming, and to %v by dragging", before[0], zoomed[0], panned[0])
	}
	b.do(chromedp.Click(chromedp.CSS(".node[href$=db] rect")))
	b.see("h1", "db")

	// No graph, even with cycles, puts one node on another.
	if overlaps := call[int](b, `async () => {
		const {layout, nodeWidth, nodeHeight} = await import("./js/layout.js");
		let seed = 1, overlaps = 0;
		const random = (n) => (seed = seed * 48271 % 2147483647) % n;
		for (let n = 1; n <= 60; n++) {
			const parents = new Map(Array.from({length: n}, (_, i) => ["n" + i, Array.from({length: random(3)}, () => "n" + random(n))]));
			const nodes = layout(parents, 2).slots.filter((slot) => slot.id);
			const apart = (a, b) => Math.abs(a.x - b.x) >= nodeWidth || Math.abs(a.y - b.y) >= nodeHeight;
			overlaps += Math.abs(nodes.length - n) + nodes.filter((a) => nodes.some((b) => a !== b && !apart(a, b))).length;
		}
		return overlaps;
	}`); overlaps > 0 {
		t.Errorf("%d nodes are missing or overlap", overlaps)
	}
}

func TestSessionHoldsWhatItsTokenDoes(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.apply(3, workspace("name: gated", "module: {source: ./awkward}, approval: manual, vars: {text: plain}"))
	b := openBrowser(t, s.url, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound)
	b.enter("#token", "wrong\r")
	b.see("[role=alert]", "You are not signed in")

	token := s.nigari(0, "token", "create", "victor", "--role", "viewer", "-n", "default")
	b.signIn(token)
	if kept := call[string](b, `() => document.cookie + JSON.stringify([localStorage, sessionStorage]) + location`); strings.Contains(kept, token) {
		t.Errorf("a script can read the token in %s", kept)
	}
	b.press("a", "Review plan")
	b.see(".decision", "Deciding needs runs:approve")
	for _, action := range []string{"Approve", "Reject", "Refresh", "Suspend"} {
		b.lacks("button", action)
	}
	b.lacks("header", "Audit log")
	b.visit("/workspaces/default/absent")
	b.see("[role=alert]", "absent")
	b.visit("/")
	// While changes are pushed the page does not poll, so what follows reaches it in no other way.
	b.await(`async () => (await import("./js/changes.js")).pushed()`)
	s.nigari(0, "suspend", "gated")
	b.see(".fleet", "Suspended")
	s.nigari(0, "token", "revoke", "victor")
	b.see(".signin", "Your session has ended")

	b.signIn(adminToken)
	status := func(method, path string) int {
		return call[int](b, `async (method, path) => (await fetch("api/v1/" + path, {method})).status`, method, path)
	}
	if got := status(http.MethodDelete, "namespaces/default/workspaces/gated/suspension"); got != http.StatusForbidden {
		t.Errorf("a change with the cookie and no CSRF token: %d, want 403", got)
	}
	background := func() string { return call[string](b, `() => getComputedStyle(document.body).backgroundColor`) }
	first := background()
	b.press("[aria-label^=Switch]", "")
	b.do(chromedp.Reload())
	b.see(".fleet", "gated")
	if background() == first {
		t.Error("the other theme was not kept")
	}
	b.press("[aria-label='Sign out']", "")
	b.see("h1", "Sign in")
	if got := status(http.MethodGet, "whoami"); got != http.StatusUnauthorized {
		t.Errorf("whoami after signing out: %d, want 401", got)
	}
}
