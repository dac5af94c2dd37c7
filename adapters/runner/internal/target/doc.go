// Package target gives the commands one interface to a store and to a server, so that none of them
// needs to know which it has. A new operation is a method of the engine, of the client, and of [Target].
package target
