// Package soak kills nigari and OpenTofu at random moments, and checks that no state suffers.
// It has only a test, which `make soak` runs at length.
package soak
