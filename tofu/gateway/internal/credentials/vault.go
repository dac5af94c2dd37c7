package credentials

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/vault/api"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/config"
)

// A name of this form stays one segment of a path, whatever the file's pattern allows.
var vaultNamespace = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@-]*$`)

type vault struct {
	config.Vault
	client *api.Client

	mu       sync.Mutex
	signedIn time.Time
}

// Vault signs in, and returns a source that reads a KV 2 engine.
// It signs in again when its token is refused.
func Vault(ctx context.Context, settings config.Vault) (Source, error) {
	address, err := url.Parse(settings.Address)
	if err != nil || address.Scheme != "https" && (address.Scheme != "http" || !plainhttp.Loopback(address.Host)) {
		return nil, errors.New("the address must be https, or http to loopback")
	}
	options := api.DefaultConfig()
	options.Address, options.AgentAddress, options.Timeout, options.MaxRetries = settings.Address, "", 10*time.Second, 0
	if settings.CACert != "" {
		if err := options.ConfigureTLS(&api.TLSConfig{CACert: settings.CACert}); err != nil {
			return nil, err
		}
	}
	v := &vault{Vault: settings}
	if v.client, err = api.NewClient(options); err != nil {
		return nil, err
	}
	return v.read, v.signIn(ctx, time.Now())
}

// signIn does nothing if another caller has signed in since the time given.
func (v *vault) signIn(ctx context.Context, since time.Time) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.signedIn.After(since) {
		return nil
	}
	secret := v.Token + v.SecretID
	if path := v.TokenFile + v.SecretIDFile; path != "" {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		secret = strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	}
	if v.RoleID != "" {
		anonymous, err := v.client.Clone()
		if err != nil {
			return err
		}
		anonymous.ClearToken()
		answer, err := anonymous.Logical().WriteWithContext(ctx, "auth/"+v.AppRoleMount+"/login", map[string]any{"role_id": v.RoleID, "secret_id": secret})
		if err != nil {
			return fmt.Errorf("sign in to Vault: %w", classify(err))
		}
		if secret, err = answer.TokenID(); err != nil {
			return fmt.Errorf("sign in to Vault: %w", err)
		}
	}
	v.client.SetToken(secret)
	v.signedIn = time.Now()
	return nil
}

func (v *vault) read(ctx context.Context, namespace string) (map[string]cty.Value, error) {
	if !vaultNamespace.MatchString(namespace) {
		return nil, ErrNone
	}
	fill := strings.NewReplacer("{namespace}", namespace).Replace
	engine, began := v.client.KVv2(fill(v.Mount)), time.Now()
	secret, err := engine.Get(ctx, fill(v.Path))
	if errors.Is(classify(err), ErrRefused) {
		if err := v.signIn(ctx, began); err != nil {
			return nil, err
		}
		secret, err = engine.Get(ctx, fill(v.Path))
	}
	if errors.Is(err, api.ErrSecretNotFound) || err == nil && len(secret.Data) == 0 {
		return nil, ErrNone
	} else if err != nil {
		return nil, fmt.Errorf("read Vault: %w", classify(err))
	}
	text, err := json.Marshal(secret.Data) // its numbers are json.Number
	if err != nil {
		return nil, err
	}
	settings, err := ctyjson.Unmarshal(text)
	if err != nil {
		return nil, err
	}
	return settings.AsValueMap(), nil
}

func classify(err error) error {
	if answer, ok := errors.AsType[*api.ResponseError](err); ok && (answer.StatusCode == http.StatusForbidden || answer.StatusCode == http.StatusBadRequest) {
		return fmt.Errorf("%w: %s", ErrRefused, strings.Join(strings.Fields(strings.Join(answer.Errors, " ")), " "))
	}
	return err
}
