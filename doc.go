// Package nigari runs OpenTofu root modules in dependency order, with locked, stored state
// and typed outputs passed from parent to child.
//
// [Load] reads manifests, and [Open] returns an engine with the usual parts wired in.
// Each of those parts is a package that is useful alone:
//
//   - [github.com/nigari-dev/nigari/tofu/workspace] is the engine, and documents its methods.
//   - [github.com/nigari-dev/nigari/tofu/schedule] keeps Workspaces reconciled.
//   - [github.com/nigari-dev/nigari/tofu/server] serves the API and the console.
//   - [github.com/nigari-dev/nigari/tofu/local] loads manifests and modules, also from an fs.FS.
//   - [github.com/nigari-dev/nigari/tofu/manifest] defines what users write.
//   - [github.com/nigari-dev/nigari/tofu/run] and [github.com/nigari-dev/nigari/tofu/cli] run the binary.
//   - [github.com/nigari-dev/nigari/tofu/module] and [github.com/nigari-dev/nigari/oci] fetch modules.
//   - [github.com/nigari-dev/nigari/state] keeps records and their locks.
//   - [github.com/nigari-dev/nigari/outputs] carries values exactly.
//   - [github.com/nigari-dev/nigari/dag] orders the work.
//
// No cloud's SDK is linked. For a store in a bucket or a key in a key service, import its
// driver from gocloud.dev:
//
//	import _ "gocloud.dev/blob/s3blob"
package nigari
