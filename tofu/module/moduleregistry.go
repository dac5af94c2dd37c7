package module

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/modsource"
)

const modulesService = "modules.v1"

// askRegistry speaks the module registry protocol: it chooses a version, and asks where that is.
func (r *retrieval) askRegistry(ctx context.Context) (*location, error) {
	base, err := r.discover(ctx)
	if err != nil {
		return nil, err
	}
	site, base := r.registrySite(base.Host), base.JoinPath(r.root.Package)
	chosen, err := r.chooseVersion(ctx, site, base)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Location string `json:"location"`
		// UseCredentials is present if Location is an archive's URL, whatever its name.
		UseCredentials *bool `json:"use_registry_credentials"`
	}
	var from *url.URL
	err = site.Get(ctx, base.JoinPath(chosen, "download"), download.MaxAnswerBytes, func(a download.Answer) error {
		body, err := io.ReadAll(a.Body)
		_ = json.Unmarshal(body, &answer) // An older registry answers in the header alone.
		from, answer.Location = a.URL, cmp.Or(answer.Location, a.Header.Get(sourceHeader))
		return err
	})
	if err != nil {
		return nil, err
	}
	if answer.Location == "" {
		return nil, fmt.Errorf("%s does not say where the version %s is", download.Shown(from), chosen)
	}
	at := &location{version: chosen}
	if answer.UseCredentials == nil {
		at.Address, err = r.follow(from, answer.Location, r.root.Dir)
		return at, err
	}
	u, err := download.Link(from, "location", answer.Location)
	if err != nil {
		return nil, err
	}
	at.Address = modsource.Address{Kind: modsource.Web, Host: u.Host, Base: u.String(), URL: u, Dir: r.root.Dir, Format: anyFormat}
	if *answer.UseCredentials {
		at.service = base.Host
	}
	return at, nil
}

// discover finds the registry's service, unless a host block names it.
func (r *retrieval) discover(ctx context.Context) (*url.URL, error) {
	base, err := r.namedService()
	if base == nil && err == nil {
		base, err = r.registrySite(r.root.Host).Discover(ctx, r.root.Host, modulesService)
	}
	if base == nil && err == nil {
		err = errNoRegistry(r.root.Host)
	}
	return base, err
}

// namedService is nil unless the CLI configuration has a host block for the registry.
func (r *retrieval) namedService() (*url.URL, error) {
	config, err := r.cliConfig()
	if err != nil {
		return nil, err
	}
	switch service, named := config.Service(r.root.Host, modulesService); {
	case !named:
		return nil, nil
	case service == "":
		return nil, fmt.Errorf("%w, says its host block in the CLI configuration", errNoRegistry(r.root.Host))
	default:
		return download.Link(&url.URL{Scheme: "https", Host: r.root.Host}, modulesService, service)
	}
}

func errNoRegistry(host string) error { return errors.New(host + " offers no module registry") }

// chooseVersion returns the highest version that meets the constraint, as OpenTofu would.
func (r *retrieval) chooseVersion(ctx context.Context, site download.Site, base *url.URL) (string, error) {
	var constraints version.Constraints
	wanted := cmp.Or(r.root.Version, r.ref.Version)
	if wanted != "" {
		var err error
		if constraints, err = parseConstraint(wanted); err != nil {
			return "", err
		}
	}
	var answer struct {
		Modules []struct{ Versions []struct{ Version string } }
	}
	if _, err := site.Decode(ctx, base.JoinPath("versions"), &answer); err != nil {
		return "", err
	}
	var offered []*version.Version
	for _, module := range answer.Modules[:min(1, len(answer.Modules))] {
		for _, entry := range module.Versions {
			if v, err := version.NewVersion(entry.Version); err == nil {
				offered = append(offered, v)
			}
		}
	}
	slices.SortStableFunc(offered, func(a, b *version.Version) int { return b.Compare(a) })
	var highest []string
	for _, v := range offered {
		if constraints.Check(v) && (v.Prerelease() == "" || modsource.IsExact(wanted)) {
			return v.String(), nil
		}
		highest = append(highest, download.Printable(v.String()))
	}
	if len(highest) == 0 {
		return "", fmt.Errorf("%w: the registry lists no version of it", download.ErrNotFound)
	}
	return "", fmt.Errorf("%w: no version meets %q; the highest are %s", download.ErrNotFound, cmp.Or(wanted, ">= 0"), strings.Join(highest[:min(5, len(highest))], ", "))
}
