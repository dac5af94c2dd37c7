package provider

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const busyTimeout = 2 * time.Minute

// connection is a configured provider.
type connection struct {
	// api is nil if no server is named. That is an error only once one is needed: OpenTofu
	// also configures the provider just to drop a data source from the state.
	api       *client.Client
	namespace string
	// server and token are kept to be kept out of diagnostics.
	server, token string
	// inRun tells that the server is the one that a run of nigari has for itself.
	inRun bool
}

func connect(config attributes, o Options, diags *diag.Diagnostics) *connection {
	for _, name := range slices.Sorted(maps.Keys(config)) {
		if !config[name].IsKnown() {
			diags.AddAttributeError(path.Root(name), "The provider's configuration is not known yet",
				name+" depends on a value that only an apply can tell. Falling back to the environment could reach another "+
					"server, or act as someone else. Apply what it depends on first, or set it from a variable.")
		}
	}
	if diags.HasError() {
		return nil
	}
	getenv := func(name string) string { return environ.Get(o.Env, name) }
	setting := func(name, variable string) string { return cmp.Or(config.text(name), getenv(variable)) }
	c := &connection{
		server: setting("server_url", "NIGARI_SERVER"), token: setting("token", "NIGARI_TOKEN"),
		namespace: cmp.Or(setting("namespace", "NIGARI_NAMESPACE"), manifest.DefaultNamespace),
	}
	if getenv("NIGARI_RUN") != "" {
		c.inRun = config.text("server_url") == ""
		if !c.inRun {
			c.token = config.text("token") // the run's own is for no other server
		}
	}
	if !(manifest.Key{Namespace: c.namespace, Name: "any"}).Valid() {
		diags.AddAttributeError(path.Root("namespace"), "Invalid namespace", "The namespace, from here or from NIGARI_NAMESPACE, must be "+nameRule+".")
	}
	if c.server == "" {
		return c
	}
	options := client.Options{
		Token: auth.StaticToken(c.token), CAFile: setting("ca_file", "NIGARI_CA_FILE"),
		BusyTimeout: busyTimeout, UserAgent: program + "/" + o.Version,
	}
	if !c.inRun {
		options.IDToken = oidc.JobSource(getenv, cmp.Or(setting("oidc_audience", "NIGARI_OIDC_AUDIENCE"), c.server), nil)
		options.SessionDir = sessionDir(o.Env)
	}
	if c.token == "" && getenv("NIGARI_RUN") == "" { // a module must not act as whoever started the server
		options.Token = client.SavedLogin(o.Env, c.server)
	}
	var err error
	if c.api, err = client.New(c.server, options); err != nil {
		diags.AddError("Invalid provider configuration", sentence(err.Error()))
	}
	return c
}

// sessionDir is the command line's too. An ID token is accepted once, and OpenTofu starts the
// provider several times.
func sessionDir(env []string) string {
	if cache := cmp.Or(environ.Get(env, "NIGARI_CACHE_DIR"), environ.CacheDir(env)); cache != "" {
		return filepath.Join(cache, "sessions")
	}
	return ""
}

// ready reports whether there is a server to call.
func (c *connection) ready(diags *diag.Diagnostics) bool {
	if c == nil || c.api == nil {
		diags.AddError("No nigari server is configured",
			"Set the provider's server_url, or NIGARI_SERVER. Inside a run of nigari neither is needed, "+
				"if the root module has nigari-dev/nigari in its required_providers.")
	}
	return !diags.HasError()
}

const nameRule = "up to 128 of a-z 0-9 - _ . and start with a letter or digit"

// parseKey reads NAME or NAMESPACE//NAME.
func (c *connection) parseKey(text string, diags *diag.Diagnostics) (manifest.Key, bool) {
	key := manifest.Key{Namespace: c.namespace, Name: text}
	if namespace, name, ok := strings.Cut(text, "//"); ok {
		key = manifest.Key{Namespace: namespace, Name: name}
	}
	if !key.Valid() {
		diags.AddError("Invalid name", "Write NAME or NAMESPACE//NAME. Each part must be "+nameRule+".")
	}
	return key, key.Valid()
}
