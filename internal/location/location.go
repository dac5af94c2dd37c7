// Package location opens what users name by a path or a URL: a store, a key, an object.
// It links no cloud's SDK: the program's main chooses the drivers.
package location

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/blobstate"
	"github.com/nigari-dev/nigari/state/filestate"
)

// Buckets holds the options that need a cloud's SDK. Package drivers sets it as it is
// linked, just as the drivers register their schemes.
var Buckets blobstate.Options

// Backend opens a directory, a file:// URL, a bucket's URL, or with mem:// an empty
// place in memory. A bucket is an io.Closer.
func Backend(ctx context.Context, location string) (state.Backend, error) {
	if location == "mem://" {
		return state.NewMemory(), nil
	}
	if dir, ok := Path(location); ok {
		b, err := filestate.Open(dir)
		if err != nil {
			return nil, err
		}
		return b, nil
	}
	b, err := blobstate.Open(ctx, location, Buckets)
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Path returns the place on disk that a location names, if it names one.
func Path(location string) (path string, ok bool) {
	if !strings.Contains(location, "://") {
		return location, true
	}
	path, ok = strings.CutPrefix(location, "file://")
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
		path = drive
	}
	return filepath.FromSlash(path), ok
}
