package sso

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/state"
)

const (
	recordPrefix = "access/people/"
	recordPart   = "person"

	// cacheAge is how long another process's change may go unseen.
	cacheAge = time.Second
	// maxSignIns bounds a record. One more ends the oldest.
	maxSignIns = 32
)

// record is what the store has of one person.
type record struct {
	Subject string `json:"subject"`
	// Claims are the provider's latest answer, through whichever sign-in. The rules are applied to
	// them at each request, so a change of the rules needs no renewal.
	Claims map[string][]string `json:"claims"`
	// SignIns are oldest first.
	SignIns []*signIn `json:"signIns"`

	version int64
}

// signIn is a session, and the provider's grant behind it.
type signIn struct {
	ID string `json:"id"`
	// Hash is that of the session's token, and is empty once the session was ended. While there is
	// a Challenge, it is that of the code which a program has yet to redeem.
	Hash          []byte    `json:"hash,omitempty"`
	Challenge     string    `json:"challenge,omitempty"`
	Client        string    `json:"client"`
	Created       time.Time `json:"created"`
	Expires       time.Time `json:"expires"`
	ElevatedUntil time.Time `json:"elevatedUntil,omitzero"`

	RefreshToken string `json:"refreshToken,omitempty"`
	// Due is when the provider must be asked again.
	Due time.Time `json:"due"`
	// RenewingUntil is set by the one server that is asking. A provider may take the second use of a
	// refresh token for theft.
	RenewingUntil time.Time `json:"renewingUntil,omitzero"`
	// RetryAt spares a provider that gave no answer.
	RetryAt time.Time `json:"retryAt,omitzero"`
}

// lasts reports whether the session has not ended, as far as is known without the provider.
func (s *signIn) lasts(now time.Time) bool {
	if s.Challenge != "" && now.Sub(s.Created) > codeLength {
		return false
	}
	return len(s.Hash) > 0 && now.Before(s.Expires) && s.vouching(now)
}

// vouching reports whether the provider's word holds, or can be renewed.
func (s *signIn) vouching(now time.Time) bool { return now.Before(s.Due) || s.RefreshToken != "" }

func (r *record) find(is func(*signIn) bool) *signIn {
	if i := slices.IndexFunc(r.SignIns, is); i >= 0 {
		return r.SignIns[i]
	}
	return nil
}

func (r *record) byID(id string) *signIn { return r.find(func(s *signIn) bool { return s.ID == id }) }

func (r *record) latestVouching(now time.Time) *signIn {
	for _, s := range slices.Backward(r.SignIns) {
		if s.vouching(now) {
			return s
		}
	}
	return nil
}

// tidy drops the sign-ins that have ended, but for the one by which the person's tokens are renewed.
func (r *record) tidy(now time.Time) {
	latest := r.latestVouching(now)
	r.SignIns = slices.DeleteFunc(r.SignIns, func(s *signIn) bool { return s != latest && !s.lasts(now) })
	r.SignIns = r.SignIns[max(0, len(r.SignIns)-maxSignIns):]
}

// read returns the record of a key, which is empty if there is none.
func (p *People) read(ctx context.Context, key string) (*record, error) {
	stored, err := p.store.Get(ctx, recordPrefix+key)
	if errors.Is(err, state.ErrNotFound) {
		return &record{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading a person's sessions: %w", err)
	}
	r := &record{version: stored.Version}
	data, err := stored.Part(ctx, recordPart)
	if err == nil && data != nil {
		err = json.Unmarshal(data, r)
	}
	if err != nil {
		return nil, fmt.Errorf("reading a person's sessions: %w", err)
	}
	return r, nil
}

// cached returns a record that others share, so it must not be changed.
func (p *People) cached(ctx context.Context, key string, maxAge time.Duration) (*record, error) {
	return p.cache.Do(ctx, key, maxAge, func() (*record, error) { return p.read(ctx, key) })
}

// update stores what change makes of a record, if it returns true. It may call change several times.
func (p *People) update(ctx context.Context, key string, change func(*record) bool) (changed bool, err error) {
	defer p.cache.Forget(key)
	for {
		r, err := p.read(ctx, key)
		if err != nil || !change(r) {
			return false, err
		}
		r.tidy(p.now())
		data, err := json.Marshal(r)
		if err != nil {
			return false, err
		}
		_, err = p.store.Put(ctx, recordPrefix+key, state.Change{Parts: map[string][]byte{recordPart: data}, IfVersion: new(r.version)})
		if err == nil {
			return true, nil
		} else if !errors.Is(err, state.ErrConflict) {
			return false, fmt.Errorf("storing a person's sessions: %w", err)
		}
	}
}
