// Package manifest defines the kinds that users write, and reads and checks them.
package manifest
