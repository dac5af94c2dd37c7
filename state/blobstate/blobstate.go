// Package blobstate keeps a store in a gocloud.dev/blob bucket: S3, Google Cloud Storage or
// Azure Blob Storage. It needs no lock table, only that the bucket honours create-if-absent,
// which [state.Open] verifies.
//
// It links no cloud's SDK. Import the drivers that you want:
//
//	import _ "gocloud.dev/blob/s3blob"
package blobstate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/nigari-dev/nigari/state"
)

// Options configure a [Backend].
type Options struct {
	// StartAfter makes a listing begin after the given key, or at it, by way of the driver's own
	// request type (see [blob.ListOptions].BeforeList). Without it, a listing that starts late
	// also fetches the names before.
	StartAfter func(as func(any) bool, key string)
}

// A Backend is a place in a bucket, as a [state.Backend].
type Backend struct {
	bucket *blob.Bucket
	prefix string
	opts   Options
	// neverConflicts is set for the services that are known not to ask for an upload again.
	neverConflicts bool
}

const responseChecksums = "response_checksum_validation"

var errFileBucket = errors.New("a file bucket cannot create atomically, so two writers could both win a lock: give the directory's path instead")

// Open opens a URL such as s3://bucket/team/prod?region=eu-west-1, gs://bucket/prod or
// azblob://container/prod. Its path is the place in the bucket. Its query and
// the credentials are as the driver documents them. Open sends no request to the bucket.
func Open(ctx context.Context, rawURL string, o Options) (*Backend, error) {
	u, err := url.Parse(rawURL)
	switch {
	case err != nil || u.Scheme == "" || u.Opaque != "" || u.Fragment != "":
		return nil, errors.New("a bucket's URL looks like s3://bucket/prefix")
	case u.User != nil:
		return nil, errors.New("a bucket's URL takes no credentials: give them as the cloud's own tools do")
	case u.Scheme == "file":
		return nil, errFileBucket
	case !blob.DefaultURLMux().ValidBucketScheme(u.Scheme):
		return nil, fmt.Errorf("no driver for %s:// buckets; this program has: %s", u.Scheme, strings.Join(blob.DefaultURLMux().BucketSchemes(), ", "))
	case u.Query().Has("prefix") || u.Query().Has("key"):
		return nil, fmt.Errorf("give the place in the bucket as the URL's path: %s://%s/prefix", u.Scheme, u.Host)
	case u.Scheme == "s3" && strings.HasSuffix(u.Host, "--x-s3"):
		return nil, errors.New("an S3 directory bucket does not list in order: use a general purpose bucket")
	}
	if u.Scheme == "s3" && !u.Query().Has(responseChecksums) {
		// The store verifies what it reads, and the SDK would log each answer that it cannot.
		u.RawQuery += "&" + responseChecksums + "=when_required"
	}
	bucket, err := blob.OpenBucket(ctx, u.Scheme+"://"+u.Host+"?"+u.RawQuery)
	if err != nil {
		return nil, err
	}
	b, err := New(bucket, u.Path, o)
	if err != nil {
		bucket.Close()
		return nil, err
	}
	b.neverConflicts = u.Scheme == "gs" || u.Scheme == "azblob"
	return b, nil
}

// New returns the backend at prefix, a slash path that may be empty, in an open bucket.
func New(bucket *blob.Bucket, prefix string, o Options) (*Backend, error) {
	if bucket.As(new(fs.FileInfo)) {
		return nil, errFileBucket
	}
	prefix = strings.Trim(prefix, "/")
	if prefix != "" {
		if !fs.ValidPath(prefix) || prefix == "." {
			return nil, fmt.Errorf("%w prefix %q: it has an empty, . or .. segment", state.ErrInvalid, prefix)
		}
		prefix += "/"
	}
	return &Backend{bucket: bucket, prefix: prefix, opts: o}, nil
}

// Close closes the bucket.
func (b *Backend) Close() error { return b.bucket.Close() }

// A bucket gives times to the second in one answer and finer in another.
func object(name string, size int64, created time.Time) state.Object {
	return state.Object{Name: name, Size: size, Time: created.Truncate(time.Second)}
}

// Open implements [state.Backend].
func (b *Backend) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	var r *blob.Reader
	err := b.onObject(ctx, name, func() (err error) {
		r, err = b.bucket.NewReader(ctx, b.prefix+name, nil)
		return err
	})
	if err != nil {
		return nil, state.Object{}, err
	}
	return r, object(name, r.Size(), r.ModTime()), nil
}

// Delete implements [state.Backend].
func (b *Backend) Delete(ctx context.Context, name string) error {
	err := b.onObject(ctx, name, func() error { return b.bucket.Delete(ctx, b.prefix+name) })
	if errors.Is(err, state.ErrNotFound) {
		return nil
	}
	return err
}

// s3Error is an error of the AWS SDK, which this package does not link.
type s3Error interface {
	error
	ErrorCode() string
}

// onObject makes a request, and returns [state.ErrNotFound] only if S3 has said just that or a listing
// agrees. Drivers also say "not found" of a missing bucket, an unknown host and a denied request.
func (b *Backend) onObject(ctx context.Context, name string, request func() error) (err error) {
	for range 3 { // it may have been created since the request
		if err = request(); gcerrors.Code(err) != gcerrors.NotFound {
			return err
		}
		if coded, ok := errors.AsType[s3Error](err); ok && coded.ErrorCode() == "NoSuchKey" {
			return state.ErrNotFound
		}
		found, err := b.List(ctx, name, "", 1)
		if err != nil {
			return err
		} else if len(found) == 0 || found[0].Name != name {
			return state.ErrNotFound
		}
	}
	return fmt.Errorf("the bucket lists the object but denies access to it: %w", err)
}
