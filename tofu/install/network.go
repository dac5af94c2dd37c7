package install

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"github.com/nigari-dev/nigari/internal/download"
)

// networkMirror speaks the provider network mirror protocol.
type networkMirror struct {
	site download.Site
	base *url.URL
}

func (m networkMirror) String() string { return "the network mirror " + download.Shown(m.base) }

func (m networkMirror) versions(ctx context.Context, a Address) ([]string, error) {
	var index struct{ Versions map[string]struct{} }
	_, err := m.site.Decode(ctx, m.base.JoinPath(a.String(), "index.json"), &index)
	return slices.Collect(maps.Keys(index.Versions)), err
}

func (m networkMirror) offer(ctx context.Context, a Address, version string) (*offer, error) {
	var release struct {
		Archives map[string]struct {
			URL    string
			Hashes []string
		}
	}
	from, err := m.site.Decode(ctx, m.base.JoinPath(a.String(), version+".json"), &release)
	if err != nil {
		return nil, err
	}
	archive, ok := release.Archives[platform]
	if !ok {
		return nil, otherPlatforms(slices.Sorted(maps.Keys(release.Archives)))
	}
	u, err := download.Link(from, "url", archive.URL)
	if err != nil {
		return nil, err
	}
	return &offer{save: saver(m.site, u), hashes: archive.Hashes}, nil
}
