package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// follow submits the branch's head if it is new, and otherwise what others have changed of it.
func (r *repository) follow(ctx context.Context, head string) error {
	m := r.memory
	moved := head != m.Head || r.settings() != m.Settings
	suspects := r.suspects()
	if !moved && len(suspects) == 0 {
		return nil
	}
	merged, err := r.merged(ctx, head)
	if err == nil {
		err = r.submit(ctx, head, moved, merged, suspects)
	}
	if err == nil {
		return nil
	}
	for _, o := range suspects {
		r.touched.Store(o.Ref, true)
	}
	switch {
	case errors.Is(err, workspace.ErrBusy):
		return errSoon
	case !isFault(err):
		return err
	}
	if refusal := digestOf(head, err.Error()); m.Refused != refusal && r.setStatus(ctx, head, "apply", forge.Failure, err.Error(), "") == nil {
		m.Refused = refusal
	}
	for _, p := range merged {
		p.Remark = "Nothing was applied, since the branch has a fault:\n" + err.Error()
	}
	return fmt.Errorf("nothing of commit %.12s was applied:\n%w", head, err)
}

func (r *repository) settings() string { return digestOf(r.spec.Path, r.spec.Prune) }

// suspects returns the owned objects that may have been changed or deleted by hand.
func (r *repository) suspects() map[string]owned {
	suspects := maps.Clone(r.memory.Owned)
	maps.DeleteFunc(suspects, func(_ string, o owned) bool {
		_, touched := r.touched.Load(o.Ref)
		r.touched.Delete(o.Ref)
		return o.Digest == "" || r.compared && !touched
	})
	return suspects
}

// submit stores a commit, on the terms of the pull requests that it merges, and queues its runs.
func (r *repository) submit(ctx context.Context, head string, moved bool, merged []*pull, suspects map[string]owned) error {
	tree, author, err := r.mirror.Describe(ctx, head)
	if err == nil && (r.loaded == nil || r.loaded.id != tree+r.spec.Path) {
		r.loaded, err = r.load(ctx, r.key, r.view, tree)
	}
	if err != nil {
		return err
	}
	r.claiming.Lock()
	defer r.claiming.Unlock()
	if err := r.admit(ctx, r.key, r.view, r.loaded); err != nil {
		return err
	}
	c, m := r.loaded, r.memory
	d := c.since(m.Owned, r.spec.Prune && moved)
	if err := r.addEdited(ctx, d, suspects); err != nil {
		return err
	}
	work, caller := c.work(r.key, d), r.caller()
	commit := &manifest.Commit{Repository: r.key, ID: head, Author: author}
	if moved {
		caller.Authors = []string{"git:" + author}
	}
	if r.forge != nil {
		commit.URL = r.forge.Info().CommitURL + head
	}
	applied := apply{Commit: head}
	for _, p := range merged {
		commit.Author, commit.PullRequest, commit.PullRequestURL, applied.Pulls = p.Author, p.Number, p.URL, append(applied.Pulls, p.Number)
	}
	reviewed := true
	if len(merged) > 0 {
		if reviewed, err = r.review(ctx, merged, work, &caller); err != nil {
			return err
		}
	} else {
		work.PruneOnly = slices.DeleteFunc(slices.Clone(work.PruneOnly), func(key manifest.Key) bool {
			return m.Owned[nameOf(workspace.Ref{Kind: manifest.KindWorkspace, Key: key})].Unreviewed
		})
	}
	if applied.Operation, err = r.submitAt(ctx, commit, moved, d, work, caller); err != nil {
		return err
	}
	if moved || applied.Operation != "" {
		m.Applies, r.status.Operation = append(m.Applies, applied), applied.Operation
	}
	for _, p := range merged {
		p.Settled = true
	}
	left := m.Owned
	m.Owned = maps.Clone(c.objects)
	for name, o := range left {
		if _, kept := m.Owned[name]; kept || !r.spec.Prune {
			continue
		}
		if o.Kind == manifest.KindWorkspace && slices.Contains(d.removed, o.Key) {
			o.Unreviewed = !slices.Contains(work.PruneOnly, o.Key)
		} else if o.Digest != "" {
			o.Unreviewed = !reviewed
		}
		m.Owned[name] = owned{Ref: o.Ref, Unreviewed: o.Unreviewed}
	}
	m.Head, m.Settings, m.Refused, r.compared = head, r.settings(), "", true
	return r.remember(ctx)
}

// submitAt returns the operation, if the change needs one. Runs read their commit from the status, so that comes first.
func (r *repository) submitAt(ctx context.Context, commit *manifest.Commit, moved bool, d change, work *workspace.ApplyWork, caller workspace.Caller) (string, error) {
	if !d.empty() {
		stored, err := r.engine.Select(ctx, work.Bundle, work.Selector)
		if err == nil {
			err = r.engine.Check(ctx, stored)
		}
		if err != nil {
			return "", err
		}
	}
	before := r.status.Commit
	if moved {
		r.status.Commit = commit
	}
	err := r.engine.SetRepositoryStatus(ctx, r.key, r.status)
	if err != nil || d.empty() {
		return "", err
	}
	op, err := r.engine.Submit(ctx, workspace.Work{Apply: work}, caller)
	if err != nil {
		r.status.Commit = before
		return "", err
	}
	return op.ID, nil
}

