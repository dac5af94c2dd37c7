package gateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/adapters/gateway/internal/records"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/storehealth"
	"github.com/nigari-dev/nigari/state"
)

const noStore = "none"

// storage are the flags that name the store.
type storage struct{ store, key string }

func (s *storage) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.store, "store", ".nigari", "the `DIR`, or the URL of a bucket or PostgreSQL, for records, tokens and the audit log, or none")
	flags.StringVar(&s.key, "key", "", "the `URL` of the key that encrypts the store")
}

func (s *storage) openStore(ctx context.Context, create bool) (*state.Store, io.Closer, error) {
	if s.store == noStore {
		return nil, nil, errors.New("with --store none, no tokens and no audit log are kept")
	}
	return location.Store(ctx, s.store, s.key, create)
}

// kept is what a server keeps. With no store, it has no records, its tokens
// are in memory, and it audits to the log.
type kept struct {
	store   *state.Store
	closer  io.Closer
	records *records.Records
	tokens  *access.Tokens
	audit   func(context.Context, access.Entry) error
	health  *storehealth.Health
	log     *slog.Logger
}

func (s *storage) keep(ctx context.Context, log *slog.Logger) (_ *kept, err error) {
	k := &kept{log: log}
	if s.store == noStore {
		k.store, k.closer, err = location.Store(ctx, "mem://", "", true)
		k.audit = func(ctx context.Context, e access.Entry) error {
			// Straight to the handler, which writes it at any --log-level.
			line := slog.NewRecord(time.Now(), slog.LevelInfo, "audit", 0)
			line.Add("who", e.Who, "action", e.Action, "namespace", e.Namespace, "object", e.Object, "outcome", e.Outcome, "detail", e.Detail)
			return log.Handler().Handle(ctx, line)
		}
	} else if k.store, k.closer, err = s.openStore(ctx, true); err == nil {
		k.records, k.audit = records.New(k.store), access.NewAudit(k.store, access.Options{}).Append
	}
	if err != nil {
		return nil, err
	}
	k.tokens = access.NewTokens(k.store, access.Options{})
	k.health = storehealth.New(k.store, log)
	return k, nil
}

func (k *kept) close() { _ = k.closer.Close() }

// prune works at the start and every hour, until ctx ends.
func (k *kept) prune(ctx context.Context) {
	for {
		_, err := k.tokens.Prune(ctx)
		if k.records != nil {
			err = errors.Join(err, k.records.Prune(ctx, time.Now()))
		}
		if err != nil && ctx.Err() == nil {
			k.log.Warn("the store could not be pruned", "error", err)
		}
		if records.Pause(ctx, time.Hour) != nil {
			return
		}
	}
}
