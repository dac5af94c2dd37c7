// Package queue carries out work that was submitted to the store, for whichever engine gets to it.
//
// An operation is one request on each of its Workspaces, kept in their desired state. A request is
// served once those before it have gone. Its events and its result are blobs, which any engine can
// read to tell the submitter of progress.
package queue
