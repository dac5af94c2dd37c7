package manifest

// Details is the data behind a message, for programs and for wording it anew. A command line, a
// console and a comment each turn its hints into their own commands, buttons or links.
type Details struct {
	// Facts are the values that the message speaks of, such as "plan", "pool" or "output".
	Facts map[string]string `json:"facts,omitempty"`
	// Related are the other Workspaces that it is about: the parent that is not ready and then the
	// one whose fault that is, the children that a deletion waits for, or the members of a cycle.
	// A message names no relative of another namespace that the manifest does not name itself.
	Related []Key `json:"related,omitempty"`
	// Hints are what a person could do next, in the order in which they would.
	Hints []Hint `json:"hints,omitempty"`
}

// Hint is one thing to do to the Workspace that a message is about.
type Hint struct {
	Action HintAction `json:"action"`
	// Argument is what the action needs beside the Workspace, if anything.
	Argument string `json:"argument,omitempty"`
}

// HintAction says what a [Hint] is to do. Later releases may add actions.
type HintAction string

// The values of [HintAction].
const (
	HintReview       HintAction = "review"  // read the last plan
	HintApprove      HintAction = "approve" // the plan whose ID is the argument
	HintApply        HintAction = "apply"   // its manifest
	HintRefresh      HintAction = "refresh"
	HintDelete       HintAction = "delete"
	HintUnlock       HintAction = "unlock" // break the lock whose ID is the argument
	HintReadLog      HintAction = "readLog"
	HintListRuns     HintAction = "listRuns"
	HintFetchFiles   HintAction = "fetchFiles"
	HintListStates   HintAction = "listStates"
	HintPushState    HintAction = "pushState"
	HintReplaceState HintAction = "replaceState" // push one of another lineage
	HintRestoreState HintAction = "restoreState" // the version that is the argument
	HintServePool    HintAction = "servePool"    // start a worker for the pool that is the argument, or for none
	HintSetPolicy    HintAction = "setPolicy"    // give the engine a policy gate
)
