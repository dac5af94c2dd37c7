package module_test

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/oci"
	"github.com/nigari-dev/nigari/tofu/module"
)

const gitPassword = `p4ss w'rd $HOME \n`

func login(password string) map[string][]byte {
	return map[string][]byte{"username": []byte("me"), "password": []byte(password + "\n")}
}

type repository struct {
	t   *testing.T
	dir string
}

func newRepository(t *testing.T, dir string) repository {
	r := repository{t, dir}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	r.git("init", "--initial-branch=main", "--template=")
	return r
}

func (r repository) git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command(testenv.Tool(r.t, "git"), append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", args[0], err, output)
	}
	return strings.TrimSpace(string(output))
}

func (r repository) commit(changed files) string {
	r.t.Helper()
	changed.Write(r.t, r.dir)
	r.git(append([]string{"add", "--"}, changed.Names()...)...)
	r.git("commit", "--message", "Change")
	return r.git("rev-parse", "HEAD")
}

// gitServer is git's own HTTP server, with TLS and a password.
type gitServer struct {
	*httptest.Server
	dir, caFile string
	downloads   atomic.Int32
	busy        atomic.Int32 // how many of the next requests get a 503
}

func serveGit(t *testing.T) *gitServer {
	s := &gitServer{dir: t.TempDir()}
	backend := &cgi.Handler{Path: testenv.Tool(t, "git"), Args: []string{"http-backend"}, Dir: s.dir, Env: []string{
		"GIT_PROJECT_ROOT=" + s.dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1",
	}}
	s.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.busy.Add(-1) >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		if _, password, _ := r.BasicAuth(); password != gitPassword {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, "bad password "+password, http.StatusUnauthorized)
			return
		}
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte("command=fetch")) {
			s.downloads.Add(1)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	s.caFile = files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))}.Dir(t) + "/ca.pem"
	return s
}

// options give git a short list of system authorities, since it parses them all for each connection.
func (s *gitServer) options(t *testing.T) module.Options {
	return module.Options{CacheDir: t.TempDir(), CAFiles: []string{s.caFile}, GitEnv: []string{"PATH=" + os.Getenv("PATH"), "SSL_CERT_FILE=" + s.caFile}}
}

func localGit(t *testing.T) (repository, *module.Fetcher) {
	return newRepository(t, t.TempDir()), module.NewFetcher(module.Options{CacheDir: t.TempDir(), LocalGit: true, GitEnv: os.Environ()})
}

func TestGitDigestCoversOnlyTheModulesOwnFiles(t *testing.T) {
	t.Parallel()
	r, f := localGit(t)
	r.commit(testtree.Read(t, "testdata/repo"))
	ref := module.Ref{Source: "git::file://" + r.dir + "//envs/prod?ref=main"}
	first := fetch(t, f, ref)
	if _, digest := pack(t, "testdata/repo/envs/prod", module.PackOptions{}); first.Digest != digest {
		t.Errorf("the digest is %s, and that of a snapshot %s", first.Digest, digest)
	}

	commit := r.commit(files{"README.md": "", "envs/dev/main.tf": "", "tools/cc": "-> /usr/bin/cc", "envs/prod/app.yaml": manifest})
	if m := fetch(t, f, ref); m.Digest != first.Digest || m.Revision != commit {
		t.Errorf("after an unrelated commit: %+v", m)
	}
	r.commit(files{"modules/name/prefix.txt": "api"})
	if m := fetch(t, f, ref); m.Digest == first.Digest {
		t.Error("a change to a called module's data kept the digest")
	}

	again := fetch(t, module.NewFetcher(module.Options{CacheDir: t.TempDir(), LocalGit: true, GitEnv: os.Environ()}), first.Pinned)
	if got := apply(t, again, "-var=size=large"); got != "web-large" || again.Digest != first.Digest {
		t.Errorf("the pinned module gives %q and has the digest %s", got, again.Digest)
	}
	ref.Digest = first.Digest
	_, err := f.Fetch(t.Context(), ref)
	wantError(t, err, "not "+first.Digest)
}

