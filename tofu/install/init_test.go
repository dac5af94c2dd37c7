package install_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testrelease"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/install"
)

type initResult struct {
	output   string // on one line
	lockFile []byte
	locked   map[string]string // the block of each type
}

// tofuInit runs the real init for providers of acme, each with a constraint.
func tofuInit(t *testing.T, env []string, constraints map[string]string) initResult {
	t.Helper()
	var required strings.Builder
	for name, constraint := range constraints {
		if constraint != "" {
			constraint = fmt.Sprintf(", version = %q", constraint)
		}
		fmt.Fprintf(&required, "%s = { source = \"acme/%[1]s\"%s }\n", name, constraint)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "tofu"), "init", "-no-color")
	cmd.Dir = testtree.Files{"main.tf": "terraform {\nrequired_providers {\n" + required.String() + "}\n}\n"}.Dir(t)
	cmd.Env = append(slices.Clone(env), "HOME="+cmd.Dir)
	output, _ := cmd.CombinedOutput()
	result := initResult{output: strings.Join(strings.Fields(string(output)), " "), locked: map[string]string{}}
	result.lockFile, _ = os.ReadFile(filepath.Join(cmd.Dir, ".terraform.lock.hcl"))
	for _, block := range regexp.MustCompile(`provider ".*/(.*)" \{[^}]*\}`).FindAllStringSubmatch(string(result.lockFile), -1) {
		result.locked[block[1]] = block[0]
	}
	t.Logf("tofu init:\n%s", output)
	return result
}

func wantLikeTofu(t *testing.T, p *install.Provider, block string) {
	t.Helper()
	if !regexp.MustCompile(`version += "`+regexp.QuoteMeta(p.Version)+`"`).MatchString(block) || !strings.Contains(block, `"`+p.Hashes[0]+`"`) {
		t.Errorf("we chose %s with %s, and tofu init chose\n%s", p.Version, p.Hashes[0], block)
	}
}

func TestConstraintsChooseWhatTofuInitChooses(t *testing.T) {
	t.Parallel()
	available := []string{"0.1.0", "0.1.5", "0.2.0", "1.0.0", "1.2.0", "1.2.9", "1.2.10", "1.10.0", "1.11.0-rc1", "2.0.0-beta1", "2.0.0", "2.1.0+build5", "3.0.0-alpha"}
	met := []string{
		"", "1", "1.2", "1.2.9", "= 1.2.0", "=1.2", "!= 2.1.0", "!= 2.1.0+build5", "> 1", "> 1.2", ">= 1.2, < 2", "< 2.0.0", "<= 1.2", "<= 1", "< 1",
		"~> 0", "~> 0.1", "~> 0.1.0", "~> 1", "~> 1.0", "~> 1.2", "~> 1.2.0", "~>1.2.9", "~> 2", "~> 1.2, != 1.10.0", "~> 1.2.0, < 1.2.10",
		"1.11.0-rc1", "= 3.0.0-alpha", ">= 1.11.0-rc1", "~> 2.0.0-beta1", ">= 1.0, 2.0.0-beta1", "2.1.0+build5", " >= 1.0 ,< 1.3 ",
	}
	unmet := []string{"1.1", "2.1.0", "> 2.1", "~> 3", "~> 1.11", ">= 3.0.0-alpha", "~> 1.11.0-rc1", "1.0.0, 2.0.0", "> 2, < 1"}
	malformed := []string{"latest", "v1.0.0", "^1.0", "~1.2", "1.x", "1.2.3.4", ">= 1.0 < 2.0", "=> 1.0", "1.0 || 2.0"}

	// Each constraint gets a provider of its own, so that one init answers for many.
	mirror, names := t.TempDir(), map[string]string{}
	for n, constraint := range slices.Concat(met, unmet, malformed) {
		name := fmt.Sprintf("p%02d", n)
		names[constraint] = name
		for _, version := range available {
			files := testtree.Files{"terraform-provider-" + name: program(version), "docs/a b.md": name}
			if dir := filepath.Join(mirror, "registry.opentofu.org/acme", name); n%2 == 0 {
				files.Write(t, filepath.Join(dir, version, platform))
			} else {
				testtree.Files{"terraform-provider-" + name + "_" + version + "_" + platform + ".zip": string(files.Zip(t))}.Write(t, dir)
			}
		}
	}
	o := options(t, installation(filesystem(mirror)))
	installer := open(t, o)
	both := func(constraints []string, check func(t *testing.T, name string, theirs initResult, ours *install.Provider, err error)) {
		required := map[string]string{}
		for _, constraint := range constraints {
			required[names[constraint]] = constraint
		}
		theirs := tofuInit(t, o.Env, required)
		for name, constraint := range required {
			t.Run(constraint, func(t *testing.T) {
				ours, err := installer.Provider(t.Context(), install.Request{Source: "acme/" + name, Version: constraint})
				check(t, name, theirs, ours, err)
			})
		}
	}
	both(met, func(t *testing.T, name string, theirs initResult, ours *install.Provider, err error) {
		if err != nil {
			t.Fatal(err)
		}
		wantLikeTofu(t, ours, theirs.locked[name])
		wantVersion(t, o, install.Request{Source: "acme/" + name, LockFile: theirs.lockFile}, ours.Version)
	})
	both(unmet, func(t *testing.T, name string, theirs initResult, ours *install.Provider, err error) {
		if !errors.Is(err, install.ErrNotFound) || !strings.Contains(theirs.output, "acme/"+name+": no available releases match") {
			t.Errorf("we give %v, %v; both should find no version", ours, err)
		}
	})
	for _, constraint := range malformed {
		both([]string{constraint}, func(t *testing.T, _ string, theirs initResult, _ *install.Provider, err error) {
			wantError(t, err, nil, "is not a version constraint")
			if !regexp.MustCompile(`(?i)invalid version constraint`).MatchString(theirs.output) {
				t.Error("tofu init takes it")
			}
		})
	}
}

func TestNetworkMirrorServesWhatTofuInitTakes(t *testing.T) {
	t.Parallel()
	s := testrelease.Start(t)
	archive := widgetFiles("1.0.0").Zip(t)
	publishToMirror(s, archive, zh(archive))
	o := options(t, installation(network(s)), s)
	theirs := tofuInit(t, append(o.Env, "SSL_CERT_FILE="+s.CAFile), map[string]string{"widget": ""})
	wantLikeTofu(t, wantVersion(t, o, anyWidget, "1.0.0"), theirs.locked["widget"])
}
