package drivers_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gocloud.dev/runtimevar"

	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// secretServer answers over HTTP, and as AWS Secrets Manager.
func secretServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, `{"VersionId": "1", "SecretString": "from-aws", "LastChangedDate": 1}`)
		case "/value":
			fmt.Fprint(w, "from-http")
		case "/moved":
			http.Redirect(w, r, "/value", http.StatusFound)
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 64<<10))
			}
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	testenv.Setenv(t, []string{
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_PROFILE=", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	})
	return server.URL
}

func TestSecretIsReadFromItsURLForEachRun(t *testing.T) {
	server := secretServer(t)
	m := newMachine(t, filepath.Join(t.TempDir(), "store"))
	for url, want := range map[string]string{
		server + "/value": "from-http",
		"awssecretsmanager://prod/db?region=us-east-1&endpoint=" + server: "from-aws",
	} {
		secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: db}, from: {text: {url: %q}}}", url)
		m.run(0, "^1 applied", "apply", "-f", m.app("varsFrom: [{secretRef: {name: db, key: text}}]", secret))
		m.run(0, want, "output", "app", "text", "--show-sensitive")
	}
	if !slices.Contains(runtimevar.DefaultURLMux().VariableSchemes(), "gcpsecretmanager") {
		t.Error("gcpsecretmanager:// is not linked")
	}
}

func TestBadValueIsRefusedWithoutItsQuery(t *testing.T) {
	server := secretServer(t)
	for url, want := range map[string]string{
		server + "/absent":                       "404",
		server + "/moved":                        "redirect is not followed",
		server + "/endless":                      "larger than 1 MiB",
		"http://" + testenv.FreeAddress(t) + "/": "refused",
	} {
		value, err := location.Objects{}.Value(t.Context(), url+"?decoder=string&key=planted")
		if value != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "planted") {
			t.Errorf("%s: %.20q, %v; want %q", url, value, err, want)
		}
	}
}
