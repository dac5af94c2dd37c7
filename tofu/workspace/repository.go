package workspace

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// RequestSync asks whoever follows a Repository (package gitops) to look at it now. That has been done
// once its status.served has reached the number that is returned.
func (e *Engine) RequestSync(ctx context.Context, key manifest.Key, caller Caller) (request int64, err error) {
	err = e.editRepository(ctx, key, caller.Name, func(s *manifest.RepositoryStatus) {
		s.Requests++
		request = s.Requests
	})
	return request, err
}

// SetRepositoryStatus is for whoever follows a Repository. It leaves the count of requests alone.
func (e *Engine) SetRepositoryStatus(ctx context.Context, key manifest.Key, status manifest.RepositoryStatus) error {
	return e.editRepository(ctx, key, "", func(s *manifest.RepositoryStatus) {
		status.Requests = s.Requests
		*s = status
	})
}

func (e *Engine) editRepository(ctx context.Context, key manifest.Key, by string, edit func(*manifest.RepositoryStatus)) error {
	ref := Ref{Kind: manifest.KindRepository, Key: key}
	return records.Update(ctx, e.db, ref, by, func(r *manifest.Repository) (*manifest.Repository, error) {
		if r == nil {
			return nil, e.db.Missing(ctx, ref)
		}
		edit(&r.Status)
		return r, nil
	})
}

// RepositoryAccess returns a Repository's credentials, and where it may write. A URL that its Namespace
// does not allow is [ErrRefused].
func (e *Engine) RepositoryAccess(ctx context.Context, r *manifest.Repository) (*RepositoryAccess, error) {
	return e.catalog.View().RepositoryAccess(ctx, r)
}