// addEdited adds to a change those suspects that differ in the store.
func (r *repository) addEdited(ctx context.Context, d change, suspects map[string]owned) error {
	b := *r.loaded.bundle
	if b.Set = r.loaded.subset(func(name string) bool { return suspects[name].Digest != "" || d.altered[name].Digest != "" }); len(suspects) == 0 {
		return nil
	}
	differences, err := r.engine.Compare(ctx, &b)
	for _, difference := range differences {
		if name := nameOf(difference.Ref); difference.Action != workspace.ActionNone {
			d.altered[name] = r.loaded.objects[name]
		}
	}
	return err
}

// awaitApplies has each operation's end reported.
func (r *repository) awaitApplies(ctx context.Context) {
	for _, a := range r.memory.Applies {
		id := digestOf(a)
		if r.awaited[id] {
			continue
		}
		r.awaited[id] = true
		if a.Operation != "" { // the end is told in any case
			_ = r.setStatus(ctx, a.Commit, "apply", forge.Pending, "applying", "")
		}
		r.inBackground(ctx, func() func() error {
			report, err := r.await(ctx, a.Operation)
			return func() error {
				delete(r.awaited, id)
				if err == nil {
					err = r.applied(ctx, a, report)
				}
				if err != nil { // so that it is tried again after the next look, and not at once
					r.awaited[id] = true
					r.inBackground(ctx, func() func() error {
						_ = sleep.For(ctx, standBy)
						return func() error { delete(r.awaited, id); return nil }
					})
				}
				return err
			}
		})
	}
}

func (f *Follower) await(ctx context.Context, operation string) (workspace.Report, error) {
	for cursor, pause := "", 50*time.Millisecond; operation != ""; pause = min(2*pause, 2*time.Second) {
		progress, err := f.engine.Poll(ctx, operation, cursor)
		switch {
		case errors.Is(err, workspace.ErrNotFound): // retention has removed it
			return nil, nil
		case err != nil:
			return nil, err
		case progress.Done:
			return progress.Report, nil
		}
		if cursor = progress.Cursor; sleep.For(ctx, pause) != nil {
			return nil, ctx.Err()
		}
	}
	return nil, nil
}

// applied tells the commit and the pull requests how an operation has ended.
func (r *repository) applied(ctx context.Context, a apply, report workspace.Report) error {
	report = slices.DeleteFunc(report, func(result workspace.Result) bool {
		return result.Outcome == workspace.Unchanged || result.Outcome == workspace.Stored
	})
	state := forge.Success
	if report.Failed() {
		state = forge.Failure
	} else if report.Waiting() {
		state = forge.Pending
	}
	if err := r.setStatus(ctx, a.Commit, "apply", state, cmp.Or(tally(report), "nothing to apply"), ""); err != nil {
		return err
	}
	var run ran
	for _, result := range report {
		if result.Reason != manifest.ReasonLeftover {
			run.keys = append(run.keys, result.Key)
		}
	}
	if r.loaded != nil {
		run.parents = r.loaded.parents(func(key manifest.Key) bool { return slices.Contains(run.keys, key) })
	}
	for _, j := range r.planning {
		j.overtaken = append(j.overtaken, run)
	}
	for _, p := range r.memory.Pulls {
		if slices.Contains(a.Pulls, p.Number) {
			p.noteOutcome(report)
		}
		p.Stale = p.Stale || p.Open && p.Plan.outdatedBy(run)
	}
	r.memory.Applies = slices.DeleteFunc(r.memory.Applies, func(other apply) bool { return digestOf(other) == digestOf(a) })
	r.pruneRest(ctx)
	r.wake()
	return nil
}

// pruneRest deletes the objects other than Workspaces that have left the files, and forgets what is gone.
// One that is still in use stays until a later apply.
func (r *repository) pruneRest(ctx context.Context) {
	maps.DeleteFunc(r.memory.Owned, func(_ string, o owned) bool {
		if o.Digest != "" {
			return false
		}
		set, err := r.engine.Object(ctx, o.Ref)
		if err != nil {
			return errors.Is(err, workspace.ErrNotFound)
		}
		if owner, _ := manifest.HeaderOf(set.Objects()[0]).Metadata.Owner(); owner != r.key || !slices.Contains(r.namespaces, o.Key.Namespace) {
			return true
		}
		if o.Kind == manifest.KindWorkspace || o.Unreviewed {
			return false
		}
		_, err = r.engine.Delete(ctx, []workspace.Ref{o.Ref}, r.caller())
		return err == nil
	})
}
