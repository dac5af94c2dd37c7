// Package local gives the engine the parts that work on this machine.
//
// The engine in package workspace starts no process and reads no file: it declares interfaces for
// that. Here they are filled with the real thing. [Executor] runs OpenTofu through package run,
// [Modules] fetches modules through package module, and [Load] and [LoadFS] read manifests with
// all that they name. nigari.Open puts these together; use them directly for an arrangement that
// its options cannot express.
package local
