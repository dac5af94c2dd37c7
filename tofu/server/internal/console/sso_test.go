//go:build unix

package console_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"
	"github.com/chromedp/chromedp"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testgitea"
)

const ssoFile = `issuer: %s
clientId: %s
contact: the platform team
renewEvery: 1s
elevateWithoutAuthTime: true
rules:
  - {group: "acme:developers", role: operator, namespaces: [dev, prod]}
  - {group: "acme:release", role: approver, namespaces: [prod]}
`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func mustAsk[T any](v T, _ *gitea.Response, err error) T { return must(v, err) }

// company is a server whose people sign in through a real Gitea. To a browser the two are different sites.
type company struct {
	*served
	forge *testgitea.Server
	owner *gitea.Client
	teams map[string]int64
}

func startCompany(t *testing.T) *company {
	c := &company{forge: testgitea.New(t), teams: map[string]int64{}}
	c.owner = must(c.forge.AddUser("owner")).API
	mustAsk(c.owner.CreateOrg(gitea.CreateOrgOption{Name: "acme"}))
	for _, team := range []string{"developers", "release"} {
		option := gitea.CreateTeamOption{Name: team, Permission: gitea.AccessModeRead, Units: []gitea.RepoUnitType{gitea.RepoUnitCode}}
		c.teams[team] = mustAsk(c.owner.CreateTeam("acme", option)).ID
	}
	address := testenv.FreeAddress(t)
	public := "http://" + strings.Replace(address, "127.0.0.1", "localhost", 1)
	app := mustAsk(c.owner.CreateOauth2(gitea.CreateOauth2Option{Name: "nigari", ConfidentialClient: true, RedirectURIs: []string{public + "/api/v1/callback"}}))
	file := filepath.Join(t.TempDir(), "sso.yaml")
	must(0, os.WriteFile(file, fmt.Appendf(nil, ssoFile, c.forge.URL, app.ClientID), 0o600))
	c.served = startServerIn(t, []string{"NIGARI_SSO_CLIENT_SECRET=" + app.ClientSecret}, "--no-isolation", "--listen", address, "--public-url", public, "--sso", file)
	c.url = public
	return c
}

func (c *company) hire(name string, teams ...string) {
	must(c.forge.AddUser(name))
	for _, team := range teams {
		must(c.owner.AddTeamMember(c.teams[team], name))
	}
}

