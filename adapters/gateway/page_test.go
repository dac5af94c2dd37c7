package gateway_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// usePage creates a thing through the page, reads it back, and returns what the page then shows.
const usePage = `(async () => {
	const $ = (selector) => document.querySelector(selector);
	const until = async (selector) => { while (!$(selector)) await new Promise((done) => setTimeout(done, 20)); };
	await until("textarea");
	$("#token").value = "` + adminToken + `";
	$("#token").dispatchEvent(new Event("input"));
	$("textarea").value = '{"name": "a/b <img src=x>", "size": 9007199254740993}';
	$("button").click();
	await until("#answer pre");
	const created = $("#answer").innerText;
	$("a[href='#sample:thing/get']").click();
	await until("input[name=id]");
	$("button").click();
	await until("#answer pre");
	return created + $("main").innerText + " images:" + document.images.length;
})()`

// inspectPage says what a page that was opened by a link shows, and what its filter then finds.
const inspectPage = `(async () => {
	const $ = (selector) => document.querySelector(selector);
	while (!$("#types a")) await new Promise((done) => setTimeout(done, 20));
	$("#filter").value = "TOK";
	$("#filter").dispatchEvent(new Event("input"));
	return "token:" + $("#token").value + " found:" + $("#types").innerText + " shows:" + $("main").innerText;
})()`

func TestPageSendsRequestsOffline(t *testing.T) {
	t.Parallel()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	s := startSample(t, plainSample, "--config", writeFile(t, fmt.Sprintf("provider: {name: random, binary_path: %q}\nresources: {random_pet: {}}", testenv.ProviderPath(t, "random"))))
	holds(t, "the policy", s.do("GET", "/-/docs", "").header.Get("Content-Security-Policy"), "default-src 'none'", "!unsafe")

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	if err := chromedp.Do(ctx, chromedp.Navigate(s.url+"/-/docs#thing/create")); err != nil {
		t.Fatal(err)
	}
	shown, err := chromedp.Run(ctx, chromedp.Evaluate[string](usePage, chromedp.EvalAwaitPromise))
	if err != nil {
		t.Fatal(err)
	}
	holds(t, "the page", shown, "201 Created", "200 OK", `"size": 9007199254740993`, `"id": "a/b <img src=x>"`, "images:0")

	for i, link := range [][]string{
		{"token/get", "found:token", "GET /sample/v1/namespaces/{namespace}/token/{id}"},
		{"sample:sample_token", "shows:token"},
		{"random:pet", "shows:pet"},
		{"sample:pet", `no type "pet"`},
	} {
		// A new query makes the browser load the page again.
		if err := chromedp.Do(ctx, chromedp.Navigate(fmt.Sprintf("%s/-/docs?%d#%s", s.url, i, link[0]))); err != nil {
			t.Fatal(err)
		}
		if shown, err = chromedp.Run(ctx, chromedp.Evaluate[string](inspectPage, chromedp.EvalAwaitPromise)); err != nil {
			t.Fatal(err)
		}
		holds(t, link[0], shown, append(link[1:], "token:"+adminToken)...)
	}
}
