// Package runidentity gives a run's identity token to the SDK of each cloud in the way that it expects,
// and says what each cloud must be told to trust it.
package runidentity

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Phase ends a subject. Only a run of stored manifests has one of the first two.
type Phase string

// The phases.
const (
	Plan        Phase = "plan"
	Apply       Phase = "apply"
	Unstored    Phase = "plan:unstored"
	PullRequest Phase = "plan:pull-request"
)

// Subject returns that of a Workspace's tokens. No name holds a colon, so none can pass for another's.
func Subject(key manifest.Key, phase Phase) string {
	return fmt.Sprintf("namespace:%s:workspace:%s:phase:%s", key.Namespace, key.Name, phase)
}

// Run is who asks for tokens, and where it can read files.
type Run struct {
	Workspace        manifest.Key
	Phase            Phase
	ID, Commit, Pool string
	Dir              string
	Sign             func(ctx context.Context, subject, audience string, claims map[string]string) (string, time.Time, error)
}

func (r Run) token(ctx context.Context, audience string) (string, time.Time, error) {
	claims := map[string]string{"namespace": r.Workspace.Namespace, "workspace": r.Workspace.Name, "phase": string(r.Phase), "run": r.ID, "commit": r.Commit, "pool": r.Pool}
	return r.Sign(ctx, Subject(r.Workspace, r.Phase), audience, claims)
}

// role gives every plan the first.
func (r Run) role(plan, apply string) string {
	if r.Phase == Apply {
		return apply
	}
	return plan
}

// Credentials are what a run gets for its Providers' identities.
type Credentials struct {
	// Env holds no secret. Secrets are more variables, and Files lie in the run's Dir.
	Env, Secrets, Files map[string]string

	run       Run
	audiences map[string]string // by the name of the token's file
	vault     *vaultLogin
	expires   time.Time
}

// The audiences that each service expects unless it is told another.
const (
	awsAudience   = "sts.amazonaws.com"
	azureAudience = "api://AzureADTokenExchange"
	vaultAudience = "vault"
)

func gcpAudience(i *manifest.GCPIdentity) string { return "https://iam.googleapis.com/" + i.Provider }

// Issue returns the credentials of some identities, by the names of their Providers.
func Issue(ctx context.Context, run Run, identities map[string]*manifest.Identity) (*Credentials, error) {
	c := &Credentials{Env: map[string]string{}, Secrets: map[string]string{}, Files: map[string]string{}, run: run, audiences: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(identities)) {
		env, err := c.wire(ctx, identities[name])
		if err != nil {
			return nil, fmt.Errorf("provider %s: %w", name, err)
		}
		for _, variable := range slices.Sorted(maps.Keys(env)) {
			if earlier, set := c.Env[variable]; set && earlier != env[variable] {
				return nil, fmt.Errorf("provider %s: another's identity sets %s otherwise, and a run has one environment; "+
					"give them one identity, and let one assume a further role in its config", name, variable)
			}
		}
		maps.Copy(c.Env, env)
	}
	return c, nil
}

// tokenFile returns the path of a token for an audience, which is renewed.
func (c *Credentials) tokenFile(ctx context.Context, audience string) (path, token string, err error) {
	name := fileName(audience)
	c.audiences[name] = audience
	c.Files[name], c.expires, err = c.run.token(ctx, audience)
	return filepath.Join(c.run.Dir, name), c.Files[name], err
}

func fileName(of string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(of))) }

// wire returns an identity's variables. It empties those by which an SDK would prefer a stored key.
func (c *Credentials) wire(ctx context.Context, i *manifest.Identity) (map[string]string, error) {
	switch run := c.run; {
	case i.AWS != nil:
		path, _, err := c.tokenFile(ctx, awsAudience)
		return map[string]string{
			"AWS_ROLE_ARN": run.role(i.AWS.PlanRole, i.AWS.ApplyRole), "AWS_WEB_IDENTITY_TOKEN_FILE": path, "AWS_ROLE_SESSION_NAME": fmt.Sprintf("nigari-%.57s", run.ID),
			"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		}, err
	case i.GCP != nil:
		path, _, err := c.tokenFile(ctx, gcpAudience(i.GCP))
		account := run.role(i.GCP.PlanAccount, i.GCP.ApplyAccount)
		config, _ := json.Marshal(map[string]any{ // it is only text
			"type": "external_account", "audience": "//iam.googleapis.com/" + i.GCP.Provider, "credential_source": map[string]string{"file": path},
			"subject_token_type": "urn:ietf:params:oauth:token-type:jwt", "token_url": "https://sts.googleapis.com/v1/token",
			"service_account_impersonation_url": "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/" + account + ":generateAccessToken",
		})
		name := fileName(string(config)) + ".json"
		c.Files[name] = string(config)
		return map[string]string{"GOOGLE_APPLICATION_CREDENTIALS": filepath.Join(run.Dir, name), "GOOGLE_CREDENTIALS": "", "GOOGLE_OAUTH_ACCESS_TOKEN": ""}, err
	case i.Azure != nil:
		path, _, err := c.tokenFile(ctx, azureAudience)
		client := run.role(i.Azure.PlanClientID, i.Azure.ApplyClientID)
		return map[string]string{
			"ARM_USE_OIDC": "true", "ARM_TENANT_ID": i.Azure.TenantID, "ARM_CLIENT_ID": client, "ARM_OIDC_TOKEN_FILE_PATH": path, "ARM_CLIENT_SECRET": "",
			"AZURE_TENANT_ID": i.Azure.TenantID, "AZURE_CLIENT_ID": client, "AZURE_FEDERATED_TOKEN_FILE": path, "AZURE_CLIENT_SECRET": "",
		}, err
	case i.Vault != nil:
		login, err := logInToVault(ctx, run, i.Vault)
		if err != nil {
			return nil, err
		}
		c.vault, c.Secrets["VAULT_TOKEN"] = login, login.token
		return map[string]string{"VAULT_ADDR": i.Vault.Address, "NIGARI_VAULT_ROLE": run.role(i.Vault.PlanRole, i.Vault.ApplyRole)}, nil
	}
	path, token, err := c.tokenFile(ctx, i.Token.Audience)
	c.Secrets[i.Token.Env] = token
	return map[string]string{i.Token.Env + "_FILE": path}, err
}

// Keep renews the credentials at a third of their life until ctx ends. It hands new files to write, and
// tells failed of what it will try again.
func (c *Credentials) Keep(ctx context.Context, write func(files map[string]string) error, failed func(error)) {
	pause := time.Hour
	if len(c.audiences) > 0 {
		pause = time.Until(c.expires) / 3
	}
	if c.vault != nil && c.vault.life > 0 {
		pause = min(pause, c.vault.life/3)
	}
	for sleep.For(ctx, max(pause, 100*time.Millisecond)) == nil {
		files := map[string]string{}
		var err error
		for name, audience := range c.audiences {
			if files[name], _, err = c.run.token(ctx, audience); err != nil {
				break
			}
		}
		if err == nil {
			err = write(files)
		}
		if err = cmp.Or(err, c.vault.renew(ctx)); err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
}
