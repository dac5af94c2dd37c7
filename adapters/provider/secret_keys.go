package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// managedKey holds, in a Secret's private state, the keys whose values its configuration last wrote.
// Only those are removed when they leave the configuration. Any other may be the only copy of its value.
const managedKey = "managed"

// privateState is what the framework keeps beside a resource's attributes.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// managedKeys falls back to the keys of data where none are recorded, as after an import.
func managedKeys(ctx context.Context, private privateState, state attributes) (keys []string, recorded bool) {
	if data, _ := private.GetKey(ctx, managedKey); json.Unmarshal(data, &keys) == nil {
		return keys, true
	}
	return slices.Sorted(maps.Keys(state.textMap("data"))), false
}

func recordManagedKeys(ctx context.Context, private privateState, keys []string, diags *diag.Diagnostics) {
	data, _ := json.Marshal(keys)
	diags.Append(private.SetKey(ctx, managedKey, data)...)
}

// unmanagedKeys returns the keys of a state whose values someone else has written.
func unmanagedKeys(ctx context.Context, private privateState, state attributes) []string {
	managed, _ := managedKeys(ctx, private, state)
	managed = slices.AppendSeq(managed, maps.Keys(state.textMap("from_url")))
	return slices.DeleteFunc(state.texts("keys"), func(key string) bool { return slices.Contains(managed, key) })
}

func (s *secretResource) warnOfLoss(state attributes, unmanaged []string, diags *diag.Diagnostics) {
	if len(unmanaged) > 0 {
		diags.AddWarning("Values will be lost with the Secret", fmt.Sprintf("%s will be deleted, with the keys that this configuration does not manage: %.2000s. "+
			"To keep it, take it out of the state with a removed block.", s.describe(state.key()), strings.Join(unmanaged, ", ")))
	}
}
