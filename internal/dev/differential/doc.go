// Package differential checks that a module does under nigari what it does under plain OpenTofu.
//
// It has only tests. Each module is applied, applied again from an empty cache, and destroyed: by
// plain tofu in a checkout that is kept, by nigari on a store, and through an isolated server.
// CONTRIBUTING.md says how to run it on other people's modules.
package differential
