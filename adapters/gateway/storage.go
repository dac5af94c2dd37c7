package gateway

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/internal/location"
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
