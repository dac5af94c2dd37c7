//go:build unix

package release_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func skipWithout(t *testing.T, tools ...string) {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("this needs %s", tool)
		}
	}
}

// tryDeb installs the package into a scratch root, uses it from there, and removes it.
func tryDeb(t *testing.T, dist string) {
	skipWithout(t, "dpkg", "systemd-analyze", "systemd-sysusers")
	root := t.TempDir()
	s := shell{t, root, append(os.Environ(), "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin")}
	dpkg := fmt.Sprintf("dpkg --root=%[1]s --log=%[1]s/dpkg.log --force-script-chrootless --force-not-root --force-depends", root)
	install := fmt.Sprintf("%s --install %s/nigari_%s_linux_%s.deb", dpkg, dist, version, runtime.GOARCH)
	s.run("", "mkdir -p var/lib/dpkg && %s", install)

	s.run(`(?m)^nigari:.*nologin\n^nigari-gateway:.*nologin$`, "sort -t: -k1,1 etc/passwd")
	s.run(`\A(600\n){3}\z`, "stat -c %%a etc/nigari/*.env")
	for _, program := range []string{"nigari", "nigari-gateway"} {
		s.run("__start_"+program, "bash -c '. usr/share/bash-completion/completions/%[1]s && complete -p %[1]s'", program)
		s.run("", "test -s usr/share/zsh/vendor-completions/_%[1]s -a -s usr/share/fish/vendor_completions.d/%[1]s.fish", program)
	}
	// Services need this one target of systemd's own. A warning counts as a failure.
	s.run(`\A\z`, "echo '[Unit]' > usr/lib/systemd/system/sysinit.target && "+
		"systemd-analyze verify --root=%s nigari.service nigari-worker.service nigari-gateway.service", root)

	mirror := filepath.Join(root, "usr/share/terraform/plugins")
	t.Run("programs", func(t *testing.T) { doMainJobs(t, root+"/usr/bin/", mirror) })
	t.Run("the provider needs no CLI configuration", func(t *testing.T) {
		newHome(t, mirror).run("Installed nigari-dev/nigari v"+version,
			"rm .tofurc && cd reader && XDG_DATA_DIRS=%s/usr/share HTTPS_PROXY=http://%s tofu init -no-color", root, testenv.FreeAddress(t))
	})
	t.Run("units", func(t *testing.T) {
		home := newHome(t, mirror)
		for unit, probe := range map[string]string{"nigari": "/readyz", "nigari-gateway": "/-/health"} {
			address := testenv.FreeAddress(t)
			home.serve("http://"+address+probe, "%s", unitScript(s, unit, address))
		}
	})

	s.run("", "echo NIGARI_LOG_LEVEL=debug >> etc/nigari/server.env && %s && grep -q debug etc/nigari/server.env", install)
	s.run("", "%s --purge nigari && test ! -e usr/bin/nigari -a ! -e etc/nigari -a -d var/lib/nigari/store", dpkg)
}

// unitScript returns a script that starts a unit's command with its settings, with their paths
// moved below the root. It stands in for systemd, which runs no service in a scratch root.
func unitScript(root shell, unit, address string) string {
	setting := func(name string) string {
		return root.run(".", "sed -n 's/^%s=//p' usr/lib/systemd/system/%s.service", name, unit)
	}
	variables := root.run(".", "grep '^[A-Z]' .%s", setting("EnvironmentFile"))
	return fmt.Sprintf("set -a\n%s\nNIGARI_LISTEN=%s\nexec %s%s", strings.ReplaceAll(variables, "=/", "="+root.dir+"/"), address, root.dir, setting("ExecStart"))
}

// tryRPM only reads the package.
func tryRPM(t *testing.T, dist string) {
	skipWithout(t, "rpm")
	s := shell{t, dist, os.Environ()}
	query := fmt.Sprintf("rpm --dbpath %s --query --package nigari_%s_linux_amd64.rpm", t.TempDir(), version)
	s.run(`(?s)/usr/bin/nigari\n/usr/bin/nigari-gateway\n.*/nigari\.service\n.*terraform-provider-nigari\n.*site-functions/_nigari\n`, "%s --list", query)
	s.run(`\A(/etc/nigari/\S+\n){4}\z`, "%s --configfiles", query)
	s.run("systemd-sysusers", "%s --scripts", query)
}
