// Package lockfile reads and extends OpenTofu's dependency lock file.
package lockfile
