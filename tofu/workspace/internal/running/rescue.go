package running

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Rescue carries out the engine's method of that name, whose comment has the contract.
func (rn *Runner) Rescue(ctx context.Context, caller model.Caller) ([]manifest.Key, error) {
	keys, err := rn.unsettled()
	var rescued []manifest.Key
	for _, key := range keys {
		failure := rn.holding(ctx, key, caller, "rescue", func(h *heldLock) error {
			for _, warning := range h.warnings {
				rn.DB.Logger.Warn(warning, "workspace", key)
			}
			return nil
		})
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("rescuing %s: %w", key, failure))
		} else {
			rescued = append(rescued, key)
		}
	}
	return rescued, err
}

func (rn *Runner) unsettled() (keys []manifest.Key, err error) {
	for _, held := range rn.Unstored() {
		keys = append(keys, held.Key)
	}
	machine, ok := rn.Executor.(interface {
		Unsettled(pattern string) ([]string, error)
	})
	if !ok {
		return keys, nil
	}
	names, err := machine.Unsettled(records.Under(rn.DB.Store.ID(), manifest.Key{Namespace: "*", Name: "*"}))
	for _, name := range names {
		key := manifest.Key{Namespace: path.Base(path.Dir(name)), Name: path.Base(name)}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, err
}
