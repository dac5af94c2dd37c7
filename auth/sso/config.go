package sso

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// Config names the provider, and says what those whom it vouches for may do.
type Config struct {
	// Issuer is exactly the iss claim of the provider's ID tokens. It is https, or http to loopback.
	Issuer   string `json:"issuer"`
	ClientID string `json:"clientId"`
	// Scopes are asked for besides openid. The default is those of profile, email, groups and
	// offline_access that the provider offers.
	Scopes []string `json:"scopes,omitempty"`
	// Parameters are added to each request to sign in, such as Google's access_type.
	Parameters map[string]string `json:"parameters,omitempty"`
	// GroupsClaim is the claim that a rule's Group is looked for in. The default is "groups".
	GroupsClaim string `json:"groupsClaim,omitempty"`
	// Contact is whom to ask for access. Those who match no rule are told.
	Contact string `json:"contact"`
	// Rules add up: a person has the roles of all that match.
	Rules []Rule `json:"rules"`
	// ForgeUsers maps "HOST/LOGIN" on a forge to the subject of the same person at the provider.
	ForgeUsers map[string]string `json:"forgeUsers,omitempty"`
	// RenewEvery is how long the provider's word is relied on. The default is 5 minutes.
	RenewEvery Duration `json:"renewEvery,omitempty"`
	// SessionLength is how long a session can be renewed for. The default is 12 hours.
	SessionLength Duration `json:"sessionLength,omitempty"`
	// ElevationLength is how long a fresh sign-in elevates. The default is 10 minutes.
	ElevationLength Duration `json:"elevationLength,omitempty"`
	// ElevateWithoutAuthTime elevates even if the provider does not say when it last checked the person.
	ElevateWithoutAuthTime bool `json:"elevateWithoutAuthTime,omitempty"`
}

// Duration is written as in "5m".
type Duration time.Duration

// UnmarshalText refuses a length that is not above zero.
func (d *Duration) UnmarshalText(text []byte) error {
	length, err := time.ParseDuration(string(text))
	if err != nil || length <= 0 {
		return fmt.Errorf("%.40q is no length of time, such as 5m or 12h", text)
	}
	*d = Duration(length)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// ReadConfig reads and validates a YAML or JSON file. Its errors give file and line.
func ReadConfig(path string) (Config, error) {
	return yamlfile.ReadConfig(path, "an issuer and its rules", Config.check)
}

// ownParameters are those of a request to sign in on which its safety rests.
const ownParameters = "client_id code_challenge code_challenge_method max_age nonce redirect_uri response_mode response_type scope state"

func (c Config) check(report func(field string, err error)) {
	if !secureBase(c.Issuer) {
		report("issuer", errors.New("it must start with https://, and have no user, query or fragment"))
	}
	if c.ClientID == "" {
		report("clientId", errors.New("it is needed; the provider gives it when you register nigari"))
	}
	if c.Contact == "" {
		report("contact", errors.New("it is needed, to tell those who are refused whom to ask"))
	}
	for name := range strings.FieldsSeq(ownParameters) {
		if _, given := c.Parameters[name]; given {
			report("parameters", fmt.Errorf("nigari sets %s itself", name))
		}
	}
	if len(c.Rules) == 0 {
		report("rules", errors.New("at least one is needed"))
	}
	for i, rule := range c.Rules {
		if err := rule.check(c.Issuer); err != nil {
			report(fmt.Sprintf("rules[%d]", i), err)
		}
	}
	seen := map[string]bool{}
	for _, user := range slices.Sorted(maps.Keys(c.ForgeUsers)) {
		host, login, _ := strings.Cut(user, "/")
		if host == "" || login == "" || strings.ContainsAny(login, "/ ") || c.ForgeUsers[user] == "" || seen[strings.ToLower(user)] {
			report("forgeUsers", fmt.Errorf("%.100q: write each user once, as in git.example/alice: SUBJECT", user))
		}
		seen[strings.ToLower(user)] = true
	}
	checkLength := func(field string, d Duration, most time.Duration) {
		if d != 0 && (time.Duration(d) < time.Second || time.Duration(d) > most) {
			report(field, fmt.Errorf("it must be from 1s to %.0fh", most.Hours()))
		}
	}
	checkLength("renewEvery", c.RenewEvery, time.Hour)
	checkLength("sessionLength", c.SessionLength, 7*24*time.Hour)
	checkLength("elevationLength", c.ElevationLength, time.Hour)
}

// secureBase reports whether secrets may be sent to the addresses below one.
func secureBase(address string) bool {
	u, err := url.Parse(address)
	return err == nil && secure(u) && u.User == nil && !strings.ContainsAny(address, "?#")
}

func secure(u *url.URL) bool {
	return u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && plainhttp.Loopback(u.Host))
}
