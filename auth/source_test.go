package auth_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/auth"
)

func TestAFileIsReadForEachRequest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	source := auth.FileToken(path)
	if _, err := source.Token(t.Context()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("no file: %v", err)
	}
	for content, want := range map[string]string{
		"one\n": "one", "\ufefftwo\r\n": "two", "": "", "hush\nhush": "", strings.Repeat("hush", auth.MaxTokenSize): "",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := source.Token(t.Context())
		if got != want || (err != nil) != (want == "") || errors.Is(err, auth.ErrNoToken) || err != nil && strings.Contains(err.Error(), "hush") {
			t.Errorf("%.20q: %.20q, %v", content, got, err)
		}
	}
}

func TestAJobsIdentityWinsOverAKey(t *testing.T) {
	broken := errors.New("broken")
	key := auth.StaticToken("key")
	for name, c := range map[string]struct {
		job, key auth.TokenSource
		want     string
		err      error
	}{
		"both":         {auth.StaticToken("job"), key, "job", nil},
		"no job":       {nil, key, "key", nil},
		"not in a job": {auth.StaticToken(""), key, "key", nil},
		"job fails":    {auth.TokenFunc(func(context.Context) (string, error) { return "", broken }), key, "", broken},
		"neither":      {nil, nil, "", auth.ErrNoToken},
	} {
		if got, err := auth.PreferJob(c.job, c.key).Token(t.Context()); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}
