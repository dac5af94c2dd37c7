package config

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

var reference = regexp.MustCompile(`\$\$|\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// Expand replaces ${NAME} and $$ in the provider's and Vault's settings, in one pass.
// It returns the variables' values, any of which may be a secret.
func (f *File) Expand(lookup func(string) (string, bool)) (values []string, err error) {
	var errs []error
	expand := func(field, text string) string {
		return reference.ReplaceAllStringFunc(text, func(found string) string {
			if found == "$$" {
				return "$"
			}
			name := found[2 : len(found)-1]
			value, ok := lookup(name)
			if !ok {
				errs = append(errs, f.Errorf(field, "the variable %s is not set", name))
			} else if !utf8.ValidString(value) {
				errs = append(errs, f.Errorf(field, "the variable %s is not UTF-8", name))
			}
			values = append(values, value)
			return value
		})
	}
	f.Provider.Config, err = cty.Transform(f.Provider.Config, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if v.IsNull() || v.Type() != cty.String {
			return v, nil
		}
		top, _ := path[0].(cty.GetAttrStep)
		return cty.StringVal(expand("provider.config."+top.Name, v.AsString())), nil
	})
	for _, name := range slices.Sorted(maps.Keys(f.Provider.Env)) {
		f.Provider.Env[name] = expand("provider.env."+name, f.Provider.Env[name])
	}
	if v := f.Namespaces.Vault; v != nil {
		fields := map[string]*string{
			"address": &v.Address, "ca_cert": &v.CACert, "token": &v.Token, "token_file": &v.TokenFile,
			"approle_mount": &v.AppRoleMount, "role_id": &v.RoleID, "secret_id": &v.SecretID,
			"secret_id_file": &v.SecretIDFile, "mount": &v.Mount, "path": &v.Path,
		}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			*fields[name] = expand("namespaces.vault."+name, *fields[name])
		}
	}
	return values, errors.Join(append(errs, err)...)
}
