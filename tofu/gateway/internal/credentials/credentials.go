// Package credentials finds the settings that one namespace's provider gets on top of the shared ones.
package credentials

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// ErrNone means that a namespace has no credentials, and so does not exist.
var ErrNone = errors.New("the namespace has no credentials")

// ErrRefused means that Vault does not let the gateway sign in or read.
var ErrRefused = errors.New("permission denied")

// A Source returns a namespace's settings by attribute name.
type Source func(ctx context.Context, namespace string) (map[string]cty.Value, error)

// Only these names map to variables one to one.
var envNamespace = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// Env reads the variables PREFIX + NAMESPACE + "__" + ATTRIBUTE of an environment,
// in upper case and with _ for -.
func Env(prefix string, environment []string) Source {
	return func(_ context.Context, namespace string) (map[string]cty.Value, error) {
		own := prefix + strings.ToUpper(strings.ReplaceAll(namespace, "-", "_")) + "__"
		settings := map[string]cty.Value{}
		for _, pair := range environment {
			name, value, _ := strings.Cut(pair, "=")
			if attribute, ok := strings.CutPrefix(name, own); ok {
				settings[strings.ToLower(attribute)] = cty.StringVal(value)
			}
		}
		if len(settings) == 0 || !envNamespace.MatchString(namespace) {
			return nil, ErrNone
		}
		return settings, nil
	}
}
