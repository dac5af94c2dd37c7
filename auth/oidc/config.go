package oidc

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// Config says whose ID tokens a server accepts, and what their holders may do.
type Config struct {
	Issuers []Issuer `json:"issuers"`
}

// Issuer is one party that signs ID tokens.
type Issuer struct {
	// URL is exactly the tokens' iss claim. It is https, or http to loopback.
	URL string `json:"url"`
	// Audience must be among a token's. Choose one that names this server alone, such as its URL.
	Audience string `json:"audience"`
	// Rules are tried in order, and the first that matches decides. A token that none matches is refused.
	Rules []Rule `json:"rules"`
}

// Rule gives an [auth.Grant] to the tokens whose claims match. It must name its namespaces.
type Rule struct {
	// Claims maps the names of top-level claims to globs, as [auth.Match] reads them. All must
	// match. A number or a bool is matched as text, and a list by any of its items.
	Claims      map[string]string `json:"claims"`
	Role        auth.Role         `json:"role,omitempty"`
	Roles       []auth.Role       `json:"roles,omitempty"`
	Permissions []auth.Permission `json:"permissions,omitempty"`
	Namespaces  []string          `json:"namespaces"`
	Elevated    bool              `json:"elevated,omitempty"`
}

func (r Rule) grant() auth.Grant {
	return auth.Grant{Role: r.Role, Roles: r.Roles, Permissions: r.Permissions, Namespaces: r.Namespaces, Elevated: r.Elevated}
}

// ReadConfig reads and validates a YAML or JSON file. Its errors give file and line.
func ReadConfig(path string) (Config, error) {
	return yamlfile.ReadConfig(path, "a list of issuers", Config.check)
}

// Validate reports what is missing or malformed, and each rule that would admit strangers.
func (c Config) Validate() error {
	var errs []error
	c.check(func(field string, err error) { errs = append(errs, fmt.Errorf("%s: %w", field, err)) })
	return errors.Join(errs...)
}

func (c Config) check(report func(field string, err error)) {
	if len(c.Issuers) == 0 {
		report("issuers", errors.New("at least one is needed"))
	}
	for i, issuer := range c.Issuers {
		field := fmt.Sprintf("issuers[%d]", i)
		if err := issuer.check(); err != nil {
			report(field, err)
		} else if slices.ContainsFunc(c.Issuers[:i], func(other Issuer) bool { return other.URL == issuer.URL }) {
			report(field, errors.New("this url is listed twice; put its rules together"))
		}
		for j, rule := range issuer.Rules {
			if err := rule.check(issuer.URL); err != nil {
				report(fmt.Sprintf("%s.rules[%d]", field, j), err)
			}
		}
	}
}

func (i Issuer) check() error {
	u, err := url.Parse(i.URL)
	switch {
	case err != nil || !secure(u) || u.User != nil || strings.ContainsAny(i.URL, "?#"):
		return errors.New("url must start with https://, and have no user, query or fragment")
	case i.Audience == "":
		return errors.New("audience is needed, or a token meant for any other service would be accepted")
	case len(i.Rules) == 0:
		return errors.New("at least one rule is needed")
	}
	return nil
}

func secure(u *url.URL) bool {
	return u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && plainhttp.Loopback(u.Host))
}

func (r Rule) check(issuer string) error {
	if err := r.grant().Validate(); err != nil {
		return err
	}
	if len(r.Namespaces) == 0 {
		return errors.New(`namespaces are needed; ["*"] means all`)
	}
	for name, glob := range r.Claims {
		if glob == "" || len(glob) > 1024 {
			return fmt.Errorf("claim %.64q: a pattern has 1 to 1024 bytes", name)
		}
	}
	return checkNarrow(issuer, r.Claims)
}
