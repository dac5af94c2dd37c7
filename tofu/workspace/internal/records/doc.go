// Package records has the forms in which the engine stores things, and [DB], which reads and writes them.
//
// A Workspace has two records. [Desired] is what people ask of it, and can be written at any time.
// The other holds its state and its [Ledger], which is what the engine has decided and done, and is
// written under a lock. Its status is derived from the two, and never stored.
//
// The JSON names of these types are the store's format: see docs/compatibility.md before changing one.
package records
