package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// GuardChange is a change to a setting that protects resources or outputs, such as a Workspace's
// approval or a Namespace's rules. No plan of OpenTofu's shows one.
type GuardChange struct {
	Ref
	// Field is the path below spec, such as "outputs.readers".
	Field string `json:"field"`
	// Before and After are as a manifest could have them, or "unset".
	Before string `json:"before"`
	After  string `json:"after"`
}

// String returns a phrase such as "workspace db: approval changes from destructive to auto".
func (c GuardChange) String() string {
	return fmt.Sprintf("%s: %s changes from %s to %s", c.Ref, c.Field, c.Before, c.After)
}

// guardChanges compares one of the bundle's objects with the stored one. A new object has none,
// but for a Namespace that already has Workspaces.
func (v *view) guardChanges(ctx context.Context, ref Ref) ([]GuardChange, error) {
	former := ref
	if i, _ := v.desired(ctx, ref.Key); ref.Kind == manifest.KindWorkspace && i.MovingFrom != "" {
		former.Key.Name = i.MovingFrom
	}
	k, err := kindNamed(ref.Kind)
	if err != nil {
		return nil, err
	}
	before, err := k.guards(ctx, v.stored, former)
	if before == nil || err != nil {
		return nil, err
	}
	after, err := k.guards(ctx, v, ref)
	var changes []GuardChange
	for _, field := range differingKeys(before, after, func(a, b string) bool { return a == b }) {
		changes = append(changes, GuardChange{ref, field, cmp.Or(before[field], "unset"), cmp.Or(after[field], "unset")})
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
