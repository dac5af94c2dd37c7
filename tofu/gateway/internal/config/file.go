// Package config reads the file that says how one provider is served.
//
// [Load] parses the file, fills in the defaults, and checks all that needs no provider and no
// environment. [File.Expand] substitutes environment variables in a separate step, and returns their
// values, since any of them may be a secret. A [File] remembers the line of each field, so that later
// checks can report an error at its place with [File.Errorf].
package config

import (
	"errors"
	"regexp"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// File is one provider's settings. [Load] and [ForProvider] fill in the defaults.
type File struct {
	API         API             `json:"api"`
	Provider    Provider        `json:"provider"`
	Namespaces  Namespaces      `json:"namespaces"`
	Resources   map[string]Type `json:"resources"`
	DataSources map[string]Type `json:"data_sources"`
	Errors      []ErrorRule     `json:"errors"`
	MCP         MCP             `json:"mcp"`
	// Auth is known only so that it can be refused with a reason.
	Auth *yamlfile.Node `json:"auth"`

	path  string
	lines yamlfile.Lines
	every bool
}

// API places the routes.
type API struct {
	BasePath         string  `json:"base_path"`
	NamespacePattern Pattern `json:"namespace_pattern"`
	// SingleBlocks is [AsObjects] if callers see a block that occurs at most once as an object.
	SingleBlocks string `json:"single_blocks"`
	// DryRuns is [AsOperations] if the contract gives dry runs operations of their own.
	DryRuns string `json:"dry_runs"`
}

// The choices that are not the default.
const (
	AsObjects    = "objects"
	AsOperations = "operations"
	GeneralTools = "general"
)

// Provider says which program runs, and with what.
type Provider struct {
	Source      string            `json:"source"`
	Version     string            `json:"version"`
	BinaryPath  string            `json:"binary_path"`
	Name        string            `json:"name"`
	Parallelism int               `json:"parallelism"`
	Timeout     Duration          `json:"timeout"`
	Config      cty.Value         `json:"config"`
	Env         map[string]string `json:"env"`
}

// Namespaces says where each namespace's credentials are, and how long its process lives.
type Namespaces struct {
	Vault        *Vault   `json:"vault"`
	Env          *Env     `json:"env"`
	Refresh      Duration `json:"refresh"`
	Idle         Duration `json:"idle"`
	MaxAge       Duration `json:"max_age"`
	MaxCalls     int      `json:"max_calls"`
	MaxProviders int      `json:"max_providers"`
}

// Vault names a secret of a KV 2 engine for each namespace.
type Vault struct {
	Address      string `json:"address"`
	CACert       string `json:"ca_cert"`
	Token        string `json:"token"`
	TokenFile    string `json:"token_file"`
	AppRoleMount string `json:"approle_mount"`
	RoleID       string `json:"role_id"`
	SecretID     string `json:"secret_id"`
	SecretIDFile string `json:"secret_id_file"`
	Mount        string `json:"mount"`
	Path         string `json:"path"`
}

// Env names the variables PREFIX + NAMESPACE + "__" + ATTRIBUTE.
type Env struct {
	Prefix string `json:"prefix"`
}

// Type holds the rules of a resource type or a data source.
type Type struct {
	Attributes map[string]Attribute `json:"attributes"`
}

// Attribute holds the rules of a top-level attribute or block. Value and Default are CEL.
type Attribute struct {
	Value       string   `json:"value"`
	Default     string   `json:"default"`
	Hidden      bool     `json:"hidden"`
	Pattern     Pattern  `json:"pattern"`
	Enum        []string `json:"enum"`
	MinLength   *int     `json:"minLength"`
	MaxLength   *int     `json:"maxLength"`
	Description string   `json:"description"`
	IgnoreDrift bool     `json:"ignore_drift"`
}

// ErrorRule maps a provider's words to a status and a code.
type ErrorRule struct {
	Match     Pattern `json:"match"`
	Code      string  `json:"code"`
	Status    int     `json:"status"`
	Title     string  `json:"title"`
	Retryable bool    `json:"retryable"`
}

// MCP adjusts what agents are offered.
type MCP struct {
	Enabled *bool `json:"enabled"`
	// Tools is [GeneralTools] for a few tools that take the type as an argument.
	Tools        string     `json:"tools"`
	Writes       bool       `json:"writes"`
	Instructions string     `json:"instructions"`
	Documents    []Document `json:"documents"`
	Prompts      []Prompt   `json:"prompts"`
}

// Document is Markdown for agents. [Load] reads File into Content.
type Document struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	File    string `json:"file"`
	Content string `json:"content"`
}

// Prompt is a request that an agent's user can pick.
type Prompt struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Text        string `json:"text"`
}

// Duration is a positive length of time, written as in 90s or 10m.
type Duration time.Duration

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return errors.New("must be a positive duration, such as 90s or 10m")
	}
	*d = Duration(parsed)
	return nil
}

// Pattern is a regular expression. The zero Pattern is absent.
type Pattern struct{ compiled *regexp.Regexp }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.compiled, err = regexp.Compile(string(text))
	return err
}

// Match reports whether text holds a match. Any text does if p is absent.
func (p Pattern) Match(text string) bool { return p.compiled == nil || p.compiled.MatchString(text) }

// String returns the expression, or "" if p is absent.
func (p Pattern) String() string {
	if p.compiled == nil {
		return ""
	}
	return p.compiled.String()
}
