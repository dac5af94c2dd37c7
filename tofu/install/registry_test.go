package install_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nigari-dev/nigari/internal/test/testrelease"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/install"
)

// startRegistry serves acme/widget 1.2.0.
func startRegistry(t *testing.T) (*testrelease.Site, install.Request) {
	s := testrelease.Start(t)
	publishToRegistry(t, s, widgetFiles("1.2.0").Zip(t), nil)
	return s, install.Request{Source: s.Host + "/Acme/Widget"}
}

func TestRegistryServesASignedPackageOnce(t *testing.T) {
	t.Parallel()
	s, request := startRegistry(t)
	o := options(t, "", s)
	for range 2 {
		p := wantVersion(t, o, request, "1.2.0")
		want := []string{zh(s.File("/files/package.zip")), zh(nil)}
		if diff := cmp.Diff(want, p.Hashes[1:], cmpopts.SortSlices(strings.Compare)); diff != "" || !strings.HasPrefix(p.Hashes[0], "h1:") {
			t.Errorf("hashes %q\n%s", p.Hashes, diff)
		}
	}
	if n := s.Count(".zip"); n != 1 {
		t.Errorf("%d downloads, want 1", n)
	}
}

func TestRegistryPackageThatCannotBeTrustedIsRefused(t *testing.T) {
	t.Parallel()
	archive, other := widgetFiles("1.2.0").Zip(t), widgetFiles("6.6.6").Zip(t)
	for name, c := range map[string]struct {
		download object
		files    map[string][]byte
		kind     error
		words    string
	}{
		"another archive":   {nil, map[string][]byte{"package.zip": other}, install.ErrUnverified, zh(other)},
		"truncated archive": {nil, map[string][]byte{"package.zip": archive[:len(archive)/2]}, install.ErrUnverified, "checksum"},
		"unsigned checksum": {object{"shasum": zh(other)[3:]}, map[string][]byte{"package.zip": other}, install.ErrUnverified, "SHA256SUMS does not list"},
		"altered checksums": {
			object{"shasum": zh(other)[3:]}, map[string][]byte{"package.zip": other, "SHA256SUMS": testrelease.Sum(zipName("1.2.0"), other)},
			install.ErrUnverified, "no valid signature",
		},
		"another file":      {object{"filename": "other.zip"}, nil, install.ErrUnverified, "other.zip"},
		"no checksum":       {object{"filename": "", "shasum": ""}, nil, install.ErrUnverified, "does not list"},
		"another key":       {object{"signing_keys": signingKeys(testrelease.NewKey(t))}, nil, install.ErrUnverified, "no valid signature"},
		"no key":            {object{"signing_keys": signingKeys()}, nil, install.ErrUnverified, "no key"},
		"empty signature":   {nil, map[string][]byte{"SHA256SUMS.sig": {}}, install.ErrUnverified, "no valid signature"},
		"missing signature": {nil, map[string][]byte{"SHA256SUMS.sig": nil}, install.ErrUnverified, "SHA256SUMS.sig is missing"},
		"missing archive":   {nil, map[string][]byte{"package.zip": nil}, install.ErrNotFound, "/files/package.zip"},
		"endless checksums": {nil, map[string][]byte{"SHA256SUMS": make([]byte, 17<<20)}, install.ErrTooLarge, "16 MiB"},
		"another platform":  {object{"os": "plan9"}, nil, nil, "plan9"},
		"old protocol":      {object{"protocols": []string{"4.0"}}, nil, nil, "protocol 4.0"},
		"file URL":          {object{"download_url": "file:///package.zip"}, nil, nil, "no valid download_url"},
	} {
		t.Run(name, func(t *testing.T) {
			s := testrelease.Start(t)
			publishToRegistry(t, s, archive, func(download object) { maps.Copy(download, c.download) })
			for file, content := range c.files {
				s.Put("/files/"+file, content)
			}
			wantRefusal(t, options(t, "", s), install.Request{Source: s.Host + "/acme/widget"}, c.kind, c.words)
		})
	}
}

// wantLeniency checks that the default registry's package passes with a warning, unless variable forbids it.
func wantLeniency(t *testing.T, s *testrelease.Site, variable string) install.Options {
	t.Helper()
	var log bytes.Buffer
	o := options(t, "")
	o.Transport, o.Logger = hosts{"registry.opentofu.org": s}, slog.New(slog.NewTextHandler(&log, nil))
	strict := o
	strict.Env = append([]string{variable + "=true"}, o.Env...)
	wantRefusal(t, strict, anyWidget, install.ErrUnverified, "key")
	wantVersion(t, o, anyWidget, "1.2.0")
	if !strings.Contains(log.String(), "level=WARN") {
		t.Errorf("no warning in %q", log.String())
	}
	return o
}

func TestDefaultRegistryMayLackAKey(t *testing.T) {
	t.Parallel()
	s := testrelease.Start(t)
	publishToRegistry(t, s, widgetFiles("1.2.0").Zip(t), func(download object) { download["signing_keys"] = signingKeys() })
	wantLeniency(t, s, "OPENTOFU_ENFORCE_GPG_VALIDATION")
}

func TestExpiredKeyMustStillHaveSigned(t *testing.T) {
	t.Parallel()
	s := testrelease.Start(t)
	s.Key = testrelease.ExpiredKey(t)
	publishToRegistry(t, s, widgetFiles("1.2.0").Zip(t), nil)
	o := wantLeniency(t, s, "OPENTOFU_ENFORCE_GPG_EXPIRATION")
	s.Put("/files/SHA256SUMS", append(s.File("/files/SHA256SUMS"), testrelease.Sum("added", nil)...))
	_, err := open(t, o).Provider(t.Context(), anyWidget)
	wantError(t, err, install.ErrUnverified, "no valid signature")
}

