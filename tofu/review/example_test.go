package review_test

import (
	"fmt"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func Example() {
	app := manifest.Key{Namespace: "shop", Name: "app"}
	report := workspace.Report{{Key: app, Outcome: workspace.Planned, Approval: &workspace.Approval{PlanID: "5e1f0c9a7b3d2468"}}} // from Engine.Plan
	file, err := review.EncodePlans(report)
	if err != nil {
		panic(err)
	}
	// After the merge, these go into workspace.ApplyOptions.
	plans, err := review.ParsePlans(file)
	if err != nil {
		panic(err)
	}
	fmt.Println(plans.Approvals[app].PlanID)
	// Output: 5e1f0c9a7b3d2468
}
