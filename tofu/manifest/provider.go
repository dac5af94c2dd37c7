package manifest

import (
	"regexp"
	"slices"
	"strings"
)

// Provider is one configuration of an OpenTofu provider, which Workspaces of its namespace can list.
type Provider struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Metadata   Metadata     `json:"metadata"`
	Spec       ProviderSpec `json:"spec"`
	Origin     Origin       `json:"-"`
}

// ProviderSpec configures a provider through its block, its environment, or both.
type ProviderSpec struct {
	// Source is [HOST/]NAMESPACE/TYPE. It is needed only with Version, Config, ConfigFrom or Expressions.
	Source string `json:"source,omitempty"`
	// Version is a constraint, such as "~> 2.0".
	Version string `json:"version,omitempty"`
	// Alias names a further configuration of the provider.
	Alias string `json:"alias,omitempty"`
	// Config holds attributes, and nested blocks as in OpenTofu's JSON syntax.
	Config map[string]Value `json:"config,omitempty"`
	// ConfigFrom takes attributes from Secrets.
	ConfigFrom []ConfigFrom `json:"configFrom,omitempty"`
	// Expressions give attributes from HCL, for each Workspace that uses the Provider, and win over Config.
	// A key may lead into a block, as default_tags.tags does.
	Expressions map[string]string `json:"expressions,omitempty"`
	// Env holds environment variables for the run.
	Env map[string]string `json:"env,omitempty"`
	// EnvFrom takes environment variables from Secrets.
	EnvFrom []EnvFrom `json:"envFrom,omitempty"`
	// Credentials asks for short-lived environment variables at each run.
	Credentials Credentials `json:"credentials,omitzero"`
	// Identity has each run sign in with a token of its own, in one role to plan and in another to apply.
	Identity *Identity `json:"identity,omitempty"`
}

// ConfigFrom takes an attribute of the provider's block from a secret.
type ConfigFrom struct {
	// Attribute is the name of an attribute of the provider's block.
	Attribute string `json:"attribute"`
	// SecretRef names the key that holds its value.
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// EnvFrom takes an environment variable from a secret.
type EnvFrom struct {
	// Name is that of the variable.
	Name string `json:"name"`
	// SecretRef names the key that holds its value.
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// Credentials asks for short-lived environment variables at each run.
type Credentials struct {
	// Helper names a command that the operator registered.
	Helper string `json:"helper,omitempty"`
}

// Validate returns p's faults as [Errors]. See [Workspace.Validate].
func (p *Provider) Validate() error { return validate(p).Err() }

var providerSource = regexp.MustCompile(`^([^/\s]+/)?([\pL\pN][\pL\pN-]*/)?[\pL\pN][\pL\pN-]*$`)

func (p *Provider) check(c *checker) {
	s := &p.Spec
	switch {
	case s.Source == "" && (s.Version != "" || len(s.Config) > 0 || len(s.ConfigFrom)+len(s.Expressions) > 0):
		c.failf("spec.source", "spec.source is required with version, config, configFrom or expressions, as in hashicorp/aws")
	case s.Source != "" && !providerSource.MatchString(s.Source):
		c.failf("spec.source", "spec.source %.80q must be [HOST/]NAMESPACE/TYPE, as in hashicorp/aws", s.Source)
	}
	c.constraint("spec.version", s.Version)
	if s.Alias != "" {
		c.identifier("spec.alias", "an alias", s.Alias)
	}
	c.optionalName("spec.credentials.helper", s.Credentials.Helper)
	s.Identity.check(c)
	s.checkConfig(c)
	s.checkEnv(c)
}

func (s *ProviderSpec) checkConfig(c *checker) {
	once := c.once("attribute")
	attribute := func(path, name string) {
		switch name {
		case "alias", "version":
			c.failf(path, "%s is not an attribute of the provider; set spec.%[1]s", name)
		case "for_each":
			c.failf(path, "for_each is not an attribute of the provider; write one Provider for each alias")
		default:
			c.identifier(path, "an attribute", name)
			once(path, name)
		}
	}
	for name, value := range sorted(s.Config) {
		attribute("spec.config."+name, name)
		c.value("spec.config."+name, value)
	}
	for path, from := range indexed("spec.configFrom", s.ConfigFrom) {
		if c.required(path+".attribute", from.Attribute) {
			attribute(path+".attribute", from.Attribute)
		}
		from.SecretRef.check(c, path+".secretRef")
	}
	once = func(string, string) {} // an expression wins
	for key := range sorted(s.Expressions) {
		first, rest, nested := strings.Cut(key, ".")
		attribute("spec.expressions."+key, first)
		if nested && slices.Contains(strings.Split(rest, "."), "") || strings.Count(key, ".") > 20 {
			c.failf("spec.expressions."+key, "%.80q must be an attribute, or a path to one such as default_tags.tags", key)
		}
	}
	checkExpressions(c, s.Expressions)
}

func (s *ProviderSpec) checkEnv(c *checker) {
	once := c.once("environment variable")
	variable := func(path, name string) {
		if c.envName(path, name) && steersRun(name) {
			c.failf(path, "a Provider cannot set %s, which would steer the run itself", name)
		}
		once(path, name)
	}
	for name, value := range sorted(s.Env) {
		variable("spec.env."+name, name)
		if strings.Contains(value, "\x00") {
			c.failf("spec.env."+name, "environment variable %.80q cannot hold a zero byte", name)
		}
	}
	for path, from := range indexed("spec.envFrom", s.EnvFrom) {
		if c.required(path+".name", from.Name) {
			variable(path+".name", from.Name)
		}
		from.SecretRef.check(c, path+".secretRef")
	}
}

// steersRun reports whether an environment variable could change a run's
// arguments, variables, state or providers. It ignores case, as Windows does.
func steersRun(name string) bool {
	name = strings.ToUpper(name)
	return slices.Contains([]string{"TF_WORKSPACE", "TF_DATA_DIR", "TF_REATTACH_PROVIDERS"}, name) ||
		slices.ContainsFunc([]string{"TF_CLI_ARGS", "TF_VAR_", "TF_HTTP_", "NIGARI_"}, func(prefix string) bool {
			return strings.HasPrefix(name, prefix)
		})
}
