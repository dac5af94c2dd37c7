package cli

import (
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
)

// Action is what a plan does to a resource or an output.
type Action string

// The actions. One that a later OpenTofu adds appears under its own name and
// counts as a destructive change.
const (
	NoOp    Action = "no-op" // only moved or imported
	Create  Action = "create"
	Update  Action = "update"
	Delete  Action = "delete"
	Replace Action = "replace" // delete and create, in either order
	Forget  Action = "forget"  // dropped from the state, but left in existence
	// ForgetAndCreate replaces an object and leaves the old one in existence.
	ForgetAndCreate Action = "forget-and-create"
	// Invoke runs a provider's action, which only Terraform has.
	Invoke Action = "invoke"
)

// Plan is what applying a saved plan would change. The zero Plan changes nothing.
//
// It holds sensitive values in the clear, as the plan's file does.
type Plan struct {
	// Resources holds the effective changes, sorted by address: no data sources,
	// no ephemeral resources, and no no-ops unless they move or import.
	Resources []ResourceChange
	// Outputs holds the root outputs that change, sorted by name.
	Outputs []OutputChange
	// PlannedOutputs holds the outputs after the plan whose values are wholly known.
	PlannedOutputs outputs.Set
	// Secrets holds the text of each sensitive value in the changes, the outputs
	// and the variables, sorted, for masking them where they appear unmarked.
	Secrets []string
	// JSON is the plan as `show -json` printed it, or nil if that was skipped.
	JSON []byte
	// Rendered is the plan as [Tofu.PlanRendered] returned it, if the caller sets that. [Plan.Diff] then shows it.
	Rendered string

	version string // of the binary that made it
	// documents are its strings that hold JSON, which OpenTofu renders part by part.
	documents []string
}

// ResourceChange is the change to one resource instance.
type ResourceChange struct {
	Address         string
	PreviousAddress string // set if the instance moves
	Deposed         string // the key of a deposed object
	Action          Action
	// CreateFirst tells that a Replace creates the new object before it deletes the old.
	CreateFirst bool
	// Reason is OpenTofu's code for why, such as "replace_because_tainted".
	Reason string
	// Before and After are unmarked objects and tuples, or null. What is known
	// only after the apply is a cty unknown.
	Before, After cty.Value
	// BeforeSensitive and AfterSensitive are the sensitive parts of those values.
	// An attribute or map key is a [cty.GetAttrStep], a position a [cty.IndexStep].
	BeforeSensitive, AfterSensitive []cty.Path
	// ReplacePaths names the attributes that force a Replace, such as `disk[0].size`.
	ReplacePaths []string
	Importing    bool
	ImportID     string
	// UndoesDrift tells that the change takes back one that was made outside OpenTofu.
	UndoesDrift bool
}

// OutputChange is the change to one root output.
type OutputChange struct {
	Name          string
	Action        Action
	Before, After cty.Value
	Sensitive     bool // before or after
}

// Summary counts a plan's changes. A replacement counts as one to add and one to destroy.
type Summary struct {
	Add, Change, Destroy, Import, Move, Forget, Outputs int
}

// Summary counts the changes.
func (p *Plan) Summary() Summary {
	s := Summary{Outputs: len(p.Outputs)}
	for _, r := range p.Resources {
		switch r.Action {
		case NoOp:
		case Create:
			s.Add++
		case Delete:
			s.Destroy++
		case Replace:
			s.Add++
			s.Destroy++
		case Forget:
			s.Forget++
		case ForgetAndCreate:
			s.Add++
			s.Forget++
		default:
			s.Change++
		}
		if r.Importing {
			s.Import++
		}
		if r.PreviousAddress != "" {
			s.Move++
		}
	}
	return s
}

// String returns a phrase such as "1 to add, 0 to change, 0 to destroy, 1 to move".
func (s Summary) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d to add, %d to change, %d to destroy", s.Add, s.Change, s.Destroy)
	for _, extra := range []struct {
		n    int
		what string
	}{{s.Import, "to import"}, {s.Move, "to move"}, {s.Forget, "to forget"}} {
		if extra.n > 0 {
			fmt.Fprintf(&b, ", %d %s", extra.n, extra.what)
		}
	}
	if s.Outputs == 1 {
		b.WriteString(", 1 output to change")
	} else if s.Outputs > 1 {
		fmt.Fprintf(&b, ", %d outputs to change", s.Outputs)
	}
	return b.String()
}

// HasChanges reports whether the plan changes anything. Moves, imports, forgets
// and changed outputs count.
func (p *Plan) HasChanges() bool { return len(p.Resources)+len(p.Outputs) > 0 }

// Destructive reports whether the plan deletes or replaces a resource.
func (p *Plan) Destructive() bool {
	for _, r := range p.Resources {
		switch r.Action {
		case NoOp, Create, Update, Forget, Invoke:
		default:
			return true
		}
	}
	return false
}
