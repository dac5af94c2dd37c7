package oci

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
)

// fromSecret returns a pull secret's credentials for ref, which are zero if it has none for it.
// Errors quote no value.
func fromSecret(secret map[string][]byte, ref Reference) (authn.AuthConfig, error) {
	var none authn.AuthConfig
	if data, ok := secret[".dockerconfigjson"]; ok {
		var config struct {
			Auths map[string]json.RawMessage `json:"auths"`
		}
		if json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &config) != nil || config.Auths == nil {
			return none, errors.New(`the pull secret's .dockerconfigjson is not JSON of the form {"auths": {...}}`)
		}
		key, ok := bestEntry(slices.Sorted(maps.Keys(config.Auths)), ref)
		if !ok {
			return none, nil
		}
		var found authn.AuthConfig
		if json.Unmarshal(config.Auths[key], &found) != nil {
			return none, fmt.Errorf(`the pull secret's entry for %s is malformed; "auth" is USERNAME:PASSWORD in base64`, ref.Registry)
		}
		return found, nil
	}
	if secret == nil {
		return none, nil
	}
	// A value that came from a file or a block scalar ends with a line break.
	username, password := strings.TrimRight(string(secret["username"]), "\r\n"), strings.TrimRight(string(secret["password"]), "\r\n")
	if username == "" || password == "" {
		return none, fmt.Errorf("a pull secret needs .dockerconfigjson, or a username and a password; this one has the keys %q", slices.Sorted(maps.Keys(secret)))
	}
	return authn.AuthConfig{Username: username, Password: password}, nil
}

// bestEntry chooses among the keys of a Docker configuration: the longest path
// that holds the repository, and then an exact host before a wildcard.
func bestEntry(keys []string, ref Reference) (best string, found bool) {
	bestScore := 0
	for _, key := range keys {
		host, prefix, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://"), "/")
		prefix = strings.Trim(prefix, "/")
		if prefix == "v1" || prefix == "v2" {
			prefix = ""
		}
		if prefix != "" && !strings.HasPrefix(ref.Repository+"/", prefix+"/") {
			continue
		}
		score := 2 * len(prefix)
		if pattern, name := labels(host), labels(ref.Registry); pattern == name {
			score += 2
		} else if matches, _ := path.Match(pattern, name); matches {
			score++
		} else {
			continue
		}
		if score > bestScore {
			best, bestScore = key, score
		}
	}
	return best, bestScore > 0
}

// labels spells a host as a path, so that a wildcard stands for one label.
func labels(host string) string {
	switch host = strings.TrimSuffix(strings.ToLower(host), ":443"); host {
	case "index.docker.io", "registry-1.docker.io":
		host = "docker.io"
	}
	return strings.ReplaceAll(host, ".", "/")
}
