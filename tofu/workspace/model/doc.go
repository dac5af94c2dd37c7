// Package model has the types that callers give to the engine and get from it: bundles, requests,
// results, runs and transitions. They hold data and no behaviour of the engine's.
//
// Package workspace has an alias for each, so a program need not import this one. The types stand
// here so that the engine's own parts can share them without importing the engine.
package model
