package location

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/nigari-dev/nigari/internal/conflict"
)

// Reads holds the options of reading an object that need a cloud's SDK, as [Buckets] does.
var Reads blob.ReaderOptions

// Objects reaches single objects, in buckets or with file:// on disk, and single values.
type Objects struct{}

// Open reads the object at a URL. An error is [fs.ErrNotExist] or [fs.ErrPermission]
// where it is known to be.
func (Objects) Open(ctx context.Context, address string) (io.ReadCloser, error) {
	if path, ok := Path(address); ok {
		return os.Open(path)
	}
	bucket, key, err := openBucket(ctx, address)
	if err != nil {
		return nil, err
	}
	r, err := bucket.NewReader(ctx, key, &Reads)
	if err != nil {
		defer bucket.Close()
		return nil, classify(ctx, bucket, key, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{r, closers{r, bucket}}, nil
}

func openBucket(ctx context.Context, address string) (bucket *blob.Bucket, key string, err error) {
	u, err := url.Parse(address)
	if err != nil || u.User != nil || strings.Trim(u.Path, "/") == "" {
		return nil, "", errors.New("an object's URL looks like s3://bucket/key, with no credentials")
	}
	bucket, err = blob.OpenBucket(ctx, u.Scheme+"://"+u.Host+"?"+u.RawQuery)
	return bucket, strings.TrimPrefix(u.Path, "/"), err
}

// classify tells a missing object from a denied one, which some drivers report alike.
func classify(ctx context.Context, bucket *blob.Bucket, key string, err error) error {
	var answer interface{ HTTPStatusCode() int }
	status := 0
	if errors.As(err, &answer) {
		status = answer.HTTPStatusCode()
	}
	switch code := gcerrors.Code(err); {
	case code == gcerrors.PermissionDenied || status == 401 || status == 403:
		return fmt.Errorf("%w: %w", fs.ErrPermission, err)
	case status == 404:
		return fmt.Errorf("%w: no such bucket or object", fs.ErrNotExist)
	case code != gcerrors.NotFound:
		return err
	}
	page, _, listErr := bucket.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: key})
	switch {
	case listErr != nil:
		return fmt.Errorf("%w: the bucket is missing or closed to these credentials: %w", fs.ErrPermission, listErr)
	case len(page) > 0 && page[0].Key == key:
		return fmt.Errorf("%w: %w", fs.ErrPermission, err)
	}
	return fmt.Errorf("%w: no such object", fs.ErrNotExist)
}

// Write writes the object at a URL. Unless it may replace one, it fails if there is one.
func (Objects) Write(ctx context.Context, address string, data []byte, replace bool) error {
	if path, ok := Path(address); ok {
		return writeFile(path, data, replace)
	}
	bucket, key, err := openBucket(ctx, address)
	if err != nil {
		return err
	}
	defer bucket.Close()
	return conflict.Retry(ctx, func() error {
		return bucket.WriteAll(ctx, key, data, &blob.WriterOptions{ContentType: "application/json", IfNotExist: !replace})
	})
}

// writeFile lets no reader see half a file.
func writeFile(path string, data []byte, replace bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".export-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if replace {
		return os.Rename(f.Name(), path)
	}
	return os.Link(f.Name(), path)
}
