package rest

import (
	"fmt"
	"slices"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

const maxPages = 1000

// All joins the pages of a list, which are counted from 1. It fails rather than return a part.
func All[T any](get func(page int) (items []T, more bool, err error)) ([]T, error) {
	var all []T
	for page := 1; page <= maxPages; page++ {
		items, more, err := get(page)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if !more {
			return all, nil
		}
	}
	return nil, fmt.Errorf("the list has over %d pages", maxPages)
}

// PullRequests sorts by number. Of one that was listed twice, as it changed meanwhile, it keeps the later.
func PullRequests(listed []forge.PullRequest) []forge.PullRequest {
	slices.Reverse(listed)
	slices.SortStableFunc(listed, func(a, b forge.PullRequest) int { return a.Number - b.Number })
	return slices.CompactFunc(listed, func(a, b forge.PullRequest) bool { return a.Number == b.Number })
}
