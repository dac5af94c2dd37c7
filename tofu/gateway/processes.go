package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/credentials"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/pool"
)

// newPool reads the environment into the file, and signs in to Vault if the file names one.
func (g *Gateway) newPool(ctx context.Context, api *model.API, binary string, event func(string)) (*pool.Pool, error) {
	file := api.File
	expanded, err := file.Expand(g.lookupEnv)
	if err != nil {
		return nil, err
	}
	var source credentials.Source
	switch n := file.Namespaces; {
	case n.Vault != nil:
		if source, err = credentials.Vault(ctx, *n.Vault); err != nil {
			return nil, file.Errorf("namespaces.vault", "%w", err)
		}
	case n.Env != nil:
		source = credentials.Env(n.Env.Prefix, g.options.Env)
	default:
		if _, err := api.Schema.Provider.Conform(file.Provider.Config); err != nil {
			return nil, file.Errorf("provider.config", "%w", err)
		}
	}
	options := tofu.Options{Env: g.providerEnv(file.Provider.Env), Schema: api.Schema}
	return pool.New(pool.Options{
		Start:    func(ctx context.Context) (*tofu.Provider, error) { return tofu.Start(ctx, binary, options) },
		Settings: settingsOf(api, expanded, source), Event: event, Shared: source == nil,
		Parallelism: file.Provider.Parallelism, MaxProcesses: file.Namespaces.MaxProviders, MaxCalls: file.Namespaces.MaxCalls,
		Refresh: time.Duration(file.Namespaces.Refresh), Idle: time.Duration(file.Namespaces.Idle), MaxAge: time.Duration(file.Namespaces.MaxAge),
	}), nil
}

// settingsOf lays a namespace's credentials over the shared settings. Providers do not mark all
// that is secret, so whatever came from the environment or from Vault counts too.
func settingsOf(api *model.API, expanded []string, source credentials.Source) func(context.Context, string) (pool.Settings, error) {
	return func(ctx context.Context, namespace string) (pool.Settings, error) {
		settings := pool.Settings{Config: api.File.Provider.Config}
		if source != nil {
			own, err := source(ctx, namespace)
			if err != nil && !errors.Is(err, credentials.ErrNone) && !errors.Is(err, credentials.ErrRefused) {
				err = fmt.Errorf("%w: %w", pool.ErrUnreachable, err)
			}
			if err != nil {
				return settings, err
			}
			merged := map[string]cty.Value{}
			maps.Copy(merged, settings.Config.AsValueMap())
			maps.Copy(merged, own)
			settings = pool.Settings{Config: cty.ObjectVal(merged), Secrets: mask.Texts(cty.ObjectVal(own))}
		}
		settings.Secrets = append(append(settings.Secrets, expanded...), model.SensitiveTexts(api.Schema.Provider.Block, settings.Config)...)
		return settings, nil
	}
}

// providerEnv leaves out HOME, where a provider would find the operator's own credentials.
func (g *Gateway) providerEnv(own map[string]string) (env []string) {
	for _, name := range []string{
		"PATH", "SYSTEMROOT", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	} {
		if value, ok := g.lookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range model.Sorted(own) {
		env = append(env, name+"="+own[name])
	}
	return env
}
