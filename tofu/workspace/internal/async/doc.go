// Package async has the engine's few ways to wait and to do things at once. A store may be a bucket
// with tens of milliseconds of latency, so whatever reads many records reads them together.
package async
