package auth

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/claims"
)

// Reader is a pattern for callers that may read a producer's outputs. It names
// Workspaces, tokens, or an issuer's subjects and claims: exactly one of the three.
//
// Every field but Issuer is a glob, in which * stands for any text, slashes and
// colons included, and ? for one character.
//
// In JSON it is an object, or a string that names Workspaces: "NAME" or "NAMESPACE//NAME".
type Reader struct {
	// Workspace matches the names of Workspaces.
	Workspace string `json:"workspace,omitempty"`
	// Token matches the names of issued tokens.
	Token string `json:"token,omitempty"`
	// Namespace goes with Workspace or Token. The default is the producer's own.
	Namespace string `json:"namespace,omitempty"`
	// Issuer is exactly the issuer of an OIDC token.
	Issuer string `json:"issuer,omitempty"`
	// Subject matches that token's subject.
	Subject string `json:"subject,omitempty"`
	// Claims maps the names of that token's top-level claims to globs. All must match, a list by any item.
	Claims map[string]string `json:"claims,omitempty"`
	// Outputs narrows what the reader gets. The default is every output.
	Outputs []string `json:"outputs,omitzero"`
}

const maxClaims = 32

// longReader is a Reader without its methods.
type longReader Reader

// UnmarshalText reads the string form.
func (r *Reader) UnmarshalText(text []byte) error {
	namespace, name, qualified := strings.Cut(string(text), "//")
	if !qualified {
		namespace, name = "", namespace
	}
	if name == "" || qualified && namespace == "" || strings.Contains(name, "/") {
		return fmt.Errorf("reader %q is neither NAME nor NAMESPACE//NAME", text)
	}
	*r = Reader{Workspace: name, Namespace: namespace}
	return nil
}

// UnmarshalJSON reads either form. An unknown field is an error, because a
// misspelt "outputs" would otherwise share everything.
func (r *Reader) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		return r.UnmarshalText([]byte(text))
	}
	var long longReader
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&long); err != nil {
		return fmt.Errorf("reader: %w", err)
	}
	*r = Reader(long)
	return nil
}

// MarshalJSON writes the string form where that says everything.
func (r Reader) MarshalJSON() ([]byte, error) {
	switch {
	case r.Workspace == "" || r.Outputs != nil || r.Validate() != nil:
		return json.Marshal(longReader(r))
	case r.Namespace == "":
		return json.Marshal(r.Workspace)
	}
	return json.Marshal(r.Namespace + "//" + r.Workspace)
}

// Validate reports a pattern that is ambiguous or could never match.
func (r Reader) Validate() error {
	forms := 0
	for _, field := range []string{r.Workspace, r.Token, r.Issuer + r.Subject} {
		if field != "" {
			forms++
		}
	}
	if forms != 1 || len(r.Claims) > 0 && r.Issuer == "" {
		return errors.New("a reader needs exactly one of workspace, token, or issuer with subject or claims")
	}
	if r.Outputs != nil && (len(r.Outputs) == 0 || slices.Contains(r.Outputs, "")) {
		return errors.New("a reader's outputs cannot be empty; leave the field out to share them all")
	}
	for _, pattern := range append([]string{r.Workspace, r.Token, r.Namespace, r.Subject}, r.Outputs...) {
		if len(pattern) > maxPattern {
			return fmt.Errorf("a reader's pattern is longer than %d bytes", maxPattern)
		}
	}
	if r.Issuer+r.Subject != "" {
		return r.validateOIDC()
	}
	for _, pattern := range []string{r.Workspace, r.Token, r.Namespace} {
		if strings.Trim(pattern, "abcdefghijklmnopqrstuvwxyz0123456789-_.*?") != "" {
			return fmt.Errorf(`reader pattern %q matches no name: use a-z, 0-9, "-", "_", "." and the wildcards * and ?`, pattern)
		}
	}
	return nil
}

func (r Reader) validateOIDC() error {
	switch {
	case r.Issuer == "" || r.Subject == "" && len(r.Claims) == 0:
		return errors.New("a reader needs both issuer and subject, or issuer and claims")
	case len(r.Claims) > maxClaims:
		return fmt.Errorf("a reader names more than %d claims", maxClaims)
	case r.Namespace != "":
		return errors.New("a reader with an issuer takes no namespace")
	case strings.ContainsAny(r.Issuer, "*?"):
		return fmt.Errorf("issuer %q must be exact, with no wildcard", r.Issuer)
	}
	if u, err := url.Parse(r.Issuer); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return fmt.Errorf("issuer %q must be a URL, as in the token's iss claim", r.Issuer)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Claims)) {
		if glob := r.Claims[name]; glob == "" || len(glob) > maxPattern {
			return fmt.Errorf("a reader's claim %.64q needs a pattern of 1 to %d bytes", name, maxPattern)
		}
	}
	return nil
}

// admits reports whether r, listed by a producer in the namespace home, names who.
func (r Reader) admits(who Identity, home string) bool {
	var name string
	switch who.Kind {
	case OIDC:
		return r.Issuer != "" && r.Issuer == who.Issuer && r.fitsToken(who)
	case Workspace:
		name = r.Workspace
	case Token:
		name = r.Token
	}
	return Match(name, who.Name) && Match(cmp.Or(r.Namespace, home), who.Namespace)
}

func (r Reader) fitsToken(who Identity) bool {
	if len(r.Claims) == 0 {
		return Match(r.Subject, who.Subject)
	}
	var held map[string][]string
	if json.Unmarshal([]byte(who.Claims), &held) != nil {
		return false
	}
	return Match(cmp.Or(r.Subject, "*"), who.Subject) && claims.Fit(held, r.Claims, Match)
}

func (r Reader) covers(output string) bool {
	return r.Outputs == nil || slices.ContainsFunc(r.Outputs, func(pattern string) bool { return Match(pattern, output) })
}
