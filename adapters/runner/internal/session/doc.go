// Package session is what all commands share: the screens, the settings from flags, variables and
// .nigari.yaml, the way to a store or a server, and how a command ends.
package session
