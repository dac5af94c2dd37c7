package running

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
)

// export writes the outputs to exportTo as a state with no resources. Whoever can read the
// bucket is outside the namespace, so sensitive outputs go only if they are shared with all.
func (r *run) export(ctx context.Context, set outputs.Set) error {
	url, l := r.Spec.Outputs.ExportTo, r.Ledger
	if url == "" {
		return nil
	}
	if l.ExportLineage == "" {
		d := digest.New()
		d.Text("export", r.Key.String())
		l.ExportLineage = "nigari-" + d.Keyed(r.db.Store)[:32]
	}
	next := outputs.State{Serial: 1, Lineage: l.ExportLineage, Outputs: maps.Clone(set)}
	maps.DeleteFunc(next.Outputs, func(_ string, o outputs.Output) bool {
		return o.Sensitive && r.Spec.Outputs.Sensitive != auth.SensitiveShare
	})

	existing, err := r.runner.Catalog.OpenObject(ctx, r.Rules, url)
	exists := err == nil
	if exists {
		old, err := outputs.FromState(existing)
		existing.Close()
		if err != nil {
			return fmt.Errorf("what it holds is left alone, since it cannot be told to be an earlier export: %w", err)
		}
		if old.Lineage != next.Lineage {
			return errors.New("it holds a state that this workspace did not write, which is left alone")
		}
		if digest.SameJSON(old.Outputs, next.Outputs) {
			return nil
		}
		next.Serial = old.Serial + 1
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	doc, err := json.Marshal(next)
	if err != nil {
		return err
	}
	return r.runner.Catalog.Outside.Write(ctx, url, doc, exists)
}
