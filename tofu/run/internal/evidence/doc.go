// Package evidence reads the output of an apply that nobody saw end, to tell whether the state records all that it did.
package evidence
