// Package deciding finds out what a Workspace needs: nothing, a run, or something that a person or a
// relative must do first. It writes nothing and starts no process.
//
// An [Assessor] resolves the module, variables, secrets and parents' outputs into an [Assessment].
// Whether a run is then due is a pure function of their digests and the ledger, in due.go. Whether
// a plan may be applied is another, in package gate.
package deciding
