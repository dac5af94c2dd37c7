package service

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

// Many providers answer a create with an object that exists already. Where namespaces share
// credentials, only the checks in this file keep one of them from taking another's object.

const codeOwned = "owned_elsewhere"

func ownedElsewhere(detail, hint string) error {
	return problem.New(http.StatusConflict, codeOwned, "%s", detail).WithHint(hint)
}

func isOwnedElsewhere(err error) bool {
	p, ok := errors.AsType[*problem.Problem](err)
	return ok && p.Code == codeOwned
}

// remote reports whether the provider's objects are recorded, and live in a system where an ID means one
// object. A provider with no settings has no such system: two of its objects may be alike in everything.
func (s *Service) remote() bool {
	return s.Records != nil && len(s.API.Schema.Provider.Attributes) > 0
}

func (s *Service) shared() bool {
	n := s.API.File.Namespaces
	return s.remote() && n.Vault == nil && n.Env == nil
}

// namesOf returns what the record of an object can be found by.
func (c *call) namesOf(object *tofu.Object) []string {
	id := c.providerID(object)
	return slices.Compact(slices.DeleteFunc([]string{id, c.Type.NameOf(id, object.Value)}, func(name string) bool { return name == "" }))
}

// checkPlan refuses, before the provider acts, a plan whose result may be an object that another record stands for.
// Own is nil for a new object.
func (c *call) checkPlan(ctx context.Context, provider *tofu.Provider, plan *tofu.Plan, config cty.Value, own *records.Record) error {
	if !c.remote() || !c.shared() && plan.Action != tofu.Replace {
		return nil
	}
	names := c.Type.PossibleNames(config)
	if plan.Action == tofu.Update || plan.Action == tofu.NoOp {
		// Only a new name can make it another object.
		before := c.Type.PossibleNames(plan.Before)
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(before, name) })
	}
	matches, err := c.objects.Find(ctx, names...)
	if err != nil {
		return err
	}
	for _, other := range matches {
		// A namespace may repeat its own create, but a replacement would delete one object and then fail on the other.
		concerns := other.Foreign && c.shared() || !other.Foreign && plan.Action == tofu.Replace && other.ID != own.ID
		id := c.providerID(other.Object)
		if !concerns || !c.Type.MayBecome(plan.After, id, other.Object, nil) {
			continue
		}
		// Planning changes nothing. It tells which differences make another object.
		if apart, err := provider.Plan(ctx, c.Type.Name, other.Object, config); err == nil && !c.Type.MayBecome(plan.After, id, other.Object, apart.ReplacePaths) {
			continue
		}
		if other.Foreign {
			return ownedElsewhere("another namespace owns an object of this name, and nothing was changed", "choose another name, or set the attributes that tell the two apart")
		} else if _, err := provider.Read(ctx, other.Object); !errors.Is(err, tofu.ErrNotFound) {
			return problem.New(http.StatusConflict, "already_exists", "the replacement would have the name of %.200q, and nothing was changed", other.ID)
		}
	}
	return nil
}

// owner returns the oldest record that another namespace has of an object, or nil.
func (c *call) owner(ctx context.Context, object *tofu.Object) (oldest *records.Record, err error) {
	id := c.providerID(object)
	if !c.shared() || id == "" {
		return nil, nil
	}
	matches, err := c.objects.Find(ctx, id)
	for _, other := range matches {
		if other.Foreign && c.providerID(other.Object) == id && !model.Distinct(object, other.Object) && (oldest == nil || other.Index < oldest.Index) {
			oldest = other.Record
		}
	}
	return oldest, err
}

// checkRecord refuses to act on an object that another namespace recorded first.
func (c *call) checkRecord(ctx context.Context, record *records.Record) error {
	if record == nil {
		return nil
	}
	owner, err := c.owner(ctx, record.Object)
	if owner != nil && owner.Index < record.Index {
		return ownedElsewhere("another namespace recorded this object first", "DELETE with forget=true drops this namespace's record")
	}
	return err
}

// checkUnowned refuses an object that another namespace has a record of.
func (c *call) checkUnowned(ctx context.Context, object *tofu.Object) error {
	owner, err := c.owner(ctx, object)
	switch {
	case owner == nil:
		return err
	case c.Adopt != "":
		return ownedElsewhere("another namespace owns this object", "to move it, DELETE it there with forget=true first")
	}
	c.Log.Warn("the provider answered with another namespace's object, and may have changed it", "type", c.Type.Name, "namespace", c.Namespace, "id", owner.ID)
	return ownedElsewhere("the provider answered with an object that another namespace owns; it was neither recorded nor deleted", "choose another name")
}

// own checks that an object is no other namespace's, and keeps it so until the caller has recorded it and called done.
func (c *call) own(ctx context.Context, object *tofu.Object) (done func(), err error) {
	id := c.providerID(object)
	if !c.shared() || id == "" {
		return func() {}, nil
	}
	if done, err = c.objects.LockID(ctx, id, c.Who.Name); err != nil {
		return nil, err
	}
	if err := c.checkUnowned(ctx, object); err != nil {
		done()
		return nil, err
	}
	return done, nil
}
