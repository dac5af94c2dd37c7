// Package driver has the interfaces through which the engine reaches anything but its store: modules,
// OpenTofu, a policy, secrets, buckets and credentials. Package local has the usual implementations,
// and workspacetest scripted ones.
//
// Package workspace has an alias for each name, so a program need not import this one.
package driver
