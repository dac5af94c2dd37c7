// Package written finds the files that an apply wrote in and beside its module, by comparing the tree with a baseline.
package written
