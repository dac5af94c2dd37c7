package sso

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/auth"
)

// ErrNotFound means that there is no session with that ID that the caller may end.
var ErrNotFound = errors.New("no such session")

// parallel is the number of requests that one listing has in flight.
const parallel = 16

// Session describes a person's session. It holds no secret.
type Session struct {
	ID string `json:"id"`
	// Who is the person's [auth.Principal.Name], and Subject what the provider calls them.
	Who     string `json:"who"`
	Subject string `json:"subject"`
	// Client is "console" or "command line".
	Client        string    `json:"client"`
	Created       time.Time `json:"created"`
	Expires       time.Time `json:"expires"`
	ElevatedUntil time.Time `json:"elevatedUntil,omitzero"`
}

// Sessions returns, by ID, the sessions that last: who's own, and those of the people in all of
// whose namespaces who holds [auth.TokensRead].
func (p *People) Sessions(ctx context.Context, who auth.Principal) ([]Session, error) {
	records, err := p.managed(ctx, who, auth.TokensRead)
	sessions, now := []Session{}, p.now()
	for _, r := range records {
		holder, _ := p.config.principal(r.Subject, r.Claims) // it has a name even with no role
		for _, s := range r.SignIns {
			if s.lasts(now) {
				sessions = append(sessions, Session{
					ID: s.ID, Who: holder.Name, Subject: r.Subject, Client: s.Client, Created: s.Created, Expires: s.Expires, ElevatedUntil: s.ElevatedUntil,
				})
			}
		}
	}
	slices.SortFunc(sessions, func(a, b Session) int { return cmp.Compare(a.ID, b.ID) })
	return sessions, err
}

// Revoke ends a session of who's own, or of a person in all of whose namespaces who holds
// [auth.TokensWrite]. Any other is [ErrNotFound]. The tokens that the person issued stay.
func (p *People) Revoke(ctx context.Context, who auth.Principal, id string) error {
	subject := who.Identity.Subject
	if id == "" || id != who.SessionID {
		records, err := p.managed(ctx, who, auth.TokensWrite)
		i := slices.IndexFunc(records, func(r *record) bool { return r.byID(id) != nil })
		if i < 0 {
			return cmp.Or(err, ErrNotFound)
		}
		subject = records[i].Subject
	}
	ended, err := p.update(ctx, keyOf(p.config.Issuer, subject), func(r *record) bool {
		s := r.byID(id)
		if s == nil || !s.lasts(p.now()) {
			return false
		}
		s.Hash = nil
		return true
	})
	if !ended {
		return cmp.Or(err, ErrNotFound)
	}
	return nil
}

// managed returns the records of who, and of those whom who manages with a permission.
func (p *People) managed(ctx context.Context, who auth.Principal, permission auth.Permission) ([]*record, error) {
	var own string
	var keys []string
	if who.SessionID != "" {
		own = recordPrefix + keyOf(who.Identity.Issuer, who.Identity.Subject)
		keys = []string{own}
	}
	if who.Holds(permission) {
		var err error
		if keys, err = p.store.Keys(ctx, recordPrefix, "", 0); err != nil {
			return nil, err
		}
	}
	records := make([]*record, len(keys))
	var reads errgroup.Group
	reads.SetLimit(parallel)
	for i, key := range keys {
		reads.Go(func() error {
			r, err := p.read(ctx, strings.TrimPrefix(key, recordPrefix))
			// A record under another key is that of an earlier provider's user.
			if err == nil && key == recordPrefix+keyOf(p.config.Issuer, r.Subject) && (key == own || p.manages(who.Where(permission), r)) {
				records[i] = r
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(records, func(r *record) bool { return r == nil }), nil
}

func (p *People) manages(admin auth.Principal, r *record) bool {
	holder, err := p.config.principal(r.Subject, r.Claims)
	if err != nil { // they belong to no tenant
		return admin.Reaches("")
	}
	return !slices.ContainsFunc(holder.Namespaces, func(n string) bool { return !admin.Reaches(n) })
}
