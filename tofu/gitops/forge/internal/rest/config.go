package rest

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// Locate splits a repository's URL into "SCHEME://HOST" and the two or more parts of its path, less ".git".
func Locate(repository string) (origin string, path []string, err error) {
	// The error does not quote the URL, which may have a password in it.
	malformed := errors.New("the repository's URL must look like https://HOST/OWNER/NAME, with no user or query")
	u, err := url.Parse(repository)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return "", nil, malformed
	}
	path = strings.Split(strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"), "/")
	if len(path) < 2 || slices.ContainsFunc(path, func(part string) bool { return !IsName(part) }) {
		return "", nil, malformed
	}
	return u.Scheme + "://" + strings.ToLower(u.Host), path, nil
}

// IsName reports whether a name can stand as one part of a URL's path.
func IsName(name string) bool {
	return strings.Trim(name, ".") != "" && !strings.ContainsAny(name, `/\?#% `)
}

// Token returns a Secret's token, without the newline that one from a file has.
func Token(secret map[string]string) (string, error) {
	token := strings.TrimSpace(secret["token"])
	if token == "" {
		return "", errors.New(`the forge's Secret has no key "token"`)
	}
	return token, nil
}
