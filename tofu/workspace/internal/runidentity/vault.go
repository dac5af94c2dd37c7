package runidentity

// Vault's provider could log in by itself, but only with a role in its configuration, and that is fixed
// by the plan. So nigari logs in, and hands it the result.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

type vaultLogin struct {
	address, token string
	// life is 0 unless the token can be renewed.
	life time.Duration
}

func logInToVault(ctx context.Context, run Run, v *manifest.VaultIdentity) (*vaultLogin, error) {
	token, _, err := run.token(ctx, vaultAudience)
	if err != nil {
		return nil, err
	}
	login, role := &vaultLogin{address: strings.TrimSuffix(v.Address, "/")}, run.role(v.PlanRole, v.ApplyRole)
	if err := login.post(ctx, "auth/"+cmp.Or(v.Mount, "jwt")+"/login", map[string]string{"role": role, "jwt": token}); err != nil {
		return nil, fmt.Errorf("logging in to Vault as %s, with the role %s: %w", Subject(run.Workspace, run.Phase), role, err)
	}
	return login, nil
}

// renew does nothing if l is nil.
func (l *vaultLogin) renew(ctx context.Context) error {
	if l == nil || l.life == 0 {
		return nil
	}
	return l.post(ctx, "auth/token/renew-self", nil)
}

func (l *vaultLogin) post(ctx context.Context, path string, body map[string]string) error {
	data, _ := json.Marshal(body) // it is only text
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.address+"/v1/"+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("X-Vault-Token", l.token)
	client := http.Client{Timeout: 30 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct {
		Errors []string
		Auth   struct {
			Token     string `json:"client_token"`
			Seconds   int    `json:"lease_duration"`
			Renewable bool
		}
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer) != nil || answer.Auth.Token == "" {
		return fmt.Errorf("it answered %d %.500s", response.StatusCode, strings.Join(answer.Errors, "; "))
	}
	if l.token = answer.Auth.Token; answer.Auth.Renewable {
		l.life = time.Duration(answer.Auth.Seconds) * time.Second
	}
	return nil
}
