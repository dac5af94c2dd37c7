//go:build unix

package release_test

import (
	"debug/buildinfo"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

var rehearse = flag.Bool("rehearse", false, "build and try a whole release, which takes minutes")

const (
	module   = "github.com/nigari-dev/nigari"
	version  = "0.1.0"
	provider = "terraform-provider-nigari"
)

// shell runs scripts in a folder, with an environment.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) command(script string, args ...any) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", fmt.Sprintf(script, args...))
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run fails unless the script succeeds and prints something that matches want.
func (s shell) run(want, script string, args ...any) string {
	s.t.Helper()
	cmd := s.command(script, args...)
	out, err := cmd.CombinedOutput()
	if err != nil || !regexp.MustCompile(want).Match(out) {
		s.t.Fatalf("%s: %v; want %q in:\n%s", cmd.Args[2], err, want, out)
	}
	return strings.TrimSpace(string(out))
}

func TestRelease(t *testing.T) {
	if !*rehearse {
		t.Skip("run `make rehearse`")
	}
	keys, err := os.MkdirTemp("", "gpg") // its sockets need a short path
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(keys)
	clone := shell{t, t.TempDir(), append(os.Environ(), "GNUPGHOME="+keys, "GIT_ALLOW_PROTOCOL=file", "GOPROXY=off", "GOTOOLCHAIN=local")}
	defer clone.run("", "gpgconf --kill all")
	clone.run("", "git clone -q %q . && git tag v%s && git remote set-url origin https://%s", testenv.Root(), version, module)
	clone.run("", "gpg --batch --passphrase '' --quick-generate-key 'A rehearsal <release@example.com>' rsa3072 sign never")
	fingerprint := clone.run("", "gpg -q --list-keys --with-colons 2>/dev/null | grep -m1 ^fpr | cut -d: -f10")

	goreleaser := testenv.Tool(t, "goreleaser") + " release --clean --timeout 2h --parallelism 1"
	clone.run("", "%s", goreleaser)
	clone.run("", "GPG_FINGERPRINT=%s %s -f adapters/cmd/%s/goreleaser.yaml", fingerprint, goreleaser, provider)

	dist := shell{t, filepath.Join(clone.dir, "dist"), clone.env}
	release := provider + "_" + version
	dist.run(`\A(nigari_\S+: OK\n){10}\z`, "shasum -c nigari_%s_SHA256SUMS", version)
	dist.run(`"protocol_versions": \["6.0"\]`, "cp %[1]s_manifest.json provider && cat %[1]s_manifest.json", release)
	dist.run(`\A(\S+(zip|manifest.json): OK\n){7}\z`, "cd provider && shasum -c %s_SHA256SUMS", release)
	dist.run("Good signature", "cd provider && gpg --verify %[1]s_SHA256SUMS.sig %[1]s_SHA256SUMS", release)

	for platform := range strings.FieldsSeq("linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64 windows_arm64") {
		t.Run(platform, func(t *testing.T) { tryArchives(t, dist.dir, platform) })
	}
	t.Run("deb", func(t *testing.T) { tryDeb(t, dist.dir) })
	t.Run("rpm", func(t *testing.T) { tryRPM(t, dist.dir) })
	t.Run("go install", func(t *testing.T) {
		bin, modules := t.TempDir(), t.TempDir()
		downloads := filepath.Join(clone.run("", "go env GOMODCACHE"), "cache", "download")
		// A module cache of its own keeps this made-up version out of the real one.
		outside := shell{t, t.TempDir(), append(clone.env,
			"GOBIN="+bin, "GOMODCACHE="+modules, "GOPROXY=file://"+downloads, "GOPRIVATE="+module, "GOSUMDB=off", "CGO_ENABLED=0",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+clone.dir+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)}
		for _, program := range []string{"nigari", "nigari-gateway", provider} {
			outside.run("", "go install -trimpath -modcacherw %s/adapters/cmd/%s@v%s", module, program, version)
		}
		mirror := filepath.Join(bin, "registry.opentofu.org", "nigari-dev", "nigari", version, runtime.GOOS+"_"+runtime.GOARCH)
		outside.run("", "mkdir -p %[1]s && mv %s/%s %[1]s", mirror, bin, provider)
		doMainJobs(t, bin+"/", bin)
	})
}

func tryArchives(t *testing.T, dist, platform string) {
	s := shell{t, t.TempDir(), os.Environ()}
	goos, goarch, _ := strings.Cut(platform, "_")
	unpack, exe := "tar xzf %s/nigari_%s_%s.tar.gz", ""
	if goos == "windows" {
		unpack, exe = "unzip -q %s/nigari_%s_%s.zip", ".exe"
	}
	s.run("", unpack, dist, version, platform)
	const mirror = "registry.opentofu.org/nigari-dev/nigari"
	s.run("", "mkdir -p %[1]s && cp %s/provider/%s_%s_%s.zip %[1]s && unzip -qo %[1]s/*.zip", mirror, dist, provider, version, platform)
	for _, program := range []string{"nigari", "nigari-gateway", provider + "_v" + version} {
		info, err := buildinfo.ReadFile(filepath.Join(s.dir, program+exe))
		if err != nil || !strings.Contains(info.String(), "GOOS="+goos) || !strings.Contains(info.String(), "GOARCH="+goarch) {
			t.Fatalf("%s: %v\n%s", program, err, info)
		}
	}
	emulator, _ := exec.LookPath("qemu-aarch64-static")
	switch {
	case goos == runtime.GOOS && goarch == runtime.GOARCH:
		doMainJobs(t, s.dir+"/", s.dir)
	case platform == "linux_arm64" && emulator != "":
		// OpenTofu is this machine's, and takes the provider's wrapper for one of its own platform.
		wrapper := filepath.Join("emulated", mirror, version, runtime.GOOS+"_"+runtime.GOARCH, provider)
		s.run("", `mkdir -p $(dirname %[1]s) && printf '#!/bin/sh\nexec %s %s/%s_v%s' >%[1]s && chmod +x %[1]s`, wrapper, emulator, s.dir, provider, version)
		// The emulated gateway looks for a provider of its platform, and can start one of this machine's.
		s.run("", `for version in %s/%s/*; do to=emulated/%[2]s/${version##*/} && mkdir -p $to && cp -R $version/%s_%s $to/%s; done`,
			testenv.Mirror(t), "registry.opentofu.org/hashicorp/random", runtime.GOOS, runtime.GOARCH, platform)
		doMainJobs(t, emulator+" "+s.dir+"/", filepath.Join(s.dir, "emulated"))
	default:
		t.Skip("its programs are for their platform, and cannot run here")
	}
}
