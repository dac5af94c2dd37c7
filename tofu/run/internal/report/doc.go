// Package report turns OpenTofu's events and errors into a run's log and events, with secrets masked.
package report
