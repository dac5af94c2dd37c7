package manifest

import (
	"cmp"
	"regexp"
	"strings"
)

// Identity has a run sign in with a short-lived token of its own, and no stored key. Exactly one of its fields is set.
type Identity struct {
	// AWS assumes a role.
	AWS *AWSIdentity `json:"aws,omitempty"`
	// GCP goes through workload identity federation.
	GCP *GCPIdentity `json:"gcp,omitempty"`
	// Azure uses a federated credential.
	Azure *AzureIdentity `json:"azure,omitempty"`
	// Vault logs in by the JWT method.
	Vault *VaultIdentity `json:"vault,omitempty"`
	// Token gives the token itself, for any other service.
	Token *TokenIdentity `json:"token,omitempty"`
}

// AWSIdentity names the roles that trust the issuer.
type AWSIdentity struct {
	// PlanRole is the ARN of the role for plans.
	PlanRole string `json:"planRole"`
	// ApplyRole is that for applies.
	ApplyRole string `json:"applyRole"`
}

// GCPIdentity names a workload identity provider, and the service accounts to act as.
type GCPIdentity struct {
	// Provider is projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/NAME.
	Provider string `json:"provider"`
	// PlanAccount is the address of the service account for plans.
	PlanAccount string `json:"planAccount"`
	// ApplyAccount is that for applies.
	ApplyAccount string `json:"applyAccount"`
}

// AzureIdentity names the applications or managed identities that trust the issuer.
type AzureIdentity struct {
	// TenantID is that of their directory.
	TenantID string `json:"tenantId"`
	// PlanClientID is the one for plans.
	PlanClientID string `json:"planClientId"`
	// ApplyClientID is the one for applies.
	ApplyClientID string `json:"applyClientId"`
}

// VaultIdentity names a Vault or OpenBao, and the roles of its JWT method.
type VaultIdentity struct {
	// Address is its URL, which the Namespace must allow.
	Address string `json:"address"`
	// Mount is the method's path. The default is jwt.
	Mount string `json:"mount,omitempty"`
	// PlanRole is the role for plans.
	PlanRole string `json:"planRole"`
	// ApplyRole is that for applies.
	ApplyRole string `json:"applyRole"`
}

// TokenIdentity says whom a token is for, and where the run finds it.
type TokenIdentity struct {
	// Audience is its aud claim.
	Audience string `json:"audience"`
	// Env is the variable that holds it. With _FILE added, it names a file that is kept fresh.
	Env string `json:"env"`
}

func (i *Identity) check(c *checker) {
	const path = "spec.identity"
	if i == nil || !c.exactlyOne(path, given{"aws", i.AWS != nil}, given{"gcp", i.GCP != nil}, given{"azure", i.Azure != nil}, given{"vault", i.Vault != nil}, given{"token", i.Token != nil}) {
		return
	}
	like := func(field, value, pattern, example string) {
		if c.required(path+"."+field, value) && (len(value) > maxSyntax || !regexp.MustCompile("^(?:"+pattern+")$").MatchString(value)) {
			c.failf(path+"."+field, "%s.%s must be such as %s, not %.200q", path, field, example, value)
		}
	}
	roles := func(plan, apply, field, pattern, example string) {
		like(strings.Replace(field, "*", "plan", 1), plan, pattern, example)
		like(strings.Replace(field, "*", "apply", 1), apply, pattern, example)
	}
	const guid, guidExample = `[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`, "00000000-0000-0000-0000-000000000000"
	switch {
	case i.AWS != nil:
		roles(i.AWS.PlanRole, i.AWS.ApplyRole, "aws.*Role", `arn:[a-z-]+:iam::\d{12}:role/[\w+=,.@/-]+`, "arn:aws:iam::123456789012:role/NAME")
	case i.GCP != nil:
		like("gcp.provider", i.GCP.Provider, `projects/\d+/locations/[\w-]+/workloadIdentityPools/[\w-]+/providers/[\w-]+`, "projects/123/locations/global/workloadIdentityPools/POOL/providers/NAME")
		roles(i.GCP.PlanAccount, i.GCP.ApplyAccount, "gcp.*Account", `[\w.-]+@[\w.-]+`, "NAME@PROJECT.iam.gserviceaccount.com")
	case i.Azure != nil:
		like("azure.tenantId", i.Azure.TenantID, guid, guidExample)
		roles(i.Azure.PlanClientID, i.Azure.ApplyClientID, "azure.*ClientId", guid, guidExample)
	case i.Vault != nil:
		like("vault.address", i.Vault.Address, `(https://[\w.:\[\]-]+|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?)/?`, "https://vault.example:8200")
		like("vault.mount", cmp.Or(i.Vault.Mount, "jwt"), `[\w-]+(/[\w-]+)*`, "jwt")
		roles(i.Vault.PlanRole, i.Vault.ApplyRole, "vault.*Role", `[\w.-]+`, "nigari-plan")
	default:
		like("token.audience", i.Token.Audience, `[!-~]+`, "acme")
		if env := i.Token.Env; c.required(path+".token.env", env) && c.envName(path+".token.env", env) && steersRun(env) {
			c.failf(path+".token.env", "a Provider cannot set %s, which would steer the run itself", env)
		}
	}
}
