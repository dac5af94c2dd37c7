package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func TestTheExampleAppliesChangesAndIsDestroyed(t *testing.T) {
	forEachBinary(t, func(t *testing.T, binary string) {
		s := serve(t)
		p := s.project(binary, adminToken)
		p.env = append(p.env, "TF_VAR_api_key=not-a-real-key")
		sure(t, os.CopyFS(p.dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "provider"))))
		p.run("apply", 0, "5 added", `"10.0.1.0/24"`, `"shop//app"`)
		p.run("plan -detailed-exitcode", 0)
		p.run("apply -var cidr=10.9.0.0/16", 0, "0 added, 1 changed", `"10.9.1.0/24"`)
		eventually(t, func() error {
			app, err := s.AllOutputs(t.Context(), manifest.Key{Namespace: "shop", Name: "app"}, false)
			if err == nil && app.Outputs["subnet"].Raw() != "10.9.0.0/24" {
				err = fmt.Errorf("app has not followed its network: %v", app.Outputs)
			}
			return err
		})
		p.run("destroy", 0, "5 destroyed")
		if left, err := s.Workspaces().List(t.Context(), "", manifest.Selector{}); err != nil || len(left) > 0 {
			t.Errorf("left: %v, %v", left, err)
		}
	})
}
