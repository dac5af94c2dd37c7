package running

import (
	"go.opentelemetry.io/otel/trace"

	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/index"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/retention"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/slots"
)

// Runner makes the runs of one engine.
type Runner struct {
	DB       *records.DB
	Catalog  *catalog.Catalog
	Index    *index.Index
	Pruner   *retention.Pruner
	Machine  deciding.Machine
	Executor driver.Executor
	// Policy and Issuer may be nil.
	Issuer  driver.Issuer
	Policy  driver.Policy
	Helpers map[string]driver.Helper
	Slots   slots.Slots
	Tracer  trace.Tracer

	unstored unstoredStates
}

// freshAssessor returns one that has read nothing yet.
func (rn *Runner) freshAssessor() *deciding.Assessor {
	return rn.Machine.Assessor(rn.Catalog.View(), deciding.Live)
}
