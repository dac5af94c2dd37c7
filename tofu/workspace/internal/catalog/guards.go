package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// guardChanges compares one of the bundle's objects with the stored one. A new object has none,
// but for a Namespace that already has Workspaces.
func (v *View) guardChanges(ctx context.Context, ref model.Ref) ([]model.GuardChange, error) {
	former := ref
	if i, _ := v.Desired(ctx, ref.Key); ref.Kind == manifest.KindWorkspace && i.MovingFrom != "" {
		former.Key.Name = i.MovingFrom
	}
	k, err := kindNamed(ref.Kind)
	if err != nil {
		return nil, err
	}
	before, err := k.guards(ctx, v.Stored, former)
	if before == nil || err != nil {
		return nil, err
	}
	after, err := k.guards(ctx, v, ref)
	var changes []model.GuardChange
	for _, field := range sets.DifferingKeys(before, after, func(a, b string) bool { return a == b }) {
		changes = append(changes, model.GuardChange{Ref: ref, Field: field, Before: cmp.Or(before[field], "unset"), After: cmp.Or(after[field], "unset")})
	}
	return changes, err
}

func addSharing(guards map[string]string, s auth.Sharing) {
	addGuards(guards, "outputs.", map[string]any{"readers": s.Readers, "sensitive": s.Sensitive})
}

// addGuards adds the fields that are set of what is an object in JSON, and of the objects in it.
func addGuards(guards map[string]string, prefix string, object any) {
	var fields map[string]json.RawMessage
	data, _ := json.Marshal(object) // it is part of a manifest
	_ = json.Unmarshal(data, &fields)
	for name, value := range fields {
		switch text := strings.Trim(string(value), `"`); {
		case strings.HasPrefix(text, "{"):
			addGuards(guards, prefix+name+".", value)
		case text != "" && text != "null":
			guards[prefix+name] = text
		}
	}
}
