// Package bucket reads the objects that an s3:: or gcs:: source names.
// It links no cloud's SDK: the program's main chooses the drivers.
package bucket

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/internal/pullsecret"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// A Request says what to open, and as whom.
type Request struct {
	modsource.Object
	// Secret is all that may be signed with. If it is nil, this machine's own credentials are.
	Secret *pullsecret.Secret
	// Transport carries the requests. It is set if Secret is; nil leaves them to the SDK.
	Transport http.RoundTripper
}

// Driver opens a bucket with a cloud's SDK. Package drivers sets it as it is linked.
var Driver func(context.Context, Request) (*blob.Bucket, *blob.ReaderOptions, error)

// A Reader reads one source.
type Reader struct {
	object  modsource.Object
	bucket  *blob.Bucket
	options *blob.ReaderOptions
}

// Open returns a Reader, which the caller closes.
func Open(ctx context.Context, req Request) (r *Reader, err error) {
	r = &Reader{object: req.Object}
	switch {
	case Driver != nil:
		r.bucket, r.options, err = Driver(ctx, req)
	case req.Secret != nil || req.Version != "":
		err = errors.New("this program reads a bucket only with its own credentials, and no version of an object")
	default:
		u := req.URL()
		u.Path = ""
		r.bucket, err = blob.OpenBucket(ctx, u.String())
	}
	return r, err
}

// Close releases the bucket.
func (r *Reader) Close() error { return r.bucket.Close() }

// A File is an object.
type File struct {
	Key string
	// Name is the rest of Key after the source's prefix.
	Name string
	Size int64
	// Stamp changes whenever the content does.
	Stamp string
}

// Archive returns the one object that the source names.
func (r *Reader) Archive(ctx context.Context) (File, error) {
	key := r.object.Key
	if r.object.Version != "" { // Only a read can name a version.
		first, err := r.bucket.NewRangeReader(ctx, key, 0, 1, r.options)
		if err != nil {
			return File{}, r.explain(err)
		}
		return File{Key: key, Size: first.Size(), Stamp: r.object.Version}, first.Close()
	}
	a, err := r.bucket.Attributes(ctx, key)
	if err != nil {
		return File{}, r.explain(err)
	}
	return File{Key: key, Size: a.Size, Stamp: fmt.Sprint(a.ETag, hex.EncodeToString(a.MD5), a.ModTime.UnixNano())}, nil
}

// Files returns the objects below the source's prefix, unless they are past the limits.
func (r *Reader) Files(ctx context.Context, limits unpack.Limits) ([]File, error) {
	var files []File
	prefix, budget := strings.TrimSuffix(r.object.Key, "/")+"/", unpack.Budget{Limits: limits}
	for list := r.bucket.List(&blob.ListOptions{Prefix: prefix}); ; {
		o, err := list.Next(ctx)
		switch {
		case errors.Is(err, io.EOF) && len(files) == 0:
			return nil, fmt.Errorf("%w: nothing lies below %s/; an archive with no extension needs ?archive=", download.ErrNotFound, download.Shown(r.object.URL()))
		case errors.Is(err, io.EOF):
			return files, nil
		case err != nil:
			return nil, r.explain(err)
		}
		name := strings.TrimPrefix(o.Key, prefix)
		if err := budget.Spend(name, o.Size); err != nil {
			return nil, err
		}
		if !strings.HasSuffix(o.Key, "/") {
			files = append(files, File{Key: o.Key, Name: name, Size: o.Size, Stamp: fmt.Sprint(hex.EncodeToString(o.MD5), o.ModTime.UnixNano())})
		}
	}
}

// Read hands consume the content of a file.
func (r *Reader) Read(ctx context.Context, f File, consume func(io.Reader) error) error {
	content, err := r.bucket.NewReader(ctx, f.Key, r.options)
	if err != nil {
		return r.explain(err)
	}
	defer content.Close()
	return consume(content)
}

// explain gives an SDK's error one of the kinds of package download.
func (r *Reader) explain(err error) error {
	status, place := 0, download.Shown(r.object.URL())
	var answer interface{ HTTPStatusCode() int }
	if errors.As(err, &answer) {
		status = answer.HTTPStatusCode()
	}
	_, broken := errors.AsType[*net.OpError](err)
	switch code := gcerrors.Code(err); {
	case code == gcerrors.PermissionDenied, status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%w at %s; check the credentials", download.ErrForbidden, place)
	case code == gcerrors.NotFound, status == http.StatusNotFound: // Google's driver says this of a refusal too.
		return fmt.Errorf("%w: %s does not exist, or is closed to these credentials", download.ErrNotFound, place)
	case broken, code == gcerrors.ResourceExhausted, status >= http.StatusInternalServerError:
		return fmt.Errorf("%w: %s: %s", download.ErrUnreachable, place, download.Printable(err.Error()))
	}
	return fmt.Errorf("%s: %s", place, download.Printable(err.Error()))
}
