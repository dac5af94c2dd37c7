// Package tuning chooses the Go runtime's settings for OpenTofu and its providers, from the size of what they are given.
package tuning
