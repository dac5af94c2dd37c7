// Package auth says who is asking, and which of a Workspace's outputs they may read.
//
// A producer lists its [Reader] patterns; a caller has an [Identity];
// [Sharing.Decide] is the one decision that every route to an output asks for.
package auth
