package install

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/cliconfig"
	"github.com/nigari-dev/nigari/oci"
)

// interpolation is ${NAME}, or a look-up by it in a table: ${{"a" = "b"}[NAME]}.
var interpolation = regexp.MustCompile(`\$\{\s*(?:(hostname|namespace|type)|\{([^{}]*)\}\s*\[\s*(hostname|namespace|type)\s*\])\s*\}`)

var tableEntry = regexp.MustCompile(`"?([\w.-]+(?::[0-9]+)?)"?\s*[=:]\s*"([^"]*)"`)

// A template is an oci_mirror's repository_template.
type template string

// parseTemplate requires that the providers that a mirror includes get a repository each.
func parseTemplate(text string, include patterns) (template, error) {
	if rest := interpolation.ReplaceAllString(text, ""); strings.ContainsAny(rest, "${}%") {
		return "", fmt.Errorf("repository_template %.200q may hold only ${hostname}, ${namespace} and ${type}", text)
	}
	var used []string
	for _, match := range interpolation.FindAllStringSubmatch(text, -1) {
		used = append(used, match[1]+match[3])
	}
	for _, variable := range []string{"hostname", "namespace", "type"} {
		fixed := len(include) > 0 && !slices.ContainsFunc(include, func(p Address) bool {
			return p.part(variable) == "*" || p.part(variable) != include[0].part(variable)
		})
		if !fixed && !slices.Contains(used, variable) {
			return "", fmt.Errorf("repository_template must use ${%s}, unless include allows only one", variable)
		}
	}
	return template(text), nil
}

func (t template) expand(a Address) string {
	return interpolation.ReplaceAllStringFunc(string(t), func(text string) string {
		match := interpolation.FindStringSubmatch(text)
		if match[1] != "" {
			return a.part(match[1])
		}
		for _, entry := range tableEntry.FindAllStringSubmatch(match[2], -1) {
			if entry[1] == a.part(match[3]) {
				return entry[2]
			}
		}
		return "(no entry for " + a.part(match[3]) + ")"
	})
}

func (a Address) part(variable string) string {
	return map[string]string{"hostname": a.Host, "namespace": a.Namespace, "type": a.Type}[variable]
}

// ociCredentials are those of an oci_credentials block.
type ociCredentials struct {
	auth   authn.AuthConfig
	helper string
}

func decodeOCICredentials(block cliconfig.Setting) ociCredentials {
	return ociCredentials{helper: block.Get("docker_credentials_helper").Text(), auth: authn.AuthConfig{
		Username: block.Get("username").Text(), Password: block.Get("password").Text(),
		RegistryToken: block.Get("access_token").Text(), IdentityToken: block.Get("refresh_token").Text(),
	}}
}

// ociAuth takes the block whose label is the longest prefix of the repository, or else Docker's configuration.
func (c *config) ociAuth(ctx context.Context, ref oci.Reference, docker bool) (authn.AuthConfig, error) {
	for prefix := ref.Registry + "/" + ref.Repository; prefix != "."; prefix = path.Dir(prefix) {
		if block, ok := c.ociCredentials[prefix]; ok && block.helper != "" {
			return c.askDockerHelper(ctx, block.helper, ref.Registry)
		} else if ok {
			return block.auth, nil
		}
	}
	host, err := name.NewRegistry(ref.Registry)
	if err != nil || !docker || c.noAmbient {
		return authn.AuthConfig{}, err
	}
	found, err := authn.Resolve(ctx, authn.DefaultKeychain, host.Repo(ref.Repository))
	if err != nil {
		return authn.AuthConfig{}, fmt.Errorf("reading the Docker configuration: %w", err)
	}
	auth, err := authn.Authorization(ctx, found)
	if err != nil {
		return authn.AuthConfig{}, fmt.Errorf("reading the Docker configuration: %w", err)
	}
	return *auth, nil
}

func (c *config) askDockerHelper(ctx context.Context, helper, host string) (authn.AuthConfig, error) {
	program, err := child.LookPath("docker-credential-"+filepath.Base(helper), c.Env)
	if err != nil {
		return authn.AuthConfig{}, fmt.Errorf("the docker_credentials_helper %q: %w", helper, err)
	}
	var answer struct{ Username, Secret string }
	err = c.Ask(ctx, program, []string{"get"}, "https://"+host, &answer)
	if answer.Username == "<token>" {
		return authn.AuthConfig{IdentityToken: answer.Secret}, err
	}
	return authn.AuthConfig{Username: answer.Username, Password: answer.Secret}, err
}
