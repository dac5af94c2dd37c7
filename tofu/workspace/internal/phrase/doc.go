// Package phrase has the errors and the pieces of messages that the engine's parts share.
package phrase
