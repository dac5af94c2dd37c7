package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/download"
)

// registry speaks the provider registry protocol with the host of an address.
type registry struct {
	installer *Installer
	config    *config
	host      string

	site download.Site
	base *url.URL // of providers.v1, once versions has found it
}

func (r *registry) String() string { return "the registry " + r.host }

// discover finds the service, unless a host block names it.
func (r *registry) discover(ctx context.Context) (err error) {
	origin := &url.URL{Scheme: "https", Host: r.host}
	service, named := r.config.Service(r.host, "providers.v1")
	switch {
	case !named:
		r.base, err = r.installer.site(r.config, origin).Discover(ctx, r.host, "providers.v1")
	case service != "":
		r.base, err = download.Link(origin.JoinPath(".well-known", "terraform.json"), "providers.v1", service)
	}
	if err != nil {
		return err
	}
	if r.base == nil {
		return errors.New("the host offers no provider registry")
	}
	serviceHost, _ := download.NormalHost(r.base.Host)
	if named { // The user's own choice may be a local address.
		origin = r.base
	}
	r.site = r.installer.site(r.config, origin, r.host, serviceHost)
	return nil
}

func (r *registry) versions(ctx context.Context, a Address) ([]string, error) {
	if err := r.discover(ctx); err != nil {
		return nil, err
	}
	var answer struct {
		Versions []struct{ Version string }
		Warnings []string
	}
	_, err := r.site.Decode(ctx, r.base.JoinPath(a.Namespace, a.Type, "versions"), &answer)
	for _, warning := range answer.Warnings[:min(5, len(answer.Warnings))] {
		r.installer.o.Logger.Warn("the registry warns about a provider", "provider", a.String(), "warning", download.Printable(warning))
	}
	var list []string
	for _, v := range answer.Versions {
		list = append(list, v.Version)
	}
	return list, err
}

// downloadAnswer is a registry's description of a package.
type downloadAnswer struct {
	Protocols    []string
	OS, Arch     string
	Filename     string
	Shasum       string
	DownloadURL  string `json:"download_url"`
	SumsURL      string `json:"shasums_url"`
	SignatureURL string `json:"shasums_signature_url"`
	SigningKeys  struct {
		GPG []struct {
			Armor string `json:"ascii_armor"`
		} `json:"gpg_public_keys"`
	} `json:"signing_keys"`
}

func (r *registry) offer(ctx context.Context, a Address, version string) (*offer, error) {
	var d downloadAnswer
	from, err := r.site.Decode(ctx, r.base.JoinPath(a.Namespace, a.Type, version, "download", runtime.GOOS, runtime.GOARCH), &d)
	if err != nil {
		return nil, err
	}
	if d.OS+"_"+d.Arch != platform {
		return nil, fmt.Errorf("the registry describes a package for %.40q, not for %s", d.OS+"_"+d.Arch, platform)
	}
	if len(d.Protocols) > 0 && !slices.ContainsFunc(d.Protocols, spoken) {
		return nil, fmt.Errorf("it speaks plugin protocol %s, and only 5 and 6 are supported; choose another version", download.Printable(strings.Join(d.Protocols, ", ")))
	}
	archive, err := download.Link(from, "download_url", d.DownloadURL)
	if err != nil {
		return nil, err
	}
	sums, err := r.sums(ctx, a, from, &d)
	if err != nil {
		return nil, err
	}
	zh := "zh:" + strings.ToLower(d.Shasum)
	if sums[d.Filename] != zh {
		return nil, fmt.Errorf("%w: SHA256SUMS does not list %.200q with the checksum that the registry gives", ErrUnverified, d.Filename)
	}
	return &offer{save: saver(r.site, archive), hashes: []string{zh}, published: slices.Collect(maps.Values(sums))}, nil
}

func spoken(protocol string) bool {
	major, _, _ := strings.Cut(protocol, ".")
	return major == "5" || major == "6"
}

// sums returns the release's checksums, once their signature is checked by OpenTofu's rules.
func (r *registry) sums(ctx context.Context, a Address, from *url.URL, d *downloadAnswer) (map[string]string, error) {
	document, err := r.witness(ctx, from, "shasums_url", d.SumsURL)
	if err != nil {
		return nil, err
	}
	warn := func(text string) { r.installer.o.Logger.Warn(text, "provider", a.String()) }
	var keys []string
	for _, key := range d.SigningKeys.GPG {
		keys = append(keys, key.Armor)
	}
	if len(keys) == 0 {
		if r.host != defaultHost || r.config.Getenv("OPENTOFU_ENFORCE_GPG_VALIDATION") == "true" {
			return nil, fmt.Errorf("%w: the registry has no key for its signature", ErrUnverified)
		}
		warn("the registry has no signing key for a provider, so only its checksum is verified")
		return parseSums(document), nil
	}
	signature, err := r.witness(ctx, from, "shasums_signature_url", d.SignatureURL)
	if err != nil {
		return nil, err
	}
	err = checkSignature(document, signature, keys)
	if expired(err) && r.config.Getenv("OPENTOFU_ENFORCE_GPG_EXPIRATION") != "true" {
		warn("a provider's signing key has expired")
		err = nil
	}
	return parseSums(document), err
}

func (r *registry) witness(ctx context.Context, from *url.URL, field, text string) ([]byte, error) {
	u, err := download.Link(from, field, text)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnverified, err)
	}
	return witness(ctx, r.site, u)
}