// arrive waits until a page with an element has loaded, through any navigations on the way.
func (b *browser) arrive(selector string) {
	b.t.Helper()
	test := fmt.Sprintf(`document.readyState === "complete" && Boolean(document.querySelector(%q))`, selector)
	eventually(b.t, selector, func() bool {
		there, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](test)) // a navigation ends the question
		return there
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// atGitea gives a user's password, and their first consent.
func (b *browser) atGitea(name string) {
	b.t.Helper()
	b.arrive("#user_name")
	b.enter("#user_name", name)
	b.enter("#password", testgitea.Password+"\r")
	b.arrive("#authorize-app")
	b.press("#authorize-app", "")
}

// laptop is a person's own machine.
type laptop struct {
	t    *testing.T
	home string
	env  []string
}

func (c *company) laptop() *laptop {
	home := c.t.TempDir()
	return &laptop{c.t, home, []string{"HOME=" + home, "NIGARI_SERVER=" + c.url}}
}

// start runs a command. Wait returns all that it printed.
func (l *laptop) start(stdin io.Reader, args ...string) (output *lockedBuffer, wait func(status int) string) {
	output = &lockedBuffer{}
	ended := make(chan int, 1)
	ctx, cancel := context.WithTimeout(l.t.Context(), patience)
	go func() {
		defer cancel()
		ended <- runner.Run(ctx, runner.Process{Args: args, Env: l.env, Stdin: stdin, Stdout: output, Stderr: output})
	}()
	return output, func(want int) string {
		l.t.Helper()
		if status := <-ended; status != want {
			l.t.Fatalf("nigari %v: status %d, want %d\n%s", args, status, want, output)
		}
		return output.String()
	}
}

func (l *laptop) says(status int, pattern string, args ...string) {
	l.t.Helper()
	_, wait := l.start(nil, args...)
	if said := wait(status); !regexp.MustCompile(pattern).MatchString(said) {
		l.t.Errorf("nigari %v does not say %q:\n%s", args, pattern, said)
	}
}

func (l *laptop) loginWithBrowser(b *browser, flags ...string) {
	script, opened := filepath.Join(l.home, "browser"), filepath.Join(l.home, "opened")
	must(0, os.WriteFile(script, []byte("#!/bin/sh\necho \"$1\" >\"$HOME/opened\"\n"), 0o700))
	l.env = append(l.env, "BROWSER="+script)
	_, wait := l.start(nil, append([]string{"login"}, flags...)...)
	var address []byte
	eventually(l.t, "the browser to be opened", func() bool {
		address, _ = os.ReadFile(opened)
		return strings.HasSuffix(string(address), "\n")
	})
	b.do(chromedp.Navigate(strings.TrimSpace(string(address))))
	b.see("body", "return to the terminal")
	wait(0)
}

func (l *laptop) loginWithCode(b *browser) {
	keyboard, typing := io.Pipe()
	defer typing.Close()
	output, wait := l.start(keyboard, "login")
	eventually(l.t, "the address", func() bool { return strings.Contains(output.String(), "paste the code") })
	b.do(chromedp.Navigate(regexp.MustCompile(`http://\S+`).FindString(output.String())))
	b.see("h1", "Your code")
	b.fitsPhone()
	fmt.Fprintln(typing, b.texts("main code")[0])
	wait(0)
}

func TestPeopleSignInThroughGitea(t *testing.T) {
	t.Parallel()
	c := startCompany(t)
	c.hire("alice", "developers", "release")
	c.hire("bob", "release")
	open := func(page, name string) *browser {
		b := openBrowser(t, c.url+page, http.StatusUnauthorized, http.StatusForbidden, http.StatusConflict)
		b.press("button", "Sign in with SSO")
		b.atGitea(name)
		return b
	}
	c.apply(0, "apiVersion: nigari.dev/v1alpha1\nkind: Namespace\nmetadata: {name: prod}\nspec: {secondPerson: true}\n")

	alice := open("/#/sessions", "alice")
	alice.arrive("header nav")
	alice.see("td", "This session")
	alice.shows(".who", "alice@example.com")
	alice.fitsPhone()

	desk := c.laptop()
	desk.says(1, "nigari login", "whoami")
	desk.loginWithCode(alice)
	desk.says(0, `(?s)^person:alice@example.com#\w+\n.*dev +operator\n.*prod +deployer\n`, "whoami")
	desk.says(1, "nigari login --elevate", "unlock", "dev//app", "some-lock")
	desk.loginWithBrowser(alice, "--elevate")
	desk.says(0, "Elevated: until", "whoami")
	saved := must(filepath.Glob(filepath.Join(desk.home, ".config/nigari/logins/*")))
	if len(saved) != 1 || must(os.Stat(saved[0])).Mode().Perm() != 0o600 {
		t.Errorf("the session is not in one private file: %v", saved)
	}
	if listed := c.nigari(0, "session", "list"); strings.Count(listed, "command line") != 1 {
		t.Errorf("the second login did not replace the first:\n%s", listed)
	}
	desk.says(1, "no token was sent", "whoami", "--server", strings.Replace(c.url, "localhost", "127.0.0.1", 1))

	manifests := t.TempDir()
	must(0, os.CopyFS(manifests, os.DirFS("testdata")))
	const spec = "module: {source: ./many}, approval: manual, vars: {names: [a]}"
	file := filepath.Join(manifests, "fleet.yaml")
	must(0, os.WriteFile(file, []byte(workspace("name: app, namespace: dev", spec)+workspace("name: app, namespace: prod", spec)), 0o600))
	desk.says(3, "", "apply", "--yes", "-f", file)

	alice.do(chromedp.Navigate(c.url + "/#/workspaces/dev/app/plan"))
	alice.see(".decision", "Deciding needs runs:approve")
	alice.visit("#/workspaces/prod/app/plan")
	alice.press("button", "Approve")
	alice.press("dialog button", "Approve and apply")
	alice.see("dialog [role=alert]", "requires a second person")

	bob := open("/#/workspaces/prod/app/plan", "bob")
	bob.arrive("header nav")
	bob.press("button", "Approve")
	bob.confirm("Approve and apply")
	bob.see(".run .badge", "Applied")
	must(c.owner.RemoveTeamMember(c.teams["release"], "bob"))
	bob.see("main", "Your session has ended")
	bob.press("button", "Sign in with SSO")
	bob.arrive("main.signin > a")
	bob.see("p", "no rule of this server gives bob@example.com a role; ask the platform team")

	alice.press("dialog button", "Back")
	alice.press("button[aria-label='Sign out']", "")
	alice.see("button", "Sign in with SSO")
	desk.says(0, "Signed out", "logout")
	desk.says(0, "You are not signed in", "logout")
	if listed := c.nigari(0, "session", "list", "-o", "json"); listed != "[]" {
		t.Errorf("sessions are left on the server:\n%s", listed)
	}
}
