// Package release rehearses a release, in a test that `make rehearse` runs. docs/install.md describes it.
package release
