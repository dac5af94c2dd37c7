package records_test

import (
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) (state.Backend, records.Collection) {
	backend := state.NewMemory()
	store, err := state.Open(t.Context(), backend, state.Options{Create: true})
	must(t, err)
	return backend, records.New(store).Collection("p", "Team A", "p_thing")
}

func record(id, content string) *records.Record {
	return &records.Record{ID: id, Spec: []byte("{}"), Object: &tofu.Object{Type: "p_thing", Value: cty.ObjectVal(map[string]cty.Value{"c": cty.StringVal(content)})}}
}

func TestInsertCanBeRepeatedButTakesNoOthersID(t *testing.T) {
	_, things := open(t)
	first := record("x", "first")
	must(t, things.Insert(t.Context(), first))
	must(t, things.Insert(t.Context(), first))
	if err := things.Insert(t.Context(), record("x", "second")); !errors.Is(err, state.ErrExists) {
		t.Errorf("got %v", err)
	}
	if page, next, err := things.List(t.Context(), "", 1); len(page) != 1 || page[0].Revision != first.Revision || next != "" {
		t.Errorf("got %v, %q, %v", page, next, err)
	}
}

func TestHoldWaitsForALiveHolderOnlySoLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, things := open(t)
		must(t, things.Insert(t.Context(), record("x", "")))
		held, err := things.Hold(t.Context(), "x", "slow")
		must(t, err)
		defer held.Release(t.Context())
		time.Sleep(10 * time.Minute)
		if _, err := things.Hold(t.Context(), "x", "second"); !errors.Is(err, records.ErrBusy) {
			t.Errorf("got %v", err)
		}
	})
}

func TestPruneForgetsDeletedObjectsAndOldOperations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		backend, things := open(t)
		stored := func(text string) bool {
			objects, err := backend.List(ctx, "", "", 0)
			must(t, err)
			for _, object := range objects {
				content, _, err := backend.Open(ctx, object.Name)
				must(t, err)
				data, err := io.ReadAll(content)
				must(t, errors.Join(err, content.Close()))
				// A part may be stored in base64, at any alignment; text repeats, so one of them shows.
				if strings.Contains(string(data), text) || strings.Contains(string(data), base64.StdEncoding.EncodeToString([]byte(text[:6]))) {
					return true
				}
			}
			return false
		}
		must(t, things.Insert(ctx, record("kept", "")))
		must(t, things.Insert(ctx, record("gone", "zzzzzzzzzzzz")))
		held, err := things.Hold(ctx, "gone", "test")
		must(t, err)
		must(t, held.Remove(ctx))
		held.Release(ctx)
		id := things.Digest("key")
		_, err = things.Begin(ctx, id, records.Operation{Deadline: time.Now()})
		must(t, errors.Join(err, things.End(ctx, id, records.Result{Status: 201})))
		if !stored("zzzzzzzzzzzz") {
			t.Fatal("the test cannot see into the store")
		}

		time.Sleep(4 * time.Hour)
		must(t, things.Prune(ctx, time.Now()))
		if stored("zzzzzzzzzzzz") {
			t.Error("a deleted object is still stored")
		}
		if op, err := things.Operation(ctx, id); err != nil || op.Result.Status != 201 {
			t.Errorf("a recent operation: %v, %v", op, err)
		}

		time.Sleep(records.Retention)
		must(t, things.Prune(ctx, time.Now()))
		if earlier, err := things.Begin(ctx, id, records.Operation{}); earlier != nil || err != nil {
			t.Errorf("an old key is still taken: %v, %v", earlier, err)
		}
		if op, err := things.Operation(ctx, id); err != nil || op.Result != nil {
			t.Errorf("a new operation has an old result: %v, %v", op, err)
		}
		_, err = things.Get(ctx, "kept")
		must(t, err)
	})
}

func TestFindSeesEveryNamespaceAndRecordsWrittenWithoutNames(t *testing.T) {
	ctx := t.Context()
	_, earlier := open(t)
	byContent := func(o *tofu.Object) []string { return []string{o.Value.GetAttr("c").AsString()} }
	must(t, earlier.Insert(ctx, record("old", "name")))
	must(t, earlier.Collection("p", "b", "p_other").Insert(ctx, record("of another type", "name")))
	things := earlier.Collection("p", "b", "p_thing").Named(byContent)
	for _, id := range []string{"new", "removed"} {
		must(t, things.Insert(ctx, record(id, "name")))
	}
	held, err := things.Hold(ctx, "removed", "test")
	must(t, err)
	must(t, held.Remove(ctx))
	held.Release(ctx)

	matches, err := things.Find(ctx, "name", "no one's")
	must(t, err)
	foreign := map[string]bool{}
	for _, match := range matches {
		foreign[match.ID] = match.Foreign
	}
	if diff := cmp.Diff(map[string]bool{"old": true, "new": false}, foreign); diff != "" {
		t.Error(diff)
	}
}
