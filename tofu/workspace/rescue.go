package workspace

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Rescue stores what interrupted applies left on this machine or in this engine, and returns the Workspaces
// for which it did, also with an error. A run does the same for its own Workspace, so this
// is for a machine that may not be given that run.
//
// Beside [Engine.Unstored], it finds nothing unless the [Executor] has the method Unsettled(pattern string) ([]string, error),
// which returns the names that match a [path.Match] pattern, of free sites with a [Leftover].
func (e *Engine) Rescue(ctx context.Context, caller Caller) ([]manifest.Key, error) {
	keys, err := e.unsettled()
	var rescued []manifest.Key
	for _, key := range keys {
		failure := e.holding(ctx, key, caller, "rescue", func(h *heldLock) error {
			for _, warning := range h.warnings {
				e.options.Logger.Warn(warning, "workspace", key)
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

func (e *Engine) unsettled() (keys []manifest.Key, err error) {
	for _, held := range e.Unstored() {
		keys = append(keys, held.Key)
	}
	machine, ok := e.options.Executor.(interface {
		Unsettled(pattern string) ([]string, error)
	})
	if !ok {
		return keys, nil
	}
	names, err := machine.Unsettled(under(e.store.ID(), manifest.Key{Namespace: "*", Name: "*"}))
	for _, name := range names {
		key := manifest.Key{Namespace: path.Base(path.Dir(name)), Name: path.Base(name)}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, err
}
