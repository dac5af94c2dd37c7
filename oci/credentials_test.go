package oci_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/oci"
)

// guarded lets in the password "right", knows but forbids "limited", and refuses the rest.
func guarded(w http.ResponseWriter, r *http.Request, next http.Handler) {
	switch _, password, _ := r.BasicAuth(); password {
	case "right":
		next.ServeHTTP(w, r)
	case "limited":
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"errors": [{"code": "DENIED", "message": "ask the owner"}]}`)
	default:
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func dockerConfig(text string) map[string][]byte {
	text = strings.NewReplacer("RIGHT", `{"auth": "bWU6cmlnaHQ="}`, "WRONG", `{"username": "me", "password": "hunter2"}`).Replace(text)
	return map[string][]byte{".dockerconfigjson": []byte(text)}
}

func TestPullSecrets(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	r.Module("acme/app", "v1", simple)
	r.Intercept(guarded)
	client := oci.NewClient(oci.Options{CacheDir: t.TempDir(), Transport: offline(func(req *http.Request) (*http.Response, error) { return answer(r, req) })})
	ref := at("eu.registry.test", "v1")
	for _, secret := range []map[string][]byte{
		login("me\n", "right\r\n"),
		dockerConfig("\ufeff" + `{"auths": {"https://eu.registry.test/v1/": RIGHT, "other.test": {"auth": "broken"}}}`),
		dockerConfig(`{"auths": {"*.registry.test": RIGHT, "*.test": WRONG}}`),
		dockerConfig(`{"auths": {"*.registry.test": WRONG, "eu.registry.test": RIGHT}}`),
		dockerConfig(`{"auths": {"eu.registry.test": WRONG, "eu.registry.test/acme": RIGHT, "eu.registry.test/acme/a": WRONG}}`),
	} {
		wantFiles(t, client.As("", secret), ref, simple)
	}
	for _, test := range []struct {
		secret map[string][]byte
		kind   error
		want   string
	}{
		{nil, oci.ErrUnauthorized, "set a pullSecretRef"},
		{login("me", "hunter2"), oci.ErrUnauthorized, "refused the pull secret"},
		{login("me", "limited"), oci.ErrForbidden, "DENIED: ask the owner"},
		{dockerConfig(`{"auths": {"registry.test": RIGHT}, "credsStore": "any"}`), oci.ErrUnauthorized, "no entry for eu.registry.test"},
		{dockerConfig(`hunter2`), nil, "is not JSON"},
		{dockerConfig(`{"auths": {"eu.registry.test": {"auth": "hunter2"}}}`), nil, "malformed"},
		{map[string][]byte{"token": []byte("hunter2")}, nil, `has the keys ["token"]`},
	} {
		_, err := client.As("", test.secret).Fetch(t.Context(), ref)
		if wantError(t, err, test.kind, test.want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes a secret: %v", err)
		}
	}
}

func TestDockerConfigurationIsUsedOnlyWhenAsked(t *testing.T) {
	r := testregistry.Start(t)
	r.Module("acme/app", "v1", simple)
	r.Intercept(guarded)
	for _, config := range []string{`{"auths": {%q: {"auth": "bWU6cmlnaHQ="}}}`, `{"credHelpers": {%q: "test"}}`} {
		home := files{
			"config.json":            fmt.Sprintf(config, r.Host),
			"docker-credential-test": "#!/bin/sh\necho '{\"Username\": \"me\", \"Secret\": \"right\"}'\n",
		}.Dir(t)
		t.Setenv("DOCKER_CONFIG", home)
		t.Setenv("PATH", home+string(os.PathListSeparator)+os.Getenv("PATH"))
		wantRefusal(t, oci.Options{}, at(r.Host, "v1"), oci.ErrUnauthorized)
		wantFiles(t, oci.NewClient(oci.Options{CacheDir: t.TempDir(), DockerConfig: true}), at(r.Host, "v1"), simple)
	}
}

func FuzzPullSecret(f *testing.F) {
	f.Add(`{"auths": {"https://*.test/acme": RIGHT, "[": WRONG}}`)
	f.Fuzz(func(t *testing.T, config string) {
		client := oci.NewClient(oci.Options{Transport: offline(func(req *http.Request) (*http.Response, error) { return answer(http.NotFoundHandler(), req) })})
		if _, err := client.As("", dockerConfig(config)).Tags(t.Context(), at("registry.test", "")); err == nil {
			t.Error("tags came from nowhere")
		}
	})
}
