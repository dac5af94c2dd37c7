package oci

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"

	"github.com/nigari-dev/nigari/internal/httpretry"
	"github.com/nigari-dev/nigari/internal/sleep"
)

// maxResumes bounds the new connections for one blob, however much each delivers.
const maxResumes = 20

// blobReader reads a blob, resuming where a connection breaks. It returns
// io.EOF only after the right number of bytes with the right digest.
type blobReader struct {
	ctx   context.Context
	repo  *repository
	blob  descriptor
	meter *meter

	body     io.ReadCloser
	sum      hash.Hash
	offset   int64
	resumes  int
	failures int // since the last byte arrived
	err      error
}

func (r *repository) openBlob(ctx context.Context, blob descriptor, m *meter) *blobReader {
	return &blobReader{ctx: ctx, repo: r, blob: blob, meter: m, sum: sha256.New()}
}

func (b *blobReader) Read(p []byte) (n int, err error) {
	for n == 0 && b.err == nil && len(p) > 0 {
		n, b.err = b.read(p)
		if b.err != nil && b.err != io.EOF { //nolint:errorlint // Only the bare io.EOF is a clean end.
			b.err = fmt.Errorf("layer %s: %w", b.blob.Digest, b.err)
		}
	}
	return n, b.err
}

func (b *blobReader) read(p []byte) (int, error) {
	if b.offset == b.blob.Size {
		if fmt.Sprintf("sha256:%x", b.sum.Sum(nil)) != b.blob.Digest {
			return 0, ErrCorrupt
		}
		return 0, io.EOF
	}
	if b.body == nil {
		if err := b.connect(); err != nil {
			return 0, err
		}
	}
	n, err := b.body.Read(p[:min(int64(len(p)), b.blob.Size-b.offset)])
	if n > 0 {
		b.sum.Write(p[:n])
		b.offset += int64(n)
		b.failures = 0
		b.meter.add(int64(n))
	}
	if err == nil || b.offset == b.blob.Size {
		return n, nil
	}
	b.close()
	b.resumes++
	b.failures++
	wait, again := httpretry.Pause(b.failures, "")
	switch {
	case b.ctx.Err() != nil:
		return n, context.Cause(b.ctx)
	case errors.Is(err, io.EOF):
		return n, fmt.Errorf("%w: it is truncated at %d of %d bytes", ErrCorrupt, b.offset, b.blob.Size)
	case !again || b.resumes > maxResumes:
		return n, fmt.Errorf("the download broke off at %d of %d bytes: %w", b.offset, b.blob.Size, err)
	}
	return n, sleep.For(b.ctx, wait)
}

func (b *blobReader) connect() error {
	q := request{method: http.MethodGet, url: b.repo.url("blobs/" + b.blob.Digest)}
	if b.offset > 0 {
		q.header = map[string]string{"Range": fmt.Sprintf("bytes=%d-", b.offset)}
	}
	resp, err := b.repo.do(b.ctx, q) //nolint:bodyclose // close does.
	if err != nil {
		return err
	}
	b.body = resp.Body
	if resp.StatusCode != http.StatusPartialContent {
		// The range was ignored. A failure to skip counts as one to read.
		if _, err := io.CopyN(io.Discard, b.body, b.offset); err != nil {
			b.close()
			b.body = io.NopCloser(failingReader{err})
		}
	}
	return nil
}

func (b *blobReader) close() {
	if b.body != nil {
		_ = b.body.Close()
		b.body = nil
	}
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
