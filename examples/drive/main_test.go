package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/install"
)

func TestMakesAndDeletesAFile(t *testing.T) {
	var out strings.Builder
	where := install.Options{CacheDir: t.TempDir(), Env: []string{"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t)}}
	err := drive(t.Context(), where, filepath.Join(t.TempDir(), "greeting.txt"), &out)
	if want := "made, with the MD5 5d41402abc4b2a76b9719d911017c592\ngone\n"; err != nil || out.String() != want {
		t.Errorf("it printed %q: %v", &out, err)
	}
}
