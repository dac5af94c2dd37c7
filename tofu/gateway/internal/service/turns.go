package service

import (
	"context"
	"sync"

	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

// turns orders the changes to one object where no store does. The zero turns is ready.
type turns struct{ taken sync.Map }

func (t *turns) take(ctx context.Context, namespace, typeName, id string) (done func(), err error) {
	key, own := [...]string{namespace, typeName, id}, make(chan struct{})
	for {
		other, taken := t.taken.LoadOrStore(key, own)
		if !taken {
			return func() {
				t.taken.Delete(key)
				close(own)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, records.ErrBusy
		}
	}
}
