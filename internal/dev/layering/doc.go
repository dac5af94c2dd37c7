// Package layering has only tests, which hold the packages to the map in CONTRIBUTING.md.
package layering
