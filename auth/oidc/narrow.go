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
		if form, ok := owners[name]; ok && form.pinnedBy(glob) {
			return nil
		}
		if owners == nil && name != "iss" && name != "aud" && strings.Trim(glob, "*?") != "" {
			return nil
		}
	}
	if owners == nil {
		return errors.New("this rule matches everybody with a token of this issuer; name a claim, such as sub")
	}
	return fmt.Errorf("anybody can get a token of this issuer that matches this rule; name the owner in full, as in %s", example)
}

// ownerForm says where a claim names its owner: after prefix, and up to a slash or the end.
type ownerForm struct {
	prefix string
	slash  bool
}

func (f ownerForm) pinnedBy(glob string) bool {
	owner, ok := strings.CutPrefix(glob, f.prefix)
	if f.slash {
		owner, _, _ = strings.Cut(owner, "/")
	}
	return ok && owner != "" && !strings.ContainsAny(owner, "*?")
}

// ownerClaims returns the claims of a public issuer that a stranger cannot choose, or nil.
func ownerClaims(issuer string) (claims map[string]ownerForm, example string) {
	u, err := url.Parse(issuer)
	if err != nil || strings.Trim(u.Path, "/") != "" {
		return nil, ""
	}
	path := ownerForm{slash: true}
	switch strings.ToLower(u.Hostname()) {
	case "token.actions.githubusercontent.com":
		// job_workflow_ref is absent: anyone may call a public reusable workflow.
		return map[string]ownerForm{
			"sub": {"repo:", true}, "repository": path, "workflow_ref": path,
			"repository_id": {}, "repository_owner": {}, "repository_owner_id": {}, "enterprise": {}, "enterprise_id": {},
		}, `repository: "acme/*"`
	case "gitlab.com":
		return map[string]ownerForm{
			"sub": {"project_path:", true}, "project_path": path, "namespace_path": path, "project_id": {}, "namespace_id": {},
		}, `project_path: "acme/*"`
	case "accounts.google.com":
		return map[string]ownerForm{"sub": {}, "email": {}, "hd": {}}, "hd: acme.example"
	}
	return nil, ""
}
