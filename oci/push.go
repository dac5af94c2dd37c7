package oci

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/unpack"
)

const (
	emptyType = "application/vnd.oci.empty.v1+json"
	// zipEpoch is 1 January 1980 as a zip archive writes dates.
	zipEpoch = 1<<5 | 1
)

// Push publishes the files in dir under ref's tag, in the layout that OpenTofu
// reads, and returns the digest, which depends only on their names, contents and run bits.
//
// It leaves out .git, .terraform, .nigari, states, nigari's manifests and what
// .terraformignore files list. It replaces each link by what it leads to, since
// OpenTofu unpacks none.
func (c *Client) Push(ctx context.Context, dir string, ref Reference) (digest string, err error) {
	if ref.Digest != "" || ref.Dir != "" {
		return "", errors.New("push to a repository and a tag, with no digest or //directory")
	}
	r, err := c.open(ref, transport.PushScope)
	if err != nil {
		return "", err
	}
	files, err := filesToPush(dir, r.limits())
	if err != nil {
		return "", fmt.Errorf("%s: %w", dir, err)
	}
	archive, err := os.CreateTemp("", "nigari-push-")
	if err != nil {
		return "", err
	}
	defer os.Remove(archive.Name())
	defer archive.Close()
	layer, err := writeZip(ctx, archive, files)
	if err != nil {
		return "", err
	}

	empty := []byte("{}")
	config := descriptor{MediaType: emptyType, Digest: digestOf(empty), Size: int64(len(empty))}
	if err := r.upload(ctx, config, bytes.NewReader(empty), &meter{}); err != nil {
		return "", err
	}
	if err := r.upload(ctx, layer, archive, r.newMeter(layer.Size)); err != nil {
		return "", err
	}
	data, err := json.Marshal(manifest{SchemaVersion: 2, MediaType: manifestType, ArtifactType: moduleType, Config: config, Layers: []descriptor{layer}})
	if err != nil {
		return "", err
	}
	if _, err = r.header(ctx, request{
		method: http.MethodPut, url: r.url("manifests/" + ref.identifier()), header: map[string]string{"Content-Type": manifestType},
		body: func() io.Reader { return bytes.NewReader(data) }, size: int64(len(data)),
	}); err != nil {
		return "", err
	}
	c.digests.Forget(r.question(ref.identifier()))
	c.tags.Forget(r.question(""))
	return digestOf(data), nil
}

func filesToPush(dir string, limits unpack.Limits) ([]filetree.File, error) {
	top, err := filetree.Real(dir)
	if info, _ := os.Stat(top); err != nil || info == nil || !info.IsDir() {
		return nil, errors.New("no such directory")
	}
	list := &filetree.List{Top: top, Flatten: true, EmptyDirs: true, Budget: unpack.Budget{Limits: limits}}
	if _, err := list.Add(top); errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("%w; list what it does not need in .terraformignore", err)
	} else if err != nil {
		return nil, err
	}
	files := filetree.WithoutManifests(list.Files())
	if !slices.ContainsFunc(files, func(f filetree.File) bool { return filetree.IsConfig(path.Base(f.Name)) }) {
		return nil, fmt.Errorf("%w: it has no .tf or .tofu files, or all are ignored", ErrNotModule)
	}
	return files, nil
}

// writeZip does not compress, since a compressor's output may change with its version, and the digest with it.
func writeZip(ctx context.Context, w *os.File, files []filetree.File) (descriptor, error) {
	sum := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(w, sum), 256<<10)
	archive := zip.NewWriter(buffered)
	for _, f := range files {
		if ctx.Err() != nil {
			return descriptor{}, context.Cause(ctx)
		}
		header := &zip.FileHeader{Name: f.Name, Method: zip.Store, ModifiedDate: zipEpoch}
		mode := fs.FileMode(0o644)
		if f.Dir {
			header.Name, mode = f.Name+"/", fs.ModeDir|0o755
		} else if f.Executable {
			mode = 0o755
		}
		header.SetMode(mode)
		content, err := archive.CreateHeader(header)
		if err == nil && !f.Dir {
			err = f.CopyTo(content)
		}
		if err != nil {
			return descriptor{}, err
		}
	}
	if err := errors.Join(archive.Close(), buffered.Flush()); err != nil {
		return descriptor{}, err
	}
	size, err := w.Seek(0, io.SeekCurrent)
	return descriptor{MediaType: zipType, Digest: fmt.Sprintf("sha256:%x", sum.Sum(nil)), Size: size}, err
}

// upload sends a blob, unless the repository has it.
func (r *repository) upload(ctx context.Context, blob descriptor, content io.ReaderAt, progress *meter) error {
	if _, err := r.header(ctx, request{method: http.MethodHead, url: r.url("blobs/" + blob.Digest)}); err == nil {
		progress.set(blob.Size)
		return nil
	} else if !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrForbidden) {
		return err
	}
	start := r.url("blobs/uploads/")
	header, err := r.header(ctx, request{method: http.MethodPost, url: start})
	if err != nil {
		return err
	}
	base, _ := url.Parse(start)
	target, err := base.Parse(header.Get("Location"))
	if err != nil || header.Get("Location") == "" {
		return errors.New("the registry named no place to upload to")
	}
	target.RawQuery = strings.TrimPrefix(target.RawQuery+"&digest="+url.QueryEscape(blob.Digest), "&")
	_, err = r.header(ctx, request{
		method: http.MethodPut, url: target.String(), header: map[string]string{"Content-Type": "application/octet-stream"},
		body: func() io.Reader {
			return &meteredReader{r: io.NewSectionReader(content, 0, blob.Size), meter: progress}
		}, size: blob.Size,
	})
	return err
}
