package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"runtime"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestIsolatedServerBehindHTTPSUnderAPath(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("runs are isolated on Linux only")
	}
	t.Parallel()
	testenv.Tool(t, "bwrap")
	s := startServerWith(t)
	// A server that cannot isolate would refuse the second namespace.
	const spec = "module: {source: ./many}, approval: manual, vars: {names: [a]}"
	s.apply(3, workspace("name: web, namespace: blog", spec)+workspace("name: web, namespace: shop", spec))
	target, err := url.Parse(s.url)
	if err != nil {
		t.Fatal(err)
	}
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		// A page that is left abandons its requests.
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	site := httptest.NewTLSServer(http.StripPrefix("/tools/nigari", proxy))
	t.Cleanup(site.Close)

	b := openBrowser(t, site.URL+"/tools/nigari/#/workspaces/shop/web/plan")
	b.signIn(adminToken)
	b.press("button", "Approve")
	b.confirm("Approve and apply")
	b.see(".log:not(.live)", "Apply complete")
	b.do(chromedp.Reload())
	b.press(".tabs a", "Resources")
	b.see(".found", `terraform_data.item["a"]`)
	b.press("[aria-label='Sign out']", "")
	b.see("h1", "Sign in")
}

func TestWorkersComeWorkAndGo(t *testing.T) {
	t.Parallel()
	cluster := "--temporal=" + testenv.Temporal(t, false).Address
	s, w := startServerWith(t, "--no-isolation", cluster), newWorld(t)
	s.start("worker", "--no-isolation", cluster, "--parallelism=3")
	_, stop := s.start("worker", "--no-isolation", cluster, "--parallelism=1", "--pool=private-net")
	s.apply(0, workspace("name: web", "module: {source: ./service}, vars: {world: '"+w.url+"'}"))
	w.resize("large")
	defer w.hold()()
	s.startRun("web")

	b := openBrowser(t, s.url+"/#/workers")
	b.signIn(adminToken)
	b.shows(".workers .badge", "Ready", "Ready")
	b.see(".workers td", "private-net")
	b.see(".workers td", "1 of 3")
	b.fitsPhone()
	stop()
	b.shows(".workers .badge.ready", "Ready")
}
