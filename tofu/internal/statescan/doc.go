// Package statescan finds in a state what a run must know of it: its providers, its types and its secrets.
package statescan
