// Package location opens what users name by a path or a URL: a store, a key, an object.
// It links no cloud's SDK: the program's main chooses the drivers.
package location

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/blobstate"
	"github.com/nigari-dev/nigari/state/filestate"
)

// Buckets holds the options that need a cloud's SDK. Package drivers sets it as it is
// linked, just as the drivers register their schemes.
var Buckets blobstate.Options

// OpenPostgres opens a postgres:// URL. Package drivers sets it too.
var OpenPostgres func(ctx context.Context, url string) (state.Backend, error)

// Backend opens a directory, a file:// URL, the URL of a bucket or of PostgreSQL, or with mem://
// an empty place in memory. One that has connections is an io.Closer.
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
	if isPostgres(location) {
		if OpenPostgres == nil {
			return nil, errors.New("this program does not link PostgreSQL's driver; open the URL with package pgstate, and give it as the Backend")
		}
		return OpenPostgres(ctx, location)
	}
	b, err := blobstate.Open(ctx, location, Buckets)
	if err != nil {
		return nil, err
	}
	return b, nil
}

func isPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

var password = regexp.MustCompile(`(://[^:/@]*:).*(@)|(password=)[^&]*`)

// Shown returns a store's location as a message may have it, which is without a password.
func Shown(location string) string {
	if !isPostgres(location) {
		return location
	}
	return password.ReplaceAllString(location, "${1}${3}xxxxx${2}")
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
