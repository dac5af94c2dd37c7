package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/cli"
)

func TestOpenTofuFindsItsStateThroughAnotherServer(t *testing.T) {
	s3 := testenv.SeaweedFS(t)
	testenv.Setenv(t, s3.Env)
	for _, wantEmpty := range []bool{false, true} {
		handler, err := open(t.Context(), s3.URL("prod"))
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(handler)
		defer server.Close()
		address := server.URL + "/app"
		tofu := &cli.Tofu{Binary: testenv.Tool(t, "tofu"), Dir: t.TempDir(), Env: []string{
			"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t), "TF_HTTP_ADDRESS=" + address, "TF_HTTP_LOCK_ADDRESS=" + address, "TF_HTTP_UNLOCK_ADDRESS=" + address,
		}}
		module := "terraform {\n  backend \"http\" {}\n}\nresource \"terraform_data\" \"a\" {}\n"
		if err := os.WriteFile(filepath.Join(tofu.Dir, "main.tf"), []byte(module), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := tofu.Init(t.Context(), cli.InitOptions{}); err != nil {
			t.Fatal(err)
		}
		if empty, err := tofu.Plan(t.Context(), "plan", cli.PlanOptions{}); err != nil || empty != wantEmpty {
			t.Fatalf("the plan is empty: %v, not %v: %v", empty, wantEmpty, err)
		}
		if err := tofu.Apply(t.Context(), "plan"); err != nil {
			t.Fatal(err)
		}
	}
}
