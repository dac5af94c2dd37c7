package sets

import (
	"cmp"
	"maps"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// CompareKeys orders keys by namespace, then by name.
func CompareKeys(a, b manifest.Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// Keys is a set of Workspaces.
type Keys map[manifest.Key]bool

// KeysOf returns the set of some keys.
func KeysOf(keys []manifest.Key) Keys {
	set := Keys{}
	for _, key := range keys {
		set[key] = true
	}
	return set
}

// Sorted returns the keys in the order of [CompareKeys].
func (s Keys) Sorted() []manifest.Key { return slices.SortedFunc(maps.Keys(s), CompareKeys) }

// Without returns the keys that are not among the others.
func Without(keys, others []manifest.Key) []manifest.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key manifest.Key) bool { return slices.Contains(others, key) })
}
