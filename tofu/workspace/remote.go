package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// RemoteStateCode is the kind of a [RemoteStateError].
type RemoteStateCode string

// The values of [RemoteStateCode].
const (
	StateNotFound     RemoteStateCode = "state_not_found"
	StateAccessDenied RemoteStateCode = "state_access_denied"
	StateEncrypted    RemoteStateCode = "state_encrypted"
	StateUnsupported  RemoteStateCode = "state_unsupported"
	StateTooLarge     RemoteStateCode = "state_too_large"
	StateUnreadable   RemoteStateCode = "state_unreadable"
	StateNotAllowed   RemoteStateCode = "state_bucket_not_allowed"
)

// RemoteStateError says why a RemoteState's outputs cannot be read.
type RemoteStateError struct {
	Key  manifest.Key
	Code RemoteStateCode
	Err  error
}

func (e *RemoteStateError) Error() string {
	return fmt.Sprintf("remotestate %s: %s: %v", e.Key.Name, e.Code, e.Err)
}

func (e *RemoteStateError) Unwrap() error { return e.Err }

// remoteOutputs reads a state that something else writes. It never writes or locks it.
func (v *view) remoteOutputs(ctx context.Context, remote *manifest.RemoteState) (*outputs.State, error) {
	key := remote.Metadata.Key()
	rules, err := v.rules(ctx, key.Namespace)
	if err != nil {
		return nil, err
	}
	read, err := once(v, key.Namespace+" "+remote.Spec.URL, func() (*outputs.State, error) {
		r, err := v.openObject(ctx, rules, remote.Spec.URL)
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return outputs.FromState(r)
	})
	if err == nil || ctx.Err() != nil {
		return read, err
	}
	return nil, &RemoteStateError{key, remoteCode(err), err}
}

func remoteCode(err error) RemoteStateCode {
	switch {
	case errors.Is(err, errNotAllowed):
		return StateNotAllowed
	case errors.Is(err, fs.ErrNotExist):
		return StateNotFound
	case errors.Is(err, fs.ErrPermission):
		return StateAccessDenied
	case errors.Is(err, outputs.ErrEncrypted):
		return StateEncrypted
	case errors.Is(err, outputs.ErrUnsupported):
		return StateUnsupported
	case errors.Is(err, outputs.ErrTooLarge):
		return StateTooLarge
	}
	return StateUnreadable
}

// urlAllowed reports whether a pattern covers the URL. A * in its host or its path stands
// for any text there. The scheme and the query must be the pattern's own, since a query
// can name another endpoint or prefix; only a region may be added.
func urlAllowed(patterns []string, address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.User != nil || u.Opaque != "" || u.Path != "" && u.Path != path.Clean(u.Path) || strings.Contains(u.Path, `\`) {
		return false
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		p, err := url.Parse(pattern)
		if err != nil || p.Scheme != u.Scheme || !glob(p.Host, u.Host) || !glob(p.Path, u.Path) {
			return false
		}
		query := u.Query()
		if region := query["region"]; !p.Query().Has("region") && len(region) == 1 && isRegion(region[0]) {
			query.Del("region")
		}
		return query.Encode() == p.Query().Encode()
	})
}

// isRegion reports whether s is safe to become part of a host name.
func isRegion(s string) bool { return strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" }

func glob(pattern, text string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, first)
	pieces := strings.Split(rest, "*")
	for _, piece := range pieces[:len(pieces)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, pieces[len(pieces)-1])
}
