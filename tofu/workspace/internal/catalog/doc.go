// Package catalog keeps the objects of every kind: it checks, stores, lists and deletes them, and
// knows which refers to which.
//
// All reading goes through a [View], which reads each object once, and over which a bundle can be laid
// to see the store as it would be. A [Fleet] is a view's Workspaces as a graph. What is particular
// to a kind is in that kind's file; kinds.go has the table.
package catalog
