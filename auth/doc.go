// Package auth says who is asking, what they may do, and which of a Workspace's outputs they may read.
//
// A caller is a [Principal], and [Principal.Check] is the one decision on what it may do.
// [Principal.Delegate] derives what a token that it issues may hold.
//
// A producer lists its [Reader] patterns; a caller has an [Identity];
// [Sharing.Decide] is the one decision that every route to an output asks for.
//
// A client gets its bearer token from a [TokenSource].
package auth
