package gitremote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/unpack"
)

// fetch gets a commit, by its full or short ID, into the session's repository and returns its full ID.
func (s *session) fetch(ctx context.Context, id string, maxBytes int64) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go watchSize(ctx, filepath.Join(s.dir, "repository"), maxBytes, cancel)

	format := "sha1"
	if len(id) == 64 {
		format = "sha256"
	}
	if _, err := s.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format); err != nil {
		return "", err
	}
	var err error
	if IsCommit(id) {
		_, err = s.dial(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--depth=1", "--", s.URL, id)
		if errors.Is(err, ErrDenied) || errors.Is(err, ErrUnreachable) || ctx.Err() != nil {
			return "", cmp.Or(err, context.Cause(ctx))
		}
	}
	// A short ID, or a server that hands out only the tips of its refs, takes the whole history.
	if !IsCommit(id) || err != nil {
		if _, err := s.dial(ctx, "fetch", "--quiet", "--no-recurse-submodules", "--", s.URL, "+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*"); err != nil {
			return "", err
		}
	}
	commit, err := s.run(ctx, "rev-parse", "--verify", "--quiet", id+"^{commit}")
	if err != nil && ctx.Err() == nil {
		return "", fmt.Errorf("the repository has no commit %s", id)
	}
	return strings.TrimSpace(commit), err
}

// watchSize stops a download that outgrows the limit, which git has no option for.
func watchSize(ctx context.Context, dir string, maxBytes int64, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var size int64
		_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error {
			if info != nil {
				size += info.Size()
			}
			return nil
		})
		if size > maxBytes {
			stop(fmt.Errorf("%w: the download is over %s", unpack.ErrTooLarge, unpack.Size(maxBytes)))
		}
	}
}
