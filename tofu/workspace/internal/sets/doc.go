// Package sets has the small operations on lists, maps and sets of keys that the engine's parts share.
package sets
