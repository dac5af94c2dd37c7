package access

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/state"
)

// Sessions and used ID tokens are blobs whose names start with their expiry, so that those to
// prune are listed first.
const (
	sessionsPrefix = "access/sessions/"
	usedPrefix     = "access/used/"

	minSession = 15 * time.Minute
	maxSession = 6 * time.Hour
	// clockSlack keeps a record for servers whose clocks are behind the pruner's.
	clockSlack = time.Hour

	maxCachedSessions = 4096
)

func expiring(prefix string, expires time.Time, id string) string {
	return fmt.Sprintf("%s%012d-%s", prefix, min(max(expires.Unix(), 0), 999_999_999_999), id)
}

func sessionName(secret string, expires time.Time) string {
	return expiring(sessionsPrefix, expires, fmt.Sprintf("%x", hash(secret)))
}

func (t *Tokens) startSession(ctx context.Context, holder auth.Principal) (auth.Session, auth.Principal, error) {
	now := t.now()
	holder.Expires = now.Add(min(max(holder.Expires.Sub(now), minSession), maxSession)).Truncate(time.Second).UTC()
	secret := t.seal(sessionPrefix, strconv.FormatInt(holder.Expires.Unix(), 10))
	data, err := json.Marshal(holder)
	if err == nil {
		err = t.store.PutBlob(ctx, sessionName(secret, holder.Expires), bytes.NewReader(data))
	}
	if err != nil {
		return auth.Session{}, auth.Principal{}, fmt.Errorf("storing a session: %w", err)
	}
	return auth.Session{Token: secret, Expires: holder.Expires}, holder, nil
}

func (t *Tokens) sessionHolder(ctx context.Context, secret string) (auth.Principal, error) {
	label, ok := t.unseal(sessionPrefix, secret)
	seconds, err := strconv.ParseInt(label, 10, 64)
	if !ok || err != nil {
		return auth.Principal{}, unknown()
	}
	expires := time.Unix(seconds, 0)
	if !t.now().Before(expires) {
		return auth.Principal{}, refuse("the session ended at %s; exchange a new ID token", expires.UTC().Format(time.RFC3339))
	}
	name := sessionName(secret, expires)
	holder, ok := t.sessions.get(name)
	if ok {
		return holder, nil
	}
	if err := readBlob(ctx, t.store, name, &holder); errors.Is(err, state.ErrNotFound) {
		return auth.Principal{}, unknown()
	} else if err != nil {
		return auth.Principal{}, fmt.Errorf("reading a session: %w", err)
	}
	t.sessions.put(name, holder)
	return holder, nil
}

func readBlob(ctx context.Context, store *state.Store, name string, into any) error {
	r, err := store.OpenBlob(ctx, name)
	if err != nil {
		return err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// sessionCache needs no age, since a session never changes.
type sessionCache struct {
	mu      sync.RWMutex
	holders map[string]auth.Principal
}

func (c *sessionCache) get(name string) (auth.Principal, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	holder, ok := c.holders[name]
	return holder, ok
}

func (c *sessionCache) put(name string, holder auth.Principal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holders == nil || len(c.holders) >= maxCachedSessions {
		c.holders = map[string]auth.Principal{}
	}
	c.holders[name] = holder
}

// UseOnce reports whether this is the first call with id and expires, on any server of the
// store. It makes Tokens an oidc.Ledger.
func (t *Tokens) UseOnce(ctx context.Context, id string, expires time.Time) (first bool, err error) {
	err = t.store.PutBlob(ctx, expiring(usedPrefix, expires, fmt.Sprintf("%x", hash(id))), strings.NewReader(""))
	if errors.Is(err, state.ErrExists) {
		return false, nil
	}
	return err == nil, err
}

// Prune deletes the sessions and the records of used ID tokens that expired over an hour ago,
// and returns their number. Call it now and then, from any number of servers.
func (t *Tokens) Prune(ctx context.Context) (int, error) {
	const page = 500
	if err := t.auditAllChanges(ctx); err != nil {
		return 0, err
	}
	pruned := 0
	for _, prefix := range []string{sessionsPrefix, usedPrefix} {
		end := expiring(prefix, t.now().Add(-clockSlack), "")
		for after, more := "", true; more; {
			blobs, err := t.store.Blobs(ctx, prefix, after, page)
			if err != nil {
				return pruned, err
			}
			more = len(blobs) == page
			for _, b := range blobs {
				after = b.Name
				if after >= end {
					more = false
					break
				}
				if err := t.store.DeleteBlob(ctx, b.Name); err != nil {
					return pruned, err
				}
				pruned++
			}
		}
	}
	return pruned, nil
}