func TestRegistryAnswersAreToldApart(t *testing.T) {
	t.Parallel()
	for status, c := range map[int]struct {
		kind     error
		words    string
		requests int
	}{
		401: {install.ErrUnauthorized, "credentials block", 1},
		403: {install.ErrForbidden, "credentials block", 1},
		404: {install.ErrNotFound, "not found in the registry", 1},
		400: {nil, "400 Bad Request", 1},
		200: {nil, "not the JSON", 1},
		429: {install.ErrUnreachable, "429", 4},
		503: {install.ErrUnreachable, "503", 4},
	} {
		s, request := startRegistry(t)
		s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.HasSuffix(r.URL.Path, "/versions") {
				return false
			}
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(status)
			return true
		})
		wantRefusal(t, options(t, "", s), request, c.kind, c.words)
		if n := s.Count("/versions"); n != c.requests {
			t.Errorf("status %d: %d requests, want %d", status, n, c.requests)
		}
	}
}

func TestBusyRegistryAndBrokenDownloadAreRetried(t *testing.T) {
	t.Parallel()
	s, request := startRegistry(t)
	var tries atomic.Int32
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, ".zip") {
			return false
		}
		switch tries.Add(1) {
		case 1: // longer than the package, so that a leftover would show
			w.Header().Set("Content-Length", "100000")
			_, _ = w.Write(make([]byte, 50000))
		case 2:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusBadGateway)
		default:
			return false
		}
		return true
	})
	wantVersion(t, options(t, "", s), request, "1.2.0")
}

func TestHostThatIsNoRegistrySaysSo(t *testing.T) {
	t.Parallel()
	s := testrelease.Start(t)
	request := install.Request{Source: s.Host + "/acme/widget"}
	wantRefusal(t, options(t, "", s), request, nil, "offers no provider registry")
	wantRefusal(t, options(t, ""), request, install.ErrUnreachable, "certificate")
}

func TestTokenGoesToItsHostAlone(t *testing.T) {
	t.Parallel()
	const host = "my-registry.example"
	helper := "#!/bin/sh\n[ \"$*\" = '--vault get " + host + "' ] && echo '{\"token\": \"s3cret\"}'\n"
	for name, c := range map[string]struct {
		home testtree.Files
		env  []string
	}{
		"variable over block": {testtree.Files{".tofurc": `credentials "` + host + `" { token = "old" }`}, []string{"TF_TOKEN_my__registry_example=s3cret"}},
		"block":               {home: testtree.Files{".terraformrc": `credentials "My-Registry.example:443" { token = "s3cret" }`}},
		"tofu login":          {home: testtree.Files{".terraform.d/credentials.tfrc.json": `{"credentials": {"` + host + `": {"token": "s3cret"}}}`}},
		"helper": {home: testtree.Files{
			".tofurc": `credentials_helper "safe" { args = ["--vault"] }`, ".terraform.d/plugins/terraform-credentials-safe": helper,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "helper" && runtime.GOOS == "windows" {
				t.Skip("the helper is a shell script")
			}
			s, storage := startPrivateRegistry(t)
			o := options(t, "")
			o.Transport = hosts{host: s, "files." + host: storage}
			request := install.Request{Source: host + "/acme/widget"}
			wantRefusal(t, o, request, install.ErrUnauthorized, "TF_TOKEN_my__registry_example")
			o.Env = append(c.env, "HOME="+c.home.Dir(t))
			wantVersion(t, o, request, "1.2.0")
		})
	}
}

// startPrivateRegistry wants a token, and redirects downloads to a storage that wants none.
func startPrivateRegistry(t *testing.T) (registry, storage *testrelease.Site) {
	registry, _ = startRegistry(t)
	storage, _ = startRegistry(t)
	registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.Header.Get("Authorization") != "Bearer s3cret":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, ".zip"):
			http.Redirect(w, r, "https://files."+r.URL.Host+r.URL.Path, http.StatusFound)
		default:
			return false
		}
		return true
	})
	storage.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token followed a redirect")
		}
		return false
	})
	return registry, storage
}

func TestHostBlockReplacesDiscovery(t *testing.T) {
	t.Parallel()
	s, _ := startRegistry(t)
	config := fmt.Sprintf("host %q {\n  services = {\n    \"providers.v1\" = %q\n  }\n}", "localhost:1", s.URL+"/v1/providers/")
	wantVersion(t, options(t, config, s), install.Request{Source: "localhost:1/acme/widget"}, "1.2.0")
}

func TestRemoteRegistryCannotPointAtPlainHTTPOrThisMachine(t *testing.T) {
	t.Parallel()
	local, _ := startRegistry(t)
	for target, words := range map[string]string{
		"http://files.example/files/package.zip": "plain HTTP is not allowed for files.example",
		local.URL + "/files/package.zip":         "points to the local address",
	} {
		s := testrelease.Start(t)
		publishToRegistry(t, s, local.File("/files/package.zip"), func(download object) { download["download_url"] = target })
		o := options(t, "")
		o.Transport = hosts{"registry.opentofu.org": s, "files.example": s}
		wantRefusal(t, o, install.Request{Source: "acme/widget"}, nil, words)
		if o.PlainHTTP = []string{"files.example"}; strings.HasPrefix(target, "http:") {
			wantVersion(t, o, install.Request{Source: "acme/widget"}, "1.2.0")
		}
	}
}
