// Package access keeps issued tokens and the audit log in a store, so that every server on
// that store answers alike.
//
// [Tokens] issues and revokes, an [Authenticator] says who sent a request, and [Audit] records
// what they did. Tokens adds its own changes to the audit log. Nothing here starts work in the background.
package access

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/state"
)

// Errors that callers act on. A refusal is an [*auth.DeniedError] or wraps [auth.ErrUnauthenticated].
var (
	// ErrNotFound means that there is no token of that name that the caller may see.
	ErrNotFound = errors.New("no such token")
	// ErrExists means that an active token has that name.
	ErrExists = errors.New("an active token has that name")
	// ErrInvalid means that a request or a query is malformed.
	ErrInvalid = errors.New("invalid request")
)

const (
	tokenPrefix = "access/tokens/"
	tokenPart   = "token"

	// cacheAge is how long another process's revocation may go unseen.
	cacheAge = time.Second
	// parallel is the number of requests that one listing has in flight.
	parallel = 16
)

// Options adjust [Tokens] and [Audit].
type Options struct {
	// Now tells the time. Nil means [time.Now].
	Now func() time.Time
}

func (o Options) clock() func() time.Time {
	if o.Now == nil {
		return time.Now
	}
	return o.Now
}

// Status says whether a token works.
type Status string

// The values of [Status].
const (
	Active  Status = "active"
	Expired Status = "expired"
	Revoked Status = "revoked" // itself, or a token that it came from
)

// Token describes an issued token. It holds no secret.
type Token struct {
	Name string `json:"name"`
	// ID tells it from earlier tokens of the same name.
	ID string `json:"id"`
	// Grant is as it was asked for, with the issuer's namespaces if it named none.
	auth.Grant
	// Issuers are as in [auth.Principal].
	Issuers []string  `json:"issuers,omitempty"`
	Created time.Time `json:"created"`
	// Expires is zero only for the token of [Tokens.Bootstrap].
	Expires time.Time `json:"expires,omitzero"`
	Status  Status    `json:"status"`
}

// stored is a token's record.
type stored struct {
	Token
	Hash []byte `json:"hash"`
	// Principal is fixed at issue, so a role that gains a permission cannot lift a token above its issuer.
	Principal auth.Principal `json:"principal"`
	// Ancestors are the issued tokens that it came from. It works only while they all do.
	Ancestors []ancestor `json:"ancestors,omitempty"`
	// Person is whoever issued it, or its first ancestor, after signing in. It has only the rights that they still have.
	Person *auth.Identity `json:"person,omitempty"`
	// Change is the audit log's entry for the record's last change. It commits with that change, so
	// it can be added to the log again if its writer died first.
	Change *Entry `json:"change,omitempty"`

	version int64
}

type ancestor struct {
	Name string `json:"name"`
	ID   string `json:"id"`
	// Version is that of its record while it was active.
	Version int64 `json:"version"`
}

// Tokens are the tokens of one store. It is safe for concurrent use. Have one for each process:
// it sees its own revocations at once, and those of others within a second.
type Tokens struct {
	store    *state.Store
	now      func() time.Time
	audit    *Audit
	cache    coalesce.Group[string, *stored]
	sessions sessionCache
}

// NewTokens makes no request.
func NewTokens(store *state.Store, o Options) *Tokens {
	return &Tokens{store: store, now: o.clock(), audit: NewAudit(store, o)}
}

