// Package generate writes the files that give a module its backend, variables, providers and imports.
// Users' text goes into them as values, and never as HCL.
package generate
