package gitea_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/nigari-dev/nigari/internal/test/testgitea"
	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/forgetest"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/gitea"
)

func TestRealGitea(t *testing.T) {
	h := newHost(t)
	forgetest.Run(t, gitea.Driver(), h)
	t.Run("UnderAPath", h.underAPath)
	t.Run("TokenOfAWriterIsToldWhatItLacks", h.writersToken)
	t.Run("DismissedApprovalDoesNotCount", h.dismissal)
	t.Run("ReadersPullRequestWithoutABranchIsAFork", h.agit)
	t.Run("ForgejosSignatureCoversTheBody", h.forgejo)
}

func (h *host) underAPath(t *testing.T) {
	target, err := url.Parse(h.server.URL)
	check(t, err)
	proxy := httptest.NewServer(http.StripPrefix("/tools/git", httputil.NewSingleHostReverseProxy(target)))
	defer proxy.Close()
	f := open(t, proxy.URL+"/tools/git/"+repo+"/", h.users["bot"].Token+"\n")
	if may, err := f.CanWrite(t.Context(), "bob"); !may {
		t.Errorf("bob may not write: %v", err)
	}
	if got, want := f.Info().CommitURL, proxy.URL+"/tools/git/Ann/infra/commit/"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func (h *host) writersToken(t *testing.T) {
	_, err := open(t, h.Config().URL, h.users["bob"].Token).CanWrite(t.Context(), "cy")
	if err == nil || !strings.Contains(err.Error(), "make the token's user an administrator of Ann/infra") {
		t.Errorf("got %v", err)
	}
}

func (h *host) dismissal(t *testing.T) {
	head := h.Push(t, "bob", "dismissed")
	number := h.Open(t, "bob", "dismissed", "main")
	h.Approve(t, "cy", number)
	api := h.users["ann"].API
	reviews, _, err := api.ListPullReviews("Ann", "infra", int64(number), sdk.ListPullReviewsOptions{})
	check(t, err)
	_, err = api.DismissPullReview("Ann", "infra", int64(number), reviews[0].ID, sdk.DismissPullReviewOptions{Message: "Too soon."})
	check(t, err)
	people, err := open(t, h.Config().URL, h.users["bot"].Token).People(t.Context(), forge.PullRequest{Number: number, Head: head})
	if err != nil || len(people.Approvers) > 0 {
		t.Errorf("got %+v, %v", people, err)
	}
}

func (h *host) agit(t *testing.T) {
	dir := t.TempDir()
	git(t, dir, "clone", h.remote("eve", testgitea.Password), ".")
	git(t, dir, "commit", "--allow-empty", "--message", "Propose")
	git(t, dir, "push", "origin", "HEAD:refs/for/main/topic")
	listed, err := open(t, h.Config().URL, h.users["bot"].Token).PullRequests(t.Context(), "main", time.Now())
	check(t, err)
	if pr := listed[len(listed)-1]; pr.Head != git(t, dir, "rev-parse", "HEAD") || !pr.Fork {
		t.Errorf("got %+v", pr)
	}
}

func (h *host) forgejo(t *testing.T) {
	header, body := h.Delivery(t, "secret")
	header = http.Header{"X-Forgejo-Signature": header["X-Gitea-Signature"]}
	verify := gitea.Driver().Verify
	if !verify(header, body, []byte("secret")) {
		t.Error("the delivery was refused")
	}
	if verify(header, append(body, ' '), []byte("secret")) {
		t.Error("another body was accepted")
	}
}

func open(t *testing.T, url, token string) forge.Forge {
	t.Helper()
	f, err := gitea.Driver().Open(forge.Config{URL: url, Secret: map[string]string{"token": token}})
	check(t, err)
	return f
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=eve", "-c", "user.email=eve@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args[0], err, out)
	}
	return strings.TrimSpace(string(out))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
