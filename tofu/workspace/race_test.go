package workspace_test

import (
	"context"
	"testing"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// overtaken lets another command run between a command's first look and its lock.
type overtaken struct {
	workspace.Executor
	by func()
}

func (o overtaken) Claim(ctx context.Context, name string) (workspace.Site, error) {
	o.by()
	return o.Executor.Claim(ctx, name)
}

func TestRunThatWaitedForTheLockDoesNotGoBackToAnOlderModule(t *testing.T) {
	w := newWorld(t)
	e, a := w.engine(), ws("a", "")
	apply(t, e, "a:Applied", a)
	slow := w.engine(func(o *workspace.Options) {
		o.Executor = overtaken{o.Executor, func() {
			w.tag = digestOf("v2")
			apply(t, e, "a:Applied", a)
		}}
	})
	expect(t, summary(slow.Refresh(t.Context(), []manifest.Key{key("a")}, workspace.Caller{})), "a:NoChanges")
	tick(t, e, "a", "Unchanged")
	expect(t, statusOf(t, e, "a").Module.Digest, digestOf("v2"))
}
