// Package release type-checks the programs for each platform, and rehearses a release in a test
// that `make rehearse` runs. CONTRIBUTING.md describes it.
package release
