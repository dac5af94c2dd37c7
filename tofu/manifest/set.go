package manifest

// Set is the objects of some manifests, each kind in the order of the files.
type Set struct {
	Workspaces   []*Workspace
	Providers    []*Provider
	Secrets      []*Secret
	Namespaces   []*Namespace
	RemoteStates []*RemoteState
}
