package runidentity

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

func TestOnlyAnApplyGetsItsRoleAndTokensAreRenewed(t *testing.T) {
	aws := &manifest.Identity{AWS: &manifest.AWSIdentity{PlanRole: "reader", ApplyRole: "writer"}}
	for phase, role := range map[Phase]string{Plan: "reader", Unstored: "reader", PullRequest: "reader", Apply: "writer"} {
		signed := 0
		run := Run{Workspace: manifest.Key{Namespace: "prod", Name: "shop"}, Phase: phase, Dir: "tokens",
			Sign: func(_ context.Context, subject, audience string, _ map[string]string) (string, time.Time, error) {
				signed++
				return fmt.Sprintln(subject, audience, signed), time.Now(), nil
			}}
		c, err := Issue(t.Context(), run, map[string]*manifest.Identity{"aws": aws})
		if err != nil {
			t.Fatal(err)
		}
		file, want := filepath.Base(c.Env["AWS_WEB_IDENTITY_TOKEN_FILE"]), "namespace:prod:workspace:shop:phase:"+string(phase)+" sts.amazonaws.com "
		if c.Env["AWS_ROLE_ARN"] != role || c.Files[file] != want+"1\n" {
			t.Errorf("%s gets %v and %v", phase, c.Env, c.Files)
		}
		ctx, stop := context.WithCancel(t.Context())
		c.Keep(ctx, func(files map[string]string) error {
			if stop(); files[file] != want+"2\n" {
				t.Errorf("%s is renewed as %v", phase, files)
			}
			return nil
		}, func(err error) { t.Error(err) })

		other := &manifest.Identity{AWS: &manifest.AWSIdentity{PlanRole: "other", ApplyRole: "other"}}
		if _, err := Issue(t.Context(), run, map[string]*manifest.Identity{"aws": aws, "west": other}); err == nil || !strings.Contains(err.Error(), "AWS_ROLE_ARN") {
			t.Errorf("two roles in one environment: %v", err)
		}
	}
}
