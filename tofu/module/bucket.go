package module

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/nigari-dev/nigari/internal/bucket"
	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// bucketRequest decides as whom a bucket is read, if at all.
func (r *retrieval) bucketRequest(at *location) (bucket.Request, error) {
	request, guard := bucket.Request{Object: at.Object}, r.guard()
	if at.HoldsPassword() {
		return request, errors.New("it leads to a bucket's URL with a key in it; use a pullSecretRef")
	}
	if err := guard.Check(at.URL); err != nil {
		return request, err
	}
	switch url := at.Object.URL().String(); {
	case r.secret.IsFor(at.Host):
		request.Secret, request.Transport = &r.secret, guard
	case !r.lends(url):
		return request, fmt.Errorf("its namespace does not allow the URL %s; an admin can add it to allow.urls, or a pullSecretRef can bring the bucket's own credentials%s", download.Printable(url), r.secret.Withheld(at.Host))
	case r.options.Transport != nil || len(r.options.CAFiles) > 0:
		request.Transport = guard
	}
	return request, nil
}

// listBucket calls use with the archive, or with the files below the prefix.
func (r *retrieval) listBucket(ctx context.Context, at *location, use func(*bucket.Reader, []bucket.File) error) error {
	request, err := r.bucketRequest(at)
	if err != nil {
		return err
	}
	reader, err := bucket.Open(ctx, request)
	if err != nil {
		return err
	}
	defer reader.Close()
	files := make([]bucket.File, 1)
	if at.Format == "" {
		files, err = reader.Files(ctx, r.limits())
	} else {
		files[0], err = reader.Archive(ctx)
	}
	if err != nil {
		return err
	}
	return use(reader, files)
}

func (r *retrieval) probeBucket(ctx context.Context, at *location) error {
	return r.listBucket(ctx, at, func(*bucket.Reader, []bucket.File) error { return nil })
}

// downloadBucket returns the key of the source's tree in the cache.
func (r *retrieval) downloadBucket(ctx context.Context, at *location) (key string, err error) {
	err = r.listBucket(ctx, at, func(reader *bucket.Reader, files []bucket.File) error {
		key = r.treeKey(at, fmt.Sprintf("%#v", files))
		switch {
		case r.hasTree(ctx, key):
			return nil
		case at.Format != "":
			return r.unpackObject(ctx, key, at, reader, files[0])
		}
		return r.makeTree(ctx, key, func(tree *unpack.Tree) error {
			for _, f := range files {
				err := reader.Read(ctx, f, func(content io.Reader) error { return tree.File(f.Name, f.Size, false, content) })
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
	return key, err
}

func (r *retrieval) unpackObject(ctx context.Context, key string, at *location, reader *bucket.Reader, archive bucket.File) error {
	limit := r.limits().ArchiveBytes()
	if archive.Size > limit {
		return fmt.Errorf("%w: %s is over %s", ErrTooLarge, download.Shown(at.URL), unpack.Size(limit))
	}
	file, discard, err := r.spool()
	if err != nil {
		return err
	}
	defer discard()
	err = reader.Read(ctx, archive, func(content io.Reader) error {
		_, err := io.Copy(file, io.LimitReader(content, limit))
		return err
	})
	if err != nil {
		return err
	}
	return r.unpackArchive(ctx, key, at, file)
}
