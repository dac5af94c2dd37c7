// Package digest hashes manifests and values. Its sums are stored, and decide whether a run is due and
// whether an approval holds, so the bytes that it hashes must never change.
package digest
