package queue

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Poll carries out the engine's method of that name, whose comment has the contract.
func (qu *Queue) Poll(ctx context.Context, operationID, cursor string) (*model.Progress, error) {
	op, err := qu.DB.ReadOperation(ctx, operationID)
	if err != nil {
		return nil, err
	}
	p := &model.Progress{Operation: op.Operation, Events: []model.Event{}}
	// A cursor holds, for each Workspace, the number of the last batch that was read.
	read := make([]int, len(op.Keys))
	for i, field := range strings.SplitN(cursor, ".", len(read)) {
		read[i], _ = strconv.Atoi(field)
		if field == "z" {
			read[i] = records.LastChunk
		}
	}
	for _, key := range op.Keys {
		if cursor == "" {
			p.Events = append(p.Events, model.Event{Key: key, Phase: model.PhaseQueued})
		}
	}
	blobs, err := qu.DB.Store.Blobs(ctx, records.EventsFolder(op.ID), "", 0)
	if err != nil {
		return nil, err
	}
	var size int64
	blobs = slices.DeleteFunc(blobs, func(blob state.BlobInfo) bool {
		if cursor != "" && size > maxPoll {
			return true
		}
		var i, n int
		if _, err := fmt.Sscanf(path.Base(blob.Name), "%d-%d", &i, &n); err != nil || i >= len(read) || n <= read[i] {
			return true
		}
		read[i], size = n, size+blob.Size
		return false
	})
	slices.SortStableFunc(blobs, func(a, b state.BlobInfo) int { return cmp.Compare(indexOf(a), indexOf(b)) })
	batches, err := async.Each(ctx, blobs, func(ctx context.Context, blob state.BlobInfo) ([]model.Event, error) {
		return qu.DB.ReadEvents(ctx, blob.Name)
	})
	if err != nil {
		return nil, err
	}
	p.Events = append(p.Events, slices.Concat(batches...)...)

	fields := []string{}
	p.Done = true
	for _, n := range read {
		fields = append(fields, strconv.Itoa(n))
		if n == records.LastChunk {
			fields[len(fields)-1] = "z"
		} else {
			p.Done = false
		}
	}
	p.Cursor = strings.Join(fields, ".")
	if !p.Done {
		return p, nil
	}
	report, err := qu.results(ctx, op, len(op.Keys))
	if err != nil {
		return nil, err
	}
	if p.Done, err = qu.removed(ctx, op, report); p.Done {
		p.Done, err = qu.cleanedUp(ctx, op, report[op.Runs:])
	}
	if p.Done {
		p.Report = op.Remarks.AddTo(append(report, op.Notes...))
	}
	return p, err
}

func indexOf(batch state.BlobInfo) int {
	index, _, _ := strings.Cut(path.Base(batch.Name), "-")
	i, _ := strconv.Atoi(index)
	return i
}

// results returns those of an operation's first n Workspaces.
func (qu *Queue) results(ctx context.Context, op *records.Operation, n int) (model.Report, error) {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return async.Each(ctx, indexes, func(ctx context.Context, i int) (model.Result, error) {
		result, err := qu.DB.ReadResult(ctx, op.ID, i)
		if result == nil {
			return model.Result{Key: op.Keys[i], Outcome: model.Interrupted, Reason: manifest.ReasonInterrupted, Message: "it has no result"}, err
		}
		return *result, nil
	})
}

// removed reports whether the Workspaces that an operation has deleted are gone. Each gets its result first.
func (qu *Queue) removed(ctx context.Context, op *records.Operation, report model.Report) (bool, error) {
	lingers, err := async.Each(ctx, report, func(ctx context.Context, r model.Result) (bool, error) {
		if r.Outcome != model.Deleted {
			return false, nil
		}
		i, err := qu.DB.LoadDesired(ctx, r.Key)
		return i.RequestOf(op.ID) != nil, err
	})
	return err == nil && !slices.Contains(lingers, true), err
}

// cleanedUp reports whether an operation whose Workspaces have these results has nothing left
// to delete for now.
func (qu *Queue) cleanedUp(ctx context.Context, op *records.Operation, removed model.Report) (bool, error) {
	switch {
	case slices.ContainsFunc(removed, func(r model.Result) bool { return r.Outcome != model.Deleted }):
		return true, nil
	case op.Cleanup:
		cs, err := qu.Catalog.Cleanups(ctx)
		return err == nil && !slices.ContainsFunc(cs, func(c catalog.Cleanup) bool { return c.ID == op.ID }), err
	case len(op.Objects) == 0:
		return true, nil
	}
	// An operation of format 1 leaves this to whoever sees it done, once.
	mark := "operations/" + op.ID + "/deleted"
	done, err := qu.DB.HasBlob(ctx, mark)
	if err == nil && !done {
		if err = qu.Catalog.DeleteObjects(ctx, op.Objects, op.By); err == nil {
			err = qu.DB.PutJSON(ctx, mark, op.Objects)
		}
	}
	return err == nil, err
}
