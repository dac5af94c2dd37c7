package module_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/oci"
	"github.com/nigari-dev/nigari/tofu/module"
)

func named(name string) files { return files{"main.tf": `output "name" { value = "` + name + `" }`} }

// site is a module registry and a web server. All that is not below /public needs the token.
type site struct {
	*httptest.Server
	host, caFile string
	bodies       sync.Map // by path
}

func serveSite(t *testing.T) *site {
	s := &site{}
	s.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		body, found := s.bodies.Load(r.URL.Path)
		switch version, download := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, "/v1/acme/vpc/aws/"), "/download"); {
		case r.URL.Path == "/.well-known/terraform.json":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"modules.v1": "/v1/"}`)
		case !strings.HasPrefix(r.URL.Path, "/public/") && r.Header.Get("Authorization") != "Bearer sesame" && password != "sesame":
			w.WriteHeader(http.StatusUnauthorized)
		case version == "versions":
			fmt.Fprint(w, `{"modules": [{"versions": [{"version": "1.0.0"}, {"version": "1.2.0"}, {"version": "2.0.0"}]}]}`)
		case download:
			w.Header().Set("X-Terraform-Get", "/public/"+version+".tar.gz")
			w.WriteHeader(http.StatusNoContent)
		case found:
			_, _ = w.Write(body.([]byte))
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	s.host = strings.TrimPrefix(s.URL, "https://")
	s.caFile = files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))}.Dir(t) + "/ca.pem"
	for _, version := range []string{"1.0.0", "1.2.0", "2.0.0"} {
		s.bodies.Store("/public/"+version+".tar.gz", named(version).TarGzip(t))
	}
	s.bodies.Store("/private.zip", files{"top/sub/main.tf": named("zip")["main.tf"]}.Zip(t))
	return s
}

func (s *site) fetcher(t *testing.T) *module.Fetcher {
	return module.NewFetcher(module.Options{CacheDir: t.TempDir(), CAFiles: []string{s.caFile}})
}

var token = map[string][]byte{"token": []byte("sesame\n")}

func TestEachSourceIsPinned(t *testing.T) {
	t.Parallel()
	s := serveSite(t)
	for want, ref := range map[string]module.Ref{
		"1.2.0": {Source: s.host + "/acme/vpc/aws", Version: "~> 1.0"},
		"1.0.0": {Source: "tfr://" + s.host + "/acme/vpc/aws?version=1.0.0"},
		"2.0.0": {Source: s.URL + "/public/2.0.0.tar.gz"},
		"zip":   {Source: s.URL + "/private.zip//*/sub"},
	} {
		ref.PullSecret = token
		first := fetch(t, s.fetcher(t), ref)
		pinned := first.Pinned
		pinned.PullSecret = token
		again := fetch(t, s.fetcher(t), pinned)
		if got := apply(t, again); got != want || again.Digest != first.Digest || pinned.Digest != first.Digest {
			t.Errorf("%s gives %q and is pinned as %+v, want %q at %s", ref.Source, got, pinned, want, first.Digest)
		}
	}
}

func TestAnArchiveThatWasReplacedOrIsTooLargeIsRefused(t *testing.T) {
	t.Parallel()
	s := serveSite(t)
	pinned := fetch(t, s.fetcher(t), module.Ref{Source: s.URL + "/public/1.0.0.tar.gz"}).Pinned
	s.bodies.Store("/public/1.0.0.tar.gz", named("other").TarGzip(t))
	_, err := s.fetcher(t).Fetch(t.Context(), pinned)
	wantError(t, err, "they were replaced")

	s.bodies.Store("/public/large.tar.gz", files{"main.tf": strings.Repeat("#", 1<<20)}.TarGzip(t))
	small := module.NewFetcher(module.Options{CacheDir: t.TempDir(), CAFiles: []string{s.caFile}, Limits: oci.Limits{Bytes: 1 << 16}})
	_, err = small.Fetch(t.Context(), module.Ref{Source: s.URL + "/public/large.tar.gz"})
	wantError(t, err, module.ErrTooLarge.Error())
}

func TestTheMachinesTokenIsOnlyLent(t *testing.T) {
	t.Parallel()
	s := serveSite(t)
	config, _ := json.Marshal(map[string]any{"credentials": map[string]any{s.host: map[string]string{"token": "sesame"}}})
	home := files{".terraform.d/credentials.tfrc.json": string(config)}.Dir(t)
	f := module.NewFetcher(module.Options{CacheDir: t.TempDir(), CAFiles: []string{s.caFile}, Env: []string{"HOME=" + home}})
	ref := module.Ref{Source: s.host + "/acme/vpc/aws", Version: "1.0.0", Tenant: "a", Lends: func(string) bool { return true }}
	pinned := fetch(t, f, ref).Pinned
	pinned.Tenant = "b"
	_, err := f.Fetch(t.Context(), pinned)
	wantError(t, err, "allow.urls")
	pinned.PullSecret = map[string][]byte{"token": []byte("sesame"), "hosts": []byte("other.test")}
	_, err = f.Fetch(t.Context(), pinned)
	wantError(t, err, "not sent to "+s.host)
}

func TestChildModulesGetThePullSecretAndTheCertificates(t *testing.T) {
	t.Parallel()
	s, git := serveSite(t), serveGit(t)
	newRepository(t, filepath.Join(git.dir, "child")).commit(named("git"))
	gitHost := strings.TrimPrefix(git.URL, "https://")
	for source, secret := range map[string]map[string][]byte{
		"git::" + git.URL + "/child":    {"username": []byte("me"), "password": []byte(gitPassword), "hosts": []byte(gitHost)},
		s.host + "/acme/vpc/aws":        {"token": []byte("sesame"), "hosts": []byte(s.host)},
		s.URL + "/private.zip//top/sub": {"username": []byte("me"), "password": []byte("sesame"), "hosts": []byte(s.host)},
	} {
		s.bodies.Store("/public/root.zip", files{"main.tf": calls(source)}.Zip(t))
		initialise := func(secret map[string][]byte) (string, error) {
			m := fetch(t, s.fetcher(t), module.Ref{Source: s.URL + "/public/root.zip", PullSecret: secret})
			env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "SSL_CERT_FILE=" + files{"none.pem": "\n"}.Dir(t) + "/none.pem", "GIT_TERMINAL_PROMPT=0"}
			added, err := m.InitEnv(t.TempDir(), env)
			if err != nil {
				t.Fatal(err)
			}
			cmd := exec.Command(testenv.Tool(t, "tofu"), "init")
			cmd.Dir, cmd.Env = testtree.Read(t, m.Root).Dir(t), slices.Concat(env, added)
			output, err := cmd.CombinedOutput()
			return string(output), err
		}
		if output, err := initialise(secret); err != nil {
			t.Errorf("%s: %v\n%s", source, err, output)
		}
		secret["hosts"] = []byte("other.test")
		if _, err := initialise(secret); err == nil {
			t.Errorf("%s got a secret that is for another host", source)
		}
	}
}

func TestGitDigestFollowsWhatTheModuleMayRead(t *testing.T) {
	t.Parallel()
	r, f := localGit(t)
	ref := module.Ref{Source: "git::file://" + r.dir + "//env?ref=main", Given: module.Given{Include: []string{"../extra"}}}
	r.commit(files{"env/main.tf": `data "archive_file" "z" { source_dir = "../src" }`, "src/a.py": "1", "extra/b": "1"})
	digest := fetch(t, f, ref).Digest
	for _, name := range []string{"src/a.py", "extra/b"} {
		r.commit(files{name: "2"})
		before := digest
		if digest = fetch(t, f, ref).Digest; digest == before {
			t.Errorf("a change to %s kept the digest", name)
		}
	}

	// The first release counted the module's folder alone, and a manifest may name that digest.
	_, ref.Digest = pack(t, filepath.Dir(checkoutWithout(t, r))+"//env", module.PackOptions{})
	if m := fetch(t, f, ref); m.Digest != ref.Digest {
		t.Errorf("the digest is %s, not %s", m.Digest, ref.Digest)
	}

	r.commit(files{"src/big.bin": lfsPointer})
	ref.Digest = ""
	_, err := f.Fetch(t.Context(), ref)
	wantError(t, err, "src/big.bin is a Git LFS pointer")
}

// checkoutWithout copies the folder "env" of a repository, without its neighbours.
func checkoutWithout(t *testing.T, r repository) string {
	dir := filepath.Join(t.TempDir(), "env")
	testtree.Read(t, filepath.Join(r.dir, "env")).Write(t, dir)
	return dir
}

func TestExactModulesAreThoseThatNoCallLeavesOpen(t *testing.T) {
	call := func(name, source, version string) string {
		return fmt.Sprintf("module %q {\n source = %q\n version = %q\n}\n", name, source, version)
	}
	declared, err := module.Inspect(files{"main.tf": call("a", "acme/a/aws", "1.2.3") + call("b", "acme/b/aws", "~> 1.2") + call("c", "acme/b/aws", "= 1.2.3")}.Dir(t), ".")
	if err != nil || !slices.Equal(declared.ExactModules, []string{"acme/a/aws"}) {
		t.Errorf("got %q and %v", declared.ExactModules, err)
	}
}
