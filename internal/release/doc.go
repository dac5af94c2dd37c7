// Package release rehearses a release, in a test that `make rehearse` runs. CONTRIBUTING.md describes it.
package release
