package sso

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/sleep"
)

const (
	// renewalLength bounds one renewal. After twice that, another server may try.
	renewalLength = 20 * time.Second
	retryPause    = 5 * time.Second
	renewalPoll   = 50 * time.Millisecond
)

// vouchedFor returns the sign-in that pick chooses, once the provider's word for it is recent. It
// is nil if pick chooses none, as it will when the provider has refused.
func (p *People) vouchedFor(ctx context.Context, key string, pick func(*record) *signIn) (*record, *signIn, error) {
	start := p.now()
	for maxAge := cacheAge; ; maxAge = 0 {
		r, err := p.cached(ctx, key, maxAge)
		if err != nil {
			return nil, nil, err
		}
		switch s, now := pick(r), p.now(); {
		case s != nil && start.Before(s.Due):
			return r, s, nil
		case maxAge > 0: // another server may have just started or renewed it
		case s == nil:
			return r, nil, nil
		case now.Before(s.RetryAt):
			err = fmt.Errorf("%w: it gave no answer a moment ago", ErrUnavailable)
		case now.Before(s.RenewingUntil):
			err = sleep.For(ctx, renewalPoll)
		default:
			err = p.renew(ctx, key, r.Subject, *s)
		}
		if err != nil {
			return nil, nil, err
		}
	}
}

// renew asks the provider about a sign-in and stores its answer, unless another has begun to.
func (p *People) renew(ctx context.Context, key, subject string, due signIn) error {
	// A refresh token may work once, so its successor must be stored even if the caller has left.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*renewalLength)
	defer cancel()
	ours, err := p.update(ctx, key, func(r *record) bool {
		s := r.byID(due.ID)
		if s == nil || !s.Due.Equal(due.Due) || s.RefreshToken != due.RefreshToken || p.now().Before(s.RenewingUntil) {
			return false
		}
		s.RenewingUntil = p.now().Add(2 * renewalLength)
		return true
	})
	if !ours {
		return err
	}

	asking, stop := context.WithTimeout(ctx, renewalLength)
	defer stop()
	said, failure := p.provider.refresh(asking, subject, due.RefreshToken)
	refused := errors.Is(failure, auth.ErrUnauthenticated)
	_, err = p.update(ctx, key, func(r *record) bool {
		s := r.byID(due.ID)
		if s == nil {
			return false
		}
		s.RenewingUntil, s.RefreshToken = time.Time{}, said.refreshToken
		switch {
		case refused:
			s.Hash, s.RefreshToken = nil, ""
		case failure != nil:
			s.RetryAt = p.now().Add(retryPause)
		default:
			s.Due = p.now().Add(time.Duration(p.config.RenewEvery))
			p.adopt(r, said)
		}
		return true
	})
	if err != nil || refused {
		return err
	}
	return failure
}

// adopt takes the provider's word for a person, and ends their sessions if it leaves them no role.
func (p *People) adopt(r *record, said answer) {
	r.Subject, r.Claims = said.subject, said.claims
	if _, err := p.config.principal(r.Subject, r.Claims); err != nil {
		for _, s := range r.SignIns {
			s.Hash = nil
		}
	}
}
