package run

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/nigari-dev/nigari/tofu/internal/lockfile"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/generate"
)

// Builtin is a provider that comes with the caller, so that no registry is asked for it.
//
// It serves a run whose root module, local modules or state name it, whichever version they
// ask for. It is in neither [Run.LockFile] nor [Run.Providers], so a new release changes neither.
type Builtin struct {
	// Source is NAMESPACE/TYPE, on either binary's default host.
	Source string
	// Program serves protocol 6 when it is started as terraform-provider-TYPE. An isolated
	// run needs it in [Options.Expose].
	Program string
}

// NamedBy reports whether a module, or one of its local modules, requires the provider.
func (b Builtin) NamedBy(m *module.Module) bool {
	return slices.ContainsFunc(m.Declared.Providers, func(r module.Requirement) bool { return generate.SameSource(r.Source, b.Source) })
}

// builtinAddresses returns the addresses under which the run gets its [Builtin], if it does.
func (r *Run) builtinAddresses() []string {
	b := r.spec.Builtin
	stored := slices.ContainsFunc(r.stored.providers, func(address string) bool { return generate.SameSource(address, b.Source) })
	if b.Program == "" || !b.NamedBy(r.spec.Module) && !stored && !r.stored.encrypted {
		return nil
	}
	return []string{"registry.opentofu.org/" + b.Source, "registry.terraform.io/" + b.Source}
}

// builtinInitEnv tells init that the provider runs already. Init then neither installs nor
// locks it, and never connects.
func (r *Run) builtinInitEnv() []string {
	attached := map[string]json.RawMessage{}
	for _, address := range r.builtinAddresses() {
		attached[address] = json.RawMessage(`{"Protocol":"grpc","ProtocolVersion":6,"Test":true,"Addr":{"Network":"unix","String":"nowhere"}}`)
	}
	if len(attached) == 0 {
		return nil
	}
	text, _ := json.Marshal(attached)
	return []string{"TF_REATTACH_PROVIDERS=" + string(text)}
}

// withoutBuiltin takes the provider out of a lock file that was written elsewhere.
func (r *Run) withoutBuiltin(lockFile []byte) []byte {
	addresses := r.builtinAddresses()
	if addresses == nil {
		return lockFile
	}
	entries, _ := lockfile.Parse(lockFile) // OpenTofu explains a bad one
	for _, e := range entries {
		if slices.Contains(addresses, e.Address) {
			lockFile = bytes.Replace(lockFile, e.Text, nil, 1)
		}
	}
	return lockFile
}

// addBuiltin makes the directory look as if init had installed the provider. Its entry in the
// lock file has no checksum, so OpenTofu does not read the whole program before each command.
func (r *Run) addBuiltin() error {
	addresses := r.builtinAddresses()
	if addresses == nil {
		return nil
	}
	if err := r.checkDataDir(); err != nil {
		return err
	}
	b, lockFile, label := r.spec.Builtin, r.LockFile(), r.builtinVersion()
	name := "terraform-provider-" + generate.ProviderType(b.Source)
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	for _, address := range addresses {
		dir := filepath.Join(r.moduleDir, disk.ProvidersLinks, address)
		if err := disk.RemoveTree(dir); err != nil {
			return err
		}
		program := filepath.Join(dir, label, runtime.GOOS+"_"+runtime.GOARCH, name)
		if err := disk.Link(b.Program, program); err != nil && os.Link(b.Program, program) != nil { // Windows may not allow the first
			return fmt.Errorf("add the provider %s: %w", b.Source, err)
		}
		lockFile = fmt.Appendf(lockFile, "\nprovider %q {\n  version = %q\n}\n", address, label)
	}
	return r.writeLockFile(lockFile)
}

// builtinVersion returns a version that the module's constraints allow, if there is one.
func (r *Run) builtinVersion() string {
	var asked []string
	for _, required := range r.spec.Module.Declared.Providers {
		if generate.SameSource(required.Source, r.spec.Builtin.Source) && required.Constraints != "" {
			asked = append(asked, required.Constraints)
		}
	}
	for _, p := range r.spec.Providers {
		if generate.SameSource(generate.Provider(p).Label(), r.spec.Builtin.Source) && p.Version != "" {
			asked = append(asked, p.Version)
		}
	}
	const usual = "0.1.0"
	text := strings.Join(asked, ", ")
	constraints, _ := version.NewConstraint(text) // init has refused a bad one
	for _, named := range append([]string{usual}, regexp.MustCompile(`\d[\w.-]*`).FindAllString(text, -1)...) {
		v, err := version.NewVersion(named)
		if err != nil {
			continue
		}
		n := v.Segments64()
		for _, label := range []string{v.String(), fmt.Sprintf("%d.%d.%d", n[0], n[1], n[2]+1)} {
			if v, err := version.NewVersion(label); err == nil && constraints.Check(v) {
				return label
			}
		}
	}
	return usual
}
