package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/yamlfile"
)

var (
	plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)
	basePath  = regexp.MustCompile(`^(/[A-Za-z0-9_][A-Za-z0-9_.~-]*)*/\{namespace\}(/[A-Za-z0-9_][A-Za-z0-9_.~-]*)*$`)
)

const plainNameRule = "must be up to 63 of a-z, 0-9, - and _"

func (f *File) check() error {
	var errs []error
	must := func(ok bool, field, message string) {
		if !ok {
			errs = append(errs, f.Errorf(field, "%s", message))
		}
	}
	p, n := f.Provider, f.Namespaces
	if (p.Source == "") == (p.BinaryPath == "") {
		return f.Errorf("provider", "needs one of source and binary_path")
	}
	must(p.Version == "" || p.Source != "", "provider.version", "goes with source, not with binary_path")
	must(plainName.MatchString(p.Name), "provider.name", plainNameRule)
	must(p.Parallelism > 0, "provider.parallelism", "must be positive")
	must(p.Config.Type().IsObjectType(), "provider.config", "must be a map")
	must(basePath.MatchString(f.API.BasePath), "api.base_path", "must be a path with {namespace} as one whole segment, such as /{provider}/v1/namespaces/{namespace}")
	must(slices.Contains([]string{"", "arrays", AsObjects}, f.API.SingleBlocks), "api.single_blocks", "must be arrays or objects")
	must(slices.Contains([]string{"", "parameter", AsOperations}, f.API.DryRuns), "api.dry_runs", "must be parameter or operations")
	must(slices.Contains([]string{"", "per_type", GeneralTools}, f.MCP.Tools), "mcp.tools", "must be per_type or general")
	if f.Auth != nil {
		errs = append(errs, f.Errorf("auth", "%s", f.authEquivalent()))
	}
	must(f.every || len(f.Resources)+len(f.DataSources) > 0, "resources", "name at least one resource type or data source")
	must(n.MaxCalls > 0, "namespaces.max_calls", "must be positive")
	must(n.MaxProviders > 0, "namespaces.max_providers", "must be positive")
	must(n.Vault == nil || n.Env == nil, "namespaces", "takes one of vault and env")
	must(n.Env == nil || n.Env.Prefix != "", "namespaces.env.prefix", "is required")
	if v := n.Vault; v != nil {
		must(v.Address != "", "namespaces.vault.address", "is required")
		must(v.Path != "" && strings.Contains(v.Mount+"/"+v.Path, "{namespace}"), "namespaces.vault.path", "is required, and it or mount must hold {namespace}")
		must(given(v.Token, v.TokenFile, v.RoleID) == 1, "namespaces.vault", "needs one of token, token_file and role_id")
		must(given(v.SecretID, v.SecretIDFile) == given(v.RoleID), "namespaces.vault", "role_id goes with one of secret_id and secret_id_file")
	}
	for i, rule := range f.Errors {
		at := fmt.Sprintf("errors[%d]", i)
		must(rule.Match.String() != "", at+".match", "is required")
		must(rule.Code != "", at+".code", "is required")
		must(rule.Status >= 400 && rule.Status <= 599, at+".status", "must be from 400 to 599")
	}
	for i, d := range f.MCP.Documents {
		at := fmt.Sprintf("mcp.documents[%d]", i)
		must(plainName.MatchString(d.Name), at+".name", plainNameRule)
		must(given(d.File, d.Content) == 1, at, "needs one of file and content")
	}
	for i, prompt := range f.MCP.Prompts {
		must(prompt.Name != "" && prompt.Text != "", fmt.Sprintf("mcp.prompts[%d]", i), "needs name and text")
	}
	return errors.Join(errs...)
}

// checkBlanks refuses a rule or a source of credentials that was named and left empty.
// Taking it for absent would lift a restriction in silence.
func (f *File) checkBlanks(root *yamlfile.Node) error {
	var errs []error
	refuse := func(at string, parent *yamlfile.Node) {
		for _, field := range fieldsOf(parent) {
			if v := field.Value; v.Kind == yamlfile.Null || v.Kind == yamlfile.Text && v.Text == "" && field.Name != "description" {
				f.lines[at+"."+field.Name] = field.Line
				errs = append(errs, f.Errorf(at+"."+field.Name, "is empty; give it a value, or remove it"))
			}
		}
	}
	refuse("namespaces", root.Get("namespaces"))
	for _, section := range []string{"resources", "data_sources"} {
		for _, t := range fieldsOf(root.Get(section)) {
			for _, attribute := range fieldsOf(t.Value.Get("attributes")) {
				refuse(section+"."+t.Name+".attributes."+attribute.Name, attribute.Value)
			}
		}
	}
	return errors.Join(errs...)
}

func fieldsOf(n *yamlfile.Node) []yamlfile.Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

func given(texts ...string) (n int) {
	for _, text := range texts {
		if text != "" {
			n++
		}
	}
	return n
}
