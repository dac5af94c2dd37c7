package oci

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/nigari-dev/nigari/internal/nearest"
)

const (
	maxTags      = 200_000
	maxPages     = 5000
	maxPageBytes = 32 << 20
)

var nextPagePattern = regexp.MustCompile(`<([^>]+)>[^,]*rel="?next\b`)

// Tags returns all the tags of ref's repository, sorted as text.
func (c *Client) Tags(ctx context.Context, ref Reference) ([]string, error) {
	r, err := c.open(ref, transport.PullScope)
	if err != nil {
		return nil, err
	}
	tags, err := r.tags(ctx)
	if errors.Is(err, ErrNotFound) {
		return nil, r.noRepository()
	}
	return slices.Clone(tags), err
}

func (r *repository) tags(ctx context.Context) ([]string, error) {
	return r.client.tags.Do(ctx, r.question(""), r.client.options.TagAge, func() ([]string, error) {
		var tags []string
		seen := map[string]bool{}
		// Some registries refuse a page of more than 1,000.
		for page := r.url("tags/list?n=1000"); page != ""; {
			if seen[page] || len(seen) == maxPages {
				return nil, fmt.Errorf("%w: the list of tags does not end within %d pages", ErrTooLarge, maxPages)
			}
			seen[page] = true
			data, header, err := r.read(ctx, request{method: http.MethodGet, url: page}, maxPageBytes)
			if err != nil {
				return nil, err
			}
			var answer struct{ Tags []string }
			if err := json.Unmarshal(data, &answer); err != nil {
				return nil, fmt.Errorf("reading the list of tags: %w", err)
			}
			tags = append(tags, answer.Tags...)
			if len(tags) > maxTags {
				return nil, fmt.Errorf("%w: the repository has more than %d tags", ErrTooLarge, maxTags)
			}
			if page, err = nextPage(page, header); err != nil {
				return nil, err
			}
		}
		slices.Sort(tags)
		return slices.DeleteFunc(slices.Compact(tags), func(tag string) bool { return !tagPattern.MatchString(tag) }), nil
	})
}

// nextPage stays on the registry's host, since one behind a proxy may name its inner address.
func nextPage(page string, header http.Header) (string, error) {
	for _, link := range header.Values("Link") {
		if match := nextPagePattern.FindStringSubmatch(link); match != nil {
			current, _ := url.Parse(page)
			next, err := current.Parse(match[1])
			if err != nil {
				return "", errors.New("the link to the next page of tags is malformed")
			}
			next.Scheme, next.Host, next.User = current.Scheme, current.Host, nil
			return next.String(), nil
		}
	}
	return "", nil
}

// missing says as much as can be found out about a reference that names nothing.
func (r *repository) missing(ctx context.Context) error {
	if r.ref.Digest != "" {
		return fmt.Errorf("%w: %s has no artifact %s", ErrNotFound, r.ref.repository(), r.ref.Digest)
	}
	tags, err := r.tags(ctx)
	if errors.Is(err, ErrNotFound) {
		return r.noRepository()
	}
	hint := ""
	if len(tags) > 0 {
		hint = "; the nearest are " + list(nearest.Names(r.ref.identifier(), tags, 5))
	}
	return fmt.Errorf("%w: %s has no tag %q%s", ErrNotFound, r.ref.repository(), r.ref.identifier(), hint)
}

func (r *repository) noRepository() error {
	return fmt.Errorf("%w: %s has no repository %s, or hides it", ErrNotFound, r.ref.Registry, r.ref.Repository)
}
