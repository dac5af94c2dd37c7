package sets

import (
	"maps"
	"slices"
)

// Filter returns a new list of the items to keep.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// SortedKeys returns a map's keys in order.
func SortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// DifferingKeys returns, sorted, the keys that only one map has, or whose values are not equal.
func DifferingKeys[V any](a, b map[string]V, equal func(V, V) bool) []string {
	var keys []string
	for key, x := range a {
		if y, ok := b[key]; !ok || !equal(x, y) {
			keys = append(keys, key)
		}
	}
	for key := range b {
		if _, ok := a[key]; !ok {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