func TestGitRefs(t *testing.T) {
	t.Parallel()
	r, f := localGit(t)
	one := r.commit(files{"main.tf": "# 1"})
	r.git("tag", "--annotate", "--message", "Release", "v1.0.0+a")
	r.git("branch", "release/1")
	two := r.commit(files{"main.tf": "# 2"})
	r.git("tag", "v1.1.0")
	r.git("update-ref", "refs/pull/7/head", two)
	three := r.commit(files{"main.tf": "# 3"})
	source := "git::" + r.dir
	for _, test := range []struct {
		ref  module.Ref
		want string
	}{
		{module.Ref{Source: source}, three},
		{module.Ref{Source: source + "?ref=v1.0.0+a&depth=1"}, one},
		{module.Ref{Source: source + "?ref=release/1"}, one},
		{module.Ref{Source: source + "?ref=refs/pull/7/head"}, two},
		{module.Ref{Source: source + "?ref=" + strings.ToUpper(two)}, two},
		{module.Ref{Source: source + "?ref=" + one[:8]}, one},
		{module.Ref{Source: source, Tag: "v1.1.0"}, two},
		{module.Ref{Source: source, Version: "~> 1.0"}, two},
	} {
		if m := fetch(t, f, test.ref); m.Revision != test.want || m.Pinned.Source != source+"?ref="+test.want {
			t.Errorf("%+v: got %s, pinned as %s", test.ref, m.Revision, m.Pinned.Source)
		}
	}
	for suffix, want := range map[string]string{
		"?ref=v1.1":                       `the nearest are ["v1.1.0"`,
		"?ref=--upload-pack=false":        "no branch or tag",
		"?ref=" + strings.Repeat("a", 40): "no commit",
		"//modules":                       `no .tf or .tofu files in "modules"`,
	} {
		_, err := f.Fetch(t.Context(), module.Ref{Source: source + suffix})
		wantError(t, err, want)
	}
}

func TestGitFilesArriveAsCommitted(t *testing.T) {
	t.Parallel()
	r, f := localGit(t)
	want := files{
		".gitattributes": "* export-ignore export-subst eol=crlf", "main.tf": "# $Format:%H$\n", "bin/a b\n": "#!/bin/sh", "link.tf": "-> main.tf",
	}
	r.commit(want)
	r.commit(files{"terraform.tfstate": "{}"})
	m := fetch(t, f, module.Ref{Source: "git::" + r.dir})
	if diff := cmp.Diff(want, testtree.Read(t, m.Root)); diff != "" {
		t.Error(diff)
	}
	if info, err := os.Stat(m.Root + "/bin/a b\n"); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the run bit is lost: %v", err)
	}

	_, err := module.NewFetcher(module.Options{CacheDir: t.TempDir(), LocalGit: true, GitEnv: os.Environ(), Limits: oci.Limits{Bytes: 10}}).Fetch(t.Context(), module.Ref{Source: "git::" + r.dir})
	wantError(t, err, "past 10 bytes")
	r.commit(files{"a/main.tf": calls("../b"), "b/main.tf": "", "b/out.tf": "-> ../../sum", "c/main.tf": calls("../..")})
	for dir, want := range map[string]string{"a": `"b/out.tf" leads outside`, "b": `"b/out.tf" leads outside`, "c": "outside the repository"} {
		_, err = f.Fetch(t.Context(), module.Ref{Source: "git::" + r.dir + "//" + dir})
		wantError(t, err, want)
	}
}

func TestGitOverHTTPS(t *testing.T) {
	t.Parallel()
	s := serveGit(t)
	commit := newRepository(t, s.dir+"/app").commit(files{"main.tf": ""})
	o := s.options(t)
	f := module.NewFetcher(o)
	ref := module.Ref{Source: "git::" + s.URL + "/app?ref=main", Tenant: "shop", PullSecret: login(gitPassword)}

	s.busy.Store(1)
	var group sync.WaitGroup
	for range 100 {
		group.Go(func() {
			if m, err := f.Fetch(t.Context(), ref); err != nil || m.Revision != commit {
				t.Errorf("got %+v, %v", m, err)
			}
		})
	}
	if group.Wait(); s.downloads.Load() != 1 {
		t.Errorf("%d downloads", s.downloads.Load())
	}
	for name, content := range testtree.Read(t, o.CacheDir) {
		if strings.Contains(content, gitPassword) {
			t.Errorf("%s holds the password", name)
		}
	}

	pinned := module.Ref{Source: "git::" + s.URL + "/app?ref=" + commit, Tenant: "other"}
	for _, pinned.PullSecret = range []map[string][]byte{nil, login("hunter2")} {
		_, err := f.Fetch(t.Context(), pinned)
		if wantError(t, err, "access denied"); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes the password: %v", err)
		}
	}
	_, err := module.NewFetcher(module.Options{CacheDir: o.CacheDir, GitEnv: []string{"PATH=" + os.Getenv("PATH")}}).Fetch(t.Context(), ref)
	wantError(t, err, "certificate")

	s.Close()
	pinned.PullSecret = login(gitPassword)
	_, err = f.Fetch(t.Context(), pinned)
	wantError(t, err, "cannot be reached")
	pinned.Tenant = "shop"
	fetch(t, module.NewFetcher(o), pinned)
}

