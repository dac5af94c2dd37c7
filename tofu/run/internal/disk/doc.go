// Package disk has the operations on files that a run needs. A module may have written anything into
// its run's directory, so these follow no link out of a tree, and bound what they read.
package disk
