package driver_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
)

// noFridays is a policy: a gate that no approval overrides.
type noFridays struct{ today time.Weekday }

func (p noFridays) Check(_ context.Context, ws *manifest.Workspace, _ []byte) error {
	if p.today == time.Friday && ws.Metadata.Labels["env"] == "prod" {
		return errors.New("production does not change on a Friday")
	}
	return nil
}

func Example() {
	var policy driver.Policy = noFridays{time.Friday}
	prod := &manifest.Workspace{Metadata: manifest.Metadata{Labels: map[string]string{"env": "prod"}}}
	fmt.Println(policy.Check(context.Background(), prod, nil))
	// Output: production does not change on a Friday
}