func TestGitSubmodulesComeAlong(t *testing.T) {
	t.Parallel()
	s, elsewhere := serveGit(t), serveGit(t)
	shared := newRepository(t, s.dir+"/lib").commit(files{"main.tf": "# shared"})
	app := newRepository(t, s.dir+"/app")
	app.git("update-index", "--add", "--cacheinfo", "160000,"+shared+",lib")
	f := module.NewFetcher(s.options(t))
	with := func(address string) module.Ref {
		app.commit(files{"main.tf": calls("./lib"), ".gitmodules": "[submodule \"lib\"]\npath = lib\nurl = " + address})
		return module.Ref{Source: "git::" + s.URL + "/app", PullSecret: login(gitPassword)}
	}
	if got := testtree.Read(t, fetch(t, f, with("../lib")).Root)["lib/main.tf"]; got != "# shared" {
		t.Errorf("lib/main.tf holds %q", got)
	}
	if err := os.RemoveAll(s.dir + "/lib"); err != nil {
		t.Fatal(err)
	}
	_, err := f.Fetch(t.Context(), module.Ref{Source: "git::" + s.URL + "/app", Tenant: "other", PullSecret: login(gitPassword)})
	wantError(t, err, `submodule "lib": access denied`)
	for address, want := range map[string]string{elsewhere.URL + "/lib": "could not read Username", s.dir + "/lib": "not read here"} {
		_, err := f.Fetch(t.Context(), with(address))
		wantError(t, err, `submodule "lib"`, want)
	}
}

func TestGitUsesTheUsersConfigurationOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	s := serveGit(t)
	newRepository(t, s.dir+"/app").commit(files{"main.tf": ""})
	stored := strings.Replace(s.URL, "://", "://"+url.UserPassword("me", gitPassword).String()+"@", 1) + "\n"
	home := files{".gitconfig": "[credential]\nhelper = store\n"}.Dir(t)
	o := s.options(t)
	o.GitEnv, o.GitConfig = append(o.GitEnv, "HOME="+home, "GIT_CONFIG_NOSYSTEM=1", "GIT_OBJECT_DIRECTORY="+home+"/missing"), true
	ref := module.Ref{Source: "git::" + s.URL + "/app", PullSecret: login(gitPassword)}
	fetch(t, module.NewFetcher(o), ref)
	if names := testtree.Read(t, home).Names(); len(names) != 1 {
		t.Errorf("the secret was stored: %s", names)
	}

	files{".git-credentials": stored}.Write(t, home)
	ref.PullSecret = nil
	fetch(t, module.NewFetcher(o), ref)
	o.GitConfig = false
	_, err := module.NewFetcher(o).Fetch(t.Context(), ref)
	wantError(t, err, "access denied")
}

func TestGitGetsNoCredentialAsAnArgument(t *testing.T) {
	s := serveGit(t)
	newRepository(t, s.dir+"/app").commit(files{"main.tf": ""})
	// git's own trace lists the arguments of every process that it starts.
	bin := t.TempDir()
	files{"git": fmt.Sprintf("#!/bin/sh\nGIT_TRACE=%q exec %q \"$@\"\n", bin+"/trace", testenv.Tool(t, "git"))}.Write(t, bin)
	o := s.options(t)
	o.GitEnv = append(o.GitEnv, "PATH="+bin)
	source := "git::" + strings.Replace(s.URL, "://", "://t0ken@", 1) + "/app"
	fetch(t, module.NewFetcher(o), module.Ref{Source: source, PullSecret: login(gitPassword)})
	if trace := testtree.Read(t, bin)["trace"]; !strings.Contains(trace, "remote-https") || strings.Contains(trace, "p4ss") || strings.Contains(trace, "t0ken") {
		t.Errorf("trace:\n%s", trace)
	}
}

func TestFetchRefusesBeforeItStartsAnything(t *testing.T) {
	// It has no GitEnv, so were a check to fail, there would be no git to dial out.
	f := module.NewFetcher(module.Options{CacheDir: filepath.Join(t.TempDir(), "cache")})
	for source, want := range map[string]string{
		"git::--upload-pack=false":                 "a git source is",
		"git::-oProxyCommand=false:x":              "a git source is",
		"git::ssh://-oProxyCommand=false/x":        "a git source is",
		"git::ssh://-x@host.test/x":                "a git source is",
		"git::ext::false":                          "a git source is",
		"git::../repo":                             "a git source is",
		"git::ftp://host.test/x":                   `not "ftp"`,
		"git::file:///srv/repo":                    "not read here",
		"git::/srv/repo":                           "not read here",
		"git::http://10.1.2.3/x":                   "--plain-http 10.1.2.3",
		"git::git://host.test/x":                   "not encrypted",
		"git::https://me:hunter2@host.test/x":      "holds no password",
		"git::https://me:x/hunter2@host.test/x":    "a git source is",
		"git::ssh://host.test/x?sshkey=hunter2":    `unknown argument "sshkey"`,
		"git::https://host.test/x//../y":           "outside",
		"git::https://host.test/x?ref=":            "empty",
		"git::https://host.test/x?ref=v1//dir":     "goes before",
		"git::git@host.test:acme/x.git//a?ref=one": "need the git program",
		"oci://me:hunter2@host.test/x":             "no credentials",
		"file:///srv/module":                       "a source is",
		"/srv/module":                              "not read here",
		"":                                         "a source is",
	} {
		_, err := f.Fetch(t.Context(), module.Ref{Source: source})
		if wantError(t, err, want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes a secret: %v", err)
		}
	}
}
