package cli

// hunk is a run of kept items, and then the items removed from position from
// and added at position to.
type hunk struct{ kept, from, removed, to, added int }

// lookAhead bounds the search for the next common item, which keeps the cost of
// aligning linear. A longer insertion shows as a change to all that follows it.
const lookAhead = 64

// align splits two sequences, of n and m items, into hunks.
func align(n, m int, equal func(i, j int) bool) []hunk {
	tail := 0
	for n > 0 && m > 0 && equal(n-1, m-1) {
		n, m, tail = n-1, m-1, tail+1
	}
	var hunks []hunk
	for i, j := 0, 0; i < n || j < m; {
		var h hunk
		for ; i < n && j < m && equal(i, j); i, j = i+1, j+1 {
			h.kept++
		}
		h.from, h.to = i, j
		h.removed, h.added = nextCommon(n-i, m-j, func(a, b int) bool { return equal(i+a, j+b) })
		i, j = i+h.removed, j+h.added
		hunks = append(hunks, h)
	}
	if tail > 0 {
		hunks = append(hunks, hunk{kept: tail, from: n + tail, to: m + tail})
	}
	return hunks
}

// nextCommon returns the nearest pair of equal items, or else how many to pass over.
func nextCommon(n, m int, equal func(i, j int) bool) (i, j int) {
	for distance := 1; distance <= lookAhead; distance++ {
		for i := max(0, distance-m+1); i <= min(distance, n-1); i++ {
			if equal(i, distance-i) {
				return i, distance - i
			}
		}
	}
	return min(n, lookAhead), min(m, lookAhead)
}
