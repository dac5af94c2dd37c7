// Package planid identifies a plan by what it would do, so that an approval of one plan holds for an
// equal plan that is made later, on any machine.
//
// A [Fingerprint] has only keyed digests. It can say where two plans differ, and whether one merely
// finishes another, and it holds no value that could be a secret.
package planid