// read returns the record of a name, which is empty if there is none.
func (t *Tokens) read(ctx context.Context, name string) (*stored, error) {
	record, err := t.store.Get(ctx, tokenPrefix+name)
	if errors.Is(err, state.ErrNotFound) {
		return &stored{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading token %s: %w", name, err)
	}
	s := &stored{version: record.Version}
	data, err := record.Part(ctx, tokenPart)
	if err == nil && data != nil {
		err = json.Unmarshal(data, s)
	}
	if err != nil {
		return nil, fmt.Errorf("reading token %s: %w", name, err)
	}
	return s, nil
}

// cached returns a record that others share, so it must not be changed. One older than version,
// as when another server has just issued the name anew, is read again.
func (t *Tokens) cached(ctx context.Context, name string, version int64) (*stored, error) {
	read := func() (*stored, error) { return t.read(ctx, name) }
	s, err := t.cache.Do(ctx, name, cacheAge, read)
	if err == nil && s.version < version {
		return t.cache.Do(ctx, name, 0, read)
	}
	return s, err
}

// write replaces a record with s, unless it has changed since it was read as old.
func (t *Tokens) write(ctx context.Context, old, s *stored, change Entry) error {
	if err := t.auditChange(ctx, old); err != nil {
		return err
	}
	change.Time, change.Object, change.Outcome = t.now().UTC(), "tokens/"+s.Name, Succeeded
	s.Change = &change
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	defer t.cache.Forget(s.Name)
	_, err = t.store.Put(ctx, tokenPrefix+s.Name, state.Change{Parts: map[string][]byte{tokenPart: data}, IfVersion: new(old.version)})
	if err != nil {
		return fmt.Errorf("storing token %s: %w", s.Name, err)
	}
	_ = t.auditChange(ctx, s) // the next change of this token, or Prune, tries again
	return nil
}

// auditChange makes sure that the audit log has a record's last change, once.
func (t *Tokens) auditChange(ctx context.Context, s *stored) error {
	if s.Change == nil {
		return nil
	}
	return t.audit.AppendOnce(ctx, s.Change.Time, int64(crc32.ChecksumIEEE([]byte(s.ID+s.Change.Action))), []Entry{*s.Change})
}

// auditAllChanges is auditChange for every token.
func (t *Tokens) auditAllChanges(ctx context.Context) error {
	keys, err := t.store.Keys(ctx, tokenPrefix, "", 0)
	for _, key := range keys {
		s, failure := t.read(ctx, strings.TrimPrefix(key, tokenPrefix))
		if failure == nil {
			failure = t.auditChange(ctx, s)
		}
		err = errors.Join(err, failure)
	}
	return err
}

// Describe returns what a request for a token asks, as the audit log has it.
func (r Request) Describe() string {
	g := r.Grant
	var roles []string
	for _, role := range g.AllRoles() {
		roles = append(roles, string(role))
	}
	return fmt.Sprintf("role=%s permissions=%v namespaces=%v elevated=%t", strings.Join(roles, ","), g.Permissions, g.Namespaces, g.Elevated)
}

// A reader returns the record of a name, at version or later.
type reader func(ctx context.Context, name string, version int64) (*stored, error)

func (t *Tokens) fresh(ctx context.Context, name string, _ int64) (*stored, error) {
	return t.read(ctx, name)
}

func (t *Tokens) status(ctx context.Context, s *stored, read reader) (Status, error) {
	if s.Status != Active {
		return Revoked, nil
	}
	if !s.Expires.IsZero() && !t.now().Before(s.Expires) {
		return Expired, nil
	}
	for _, a := range s.Ancestors {
		if parent, err := read(ctx, a.Name, a.Version); err != nil {
			return "", err
		} else if parent.ID != a.ID || parent.Status != Active {
			return Revoked, nil
		}
	}
	return Active, nil
}

// manages reports whether who holds a token, or holds p in all of its namespaces.
func manages(who auth.Principal, p auth.Permission, s *stored) bool {
	return s.ID != "" && (s.ID == who.TokenID || reachesAll(who.Where(p), s.Namespaces))
}

func need(who auth.Principal, p auth.Permission) error {
	if !who.Holds(p) {
		return &auth.DeniedError{Who: who.Name, Lacks: auth.LacksPermission, Permission: p}
	}
	return nil
}

// find returns the record of a token that who manages, with the permission p, or holds.
func (t *Tokens) find(ctx context.Context, who auth.Principal, p auth.Permission, name string) (*stored, error) {
	if who.TokenID == "" || who.Identity.Name != name {
		if err := need(who, p); err != nil {
			return nil, err
		}
	}
	if !validName(name) {
		return nil, ErrNotFound
	}
	s, err := t.read(ctx, name)
	if err != nil {
		return nil, err
	}
	if !manages(who, p, s) {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, name)
	}
	return s, nil
}

// Get describes a token, active or not. Who must be its holder, or hold [auth.TokensRead].
// A token with a namespace that who does not reach is [ErrNotFound].
func (t *Tokens) Get(ctx context.Context, who auth.Principal, name string) (Token, error) {
	s, err := t.find(ctx, who, auth.TokensRead, name)
	if err != nil {
		return Token{}, err
	}
	token := s.Token
	token.Status, err = t.status(ctx, s, t.fresh)
	return token, err
}

// List returns, by name, all that [Tokens.Get] would. Who must hold [auth.TokensRead].
func (t *Tokens) List(ctx context.Context, who auth.Principal) ([]Token, error) {
	if err := need(who, auth.TokensRead); err != nil {
		return nil, err
	}
	keys, err := t.store.Keys(ctx, tokenPrefix, "", 0)
	if err != nil {
		return nil, err
	}
	records := make([]*stored, len(keys))
	var reads errgroup.Group
	reads.SetLimit(parallel)
	for i, key := range keys {
		reads.Go(func() (err error) {
			records[i], err = t.read(ctx, strings.TrimPrefix(key, tokenPrefix))
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	listed := func(ctx context.Context, name string, version int64) (*stored, error) {
		if i, ok := slices.BinarySearch(keys, tokenPrefix+name); ok && records[i].version >= version {
			return records[i], nil
		}
		return t.read(ctx, name)
	}
	tokens := []Token{}
	for _, s := range records {
		if !manages(who, auth.TokensRead, s) {
			continue
		}
		token := s.Token
		if token.Status, err = t.status(ctx, s, listed); err != nil {
			return nil, err
		}
		tokens = append(tokens, token)
	}
	return tokens, nil
}

// Revoke ends a token and all that came from it, and frees their names. Who must be its holder,
// or hold [auth.TokensWrite] and reach all its namespaces. Revoking twice is no error.
func (t *Tokens) Revoke(ctx context.Context, who auth.Principal, name string) error {
	for {
		s, err := t.find(ctx, who, auth.TokensWrite, name)
		if err != nil {
			return err
		}
		if s.Status == Revoked {
			t.cache.Forget(name)
			return nil
		}
		revoked := *s
		revoked.Status = Revoked
		if err := t.write(ctx, s, &revoked, Entry{Who: who.Name, Issuers: who.Issuers, Action: "token.revoked"}); !errors.Is(err, state.ErrConflict) {
			return err
		}
	}
}
