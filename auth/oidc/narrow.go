package oidc

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// checkNarrow refuses a rule that strangers could match. Anyone can have a public issuer sign a
// token with any audience, branch or environment, so there a rule must spell out the owner.
func checkNarrow(issuer string, claims map[string]string) error {
	owners, example := ownerClaims(issuer)
	for name, glob := range claims {
		literal := glob
		if i := strings.IndexAny(glob, "*?"); i >= 0 {
			literal = glob[:i]
		}
		if owners == nil {
			if name != "iss" && name != "aud" && strings.Trim(glob, "*?") != "" {
				return nil
			}
		} else if ends, ok := owners[name]; ok && (literal == glob || ends != "" && strings.Contains(literal, ends)) {
			return nil
		}
	}
	if owners == nil {
		return errors.New("this rule matches everybody with a token of this issuer; name a claim, such as sub")
	}
	return fmt.Errorf("anybody can get a token of this issuer that matches this rule; name the owner in full, as in %s", example)
}

// ownerClaims returns the claims of a public issuer that a stranger cannot choose, each with the
// text that ends the owner's name in it, if more follows.
func ownerClaims(issuer string) (claims map[string]string, example string) {
	u, err := url.Parse(issuer)
	if err != nil || strings.Trim(u.Path, "/") != "" {
		return nil, ""
	}
	switch strings.ToLower(u.Hostname()) {
	case "token.actions.githubusercontent.com":
		// job_workflow_ref is absent: anyone may call a public reusable workflow.
		return map[string]string{
			"sub": "/", "repository": "/", "workflow_ref": "/",
			"repository_id": "", "repository_owner": "", "repository_owner_id": "", "enterprise": "", "enterprise_id": "",
		}, `repository: "acme/*"`
	case "gitlab.com":
		return map[string]string{
			"sub": "/", "project_path": "/", "namespace_path": "/", "project_id": "", "namespace_id": "",
		}, `project_path: "acme/*"`
	case "accounts.google.com":
		return map[string]string{"sub": "", "email": "", "hd": ""}, "hd: acme.example"
	}
	return nil, ""
}
