// Package running makes runs. [Runner.Reconcile] takes one Workspace through these stages, each of
// which has a file of its name:
//
//	due? → lock → prepare → plan → decide → apply → publish
//
// A run can die at any point. So it commits that an apply begins before OpenTofu may change anything,
// and whoever takes the lock next recovers what it left. [Runner.Preview] is a dry run: it prepares
// and plans in the same way, with no lock, and stores nothing. A drift check that a replay settles
// takes no lock either.
package running
