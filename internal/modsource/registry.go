package modsource

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	tfaddr "github.com/hashicorp/terraform-registry-address"
)

// DefaultRegistry is the host of an address that names none.
const DefaultRegistry = "registry.opentofu.org"

var exactPattern = regexp.MustCompile(`^\s*=?\s*v?\d[\w.+-]*\s*$`)

// IsExact reports whether a constraint is met by only one version.
func IsExact(constraint string) bool { return exactPattern.MatchString(constraint) }

// parseRegistry reads [HOST/]NAMESPACE/NAME/SYSTEM[//DIR].
func parseRegistry(source string) (Address, error) {
	name, dir := SplitDir(source)
	if strings.Count(name, "/") == 2 {
		name = DefaultRegistry + "/" + name // The library's default is Terraform's.
	}
	m, err := tfaddr.ParseModuleSource(name + "//" + dir)
	if err != nil {
		return Address{}, err
	}
	a := Address{Kind: Registry, Host: normal(m.Package.Host.String()), Package: m.Package.ForRegistryProtocol()}
	if a.Host == "" || dir == ".." || strings.ContainsAny(dir, `?\`) {
		return Address{}, errUnknown
	}
	if dir != "." {
		a.Dir = dir
	}
	a.Base = "tfr://" + m.Package.String()
	return a, nil
}

// readTFR reads Terragrunt's tfr://[HOST]/NAMESPACE/NAME/SYSTEM?version=VERSION.
func (a *Address) readTFR(source string) error {
	_, name, _ := strings.Cut(source, "://")
	found, err := parseRegistry(strings.TrimPrefix(name, "/"))
	if err != nil || found.Dir != "" {
		return errors.New("a registry's address has the form tfr://HOST/NAMESPACE/NAME/SYSTEM, or tfr:///NAMESPACE/NAME/SYSTEM for " + DefaultRegistry)
	}
	a.Kind, a.Host, a.Base, a.Package = Registry, found.Host, found.Base, found.Package
	values, err := url.ParseQuery(strings.ReplaceAll(a.Query, "+", "%2B"))
	if err != nil {
		return errors.New("its query is malformed")
	}
	for key, list := range values {
		switch {
		case key != "version":
			return fmt.Errorf("unknown argument %.40q; a tfr:// source takes version", key)
		case len(list) > 1 || list[0] == "":
			return errors.New("its ?version must be given once, and not be empty")
		case strings.Contains(list[0], "//"):
			return errors.New("the //directory goes before ?version")
		}
		a.Version = list[0]
	}
	return nil
}
