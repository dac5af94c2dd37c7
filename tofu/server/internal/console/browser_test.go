package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// browser is a tab of Chromium. Anything that it writes to its console fails the test, as do
// exceptions and breaches of the content policy, but for the refusals that the test expects.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
}

func openBrowser(t *testing.T, url string, refusals ...int) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("ignore-certificate-errors", strings.HasPrefix(url, "https://127.0.0.1:")), // httptest's own
		chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.WindowSize(1280, 900), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"), chromedp.Flag("force-prefers-reduced-motion", true))
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages := chromedp.Console(ctx)
	var listener sync.WaitGroup
	listener.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			// The scripts of a sign-in provider are not ours to judge.
			expected := m.Type == "debug" || strings.Contains(m.URL, "/assets/js/")
			for _, status := range refusals {
				expected = expected || m.Source == "network" && strings.Contains(m.Text, fmt.Sprint("status of ", status))
			}
			if !expected {
				t.Errorf("the browser's console: %s (%s)", m, m.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stopProcess()
		listener.Wait()
	})
	b := &browser{t: t, ctx: ctx, url: url}
	b.do(chromedp.Navigate(url))
	return b
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// call returns the result of a JavaScript function.
func call[T any](b *browser, function string, args ...any) T {
	b.t.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		b.t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", function, err)
	}
	return result
}

// await waits until a JavaScript function returns true.
func (b *browser) await(function string, args ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !call[bool](b, function, args...); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up on %q by %s; the page says:\n%s", args, function, b.texts("body"))
		}
	}
}

const find = `[...document.querySelectorAll(selector)].find((e) => e.checkVisibility() && e.textContent.includes(text))`

// see waits for a visible element that holds a text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.await(`(selector, text) => Boolean(`+find+`)`, selector, text)
}

// gone waits until no visible element holds a text.
func (b *browser) gone(selector, text string) {
	b.t.Helper()
	b.await(`(selector, text) => !`+find, selector, text)
}

// shows waits until the visible elements have just these texts.
func (b *browser) shows(selector string, want ...string) {
	b.t.Helper()
	b.await(`(selector, want) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility()).map((e) => e.textContent.trim()).join("|") === want`,
		selector, strings.Join(want, "|"))
}

// choose picks an option of the list with that label.
func (b *browser) choose(label, value string) {
	b.t.Helper()
	b.await(`(label, value) => {
		const list = document.querySelector("select[aria-label=" + label + "]");
		if (list) list.value = value;
		return list?.value === value && list.dispatchEvent(new Event("change"));
	}`, label, value)
}

// confirm answers the question that is open, and waits until it is put away.
func (b *browser) confirm(verb string) {
	b.t.Helper()
	b.press("dialog button", verb)
	b.gone("dialog", "")
}

// fitsPhone fails if the page would scroll sideways on a phone.
func (b *browser) fitsPhone() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(360, 740))
	if over := call[int](b, `() => document.documentElement.scrollWidth - innerWidth`); over > 0 {
		b.t.Errorf("%s is %d pixels wider than a phone", b.texts("h1"), over)
	}
	b.do(chromedp.EmulateViewport(1280, 900))
}

// press works a control as a user of the keyboard does.
func (b *browser) press(selector, text string) {
	b.t.Helper()
	b.await(`(selector, text) => { const e = `+find+`; e?.focus(); return e === document.activeElement }`, selector, text)
	b.do(chromedp.KeyEvent("\r"))
}

// enter types over what a field holds.
func (b *browser) enter(selector, keys string) {
	b.t.Helper()
	b.await(`(selector, text) => { const e = `+find+`; e?.focus(); e?.select(); return e === document.activeElement }`, selector, "")
	b.do(chromedp.KeyEvent(keys))
}

func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return call[[]string](b, `(selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent.trim())`, selector)
}

// lacks fails if an element holds a text. Call it once the page is known to be drawn.
func (b *browser) lacks(selector, text string) {
	b.t.Helper()
	for _, got := range b.texts(selector) {
		if strings.Contains(got, text) {
			b.t.Errorf("%s holds %q: %s", selector, text, got)
		}
	}
}

// visit returns once the console has left the page before.
func (b *browser) visit(address string) {
	b.t.Helper()
	call[bool](b, `(address) => new Promise((done) => { addEventListener("hashchange", () => done(true), {once: true}); location.hash = address })`, address)
}

func (b *browser) signIn(token string) {
	b.t.Helper()
	b.enter("#token", token+"\r")
	b.see("header nav", "Workspaces")
}
