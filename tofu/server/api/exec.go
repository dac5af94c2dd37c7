package api

import "github.com/nigari-dev/nigari/tofu/workspace"

// ExecRequest asks to run a command in a Workspace.
type ExecRequest struct {
	Args []string `json:"args"`
	// Stdin keeps the command's input open for [ExecInput]. Without it, there is none.
	Stdin bool `json:"stdin,omitempty"`
}

// ExecLine is one line of a command's answer.
type ExecLine struct {
	// ID is in the first line, and names the command for [ExecInput].
	ID      string           `json:"id,omitempty"`
	Event   *workspace.Event `json:"event,omitempty"`
	Stdout  []byte           `json:"stdout,omitempty"`
	Stderr  []byte           `json:"stderr,omitempty"`
	Done    bool             `json:"done,omitempty"`
	Status  int              `json:"status,omitempty"`
	Problem *Problem         `json:"problem,omitempty"`
}

// ExecInput goes to a command that runs.
type ExecInput struct {
	Stdin []byte `json:"stdin,omitempty"`
	// End closes its input.
	End bool `json:"end,omitempty"`
	// Interrupt stops it gracefully.
	Interrupt bool `json:"interrupt,omitempty"`
}
