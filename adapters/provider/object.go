package provider

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// stored is a resource for a kind whose manifest has a spec.
type stored[T any] struct {
	namespaced
	doc      string
	spec     []field
	objects  func(*client.Client) client.Objects[T]
	validate func(*T) error
}

func newProvider() resource.Resource {
	return &input[manifest.Provider, *manifest.Provider]{stored[manifest.Provider]{
		namespaced{managed{kind: "provider"}}, "A Provider: one configuration of an OpenTofu provider, which Workspaces of its namespace can list. " + rerunsDoc,
		providerFields(), (*client.Client).Providers, (*manifest.Provider).Validate,
	}}
}

func newRemoteState() resource.Resource {
	return &input[manifest.RemoteState, *manifest.RemoteState]{stored[manifest.RemoteState]{
		namespaced{managed{kind: "remote_state"}}, "A RemoteState: a state that something else writes, whose outputs are read like a Workspace's. " + rerunsDoc,
		remoteStateFields(), (*client.Client).RemoteStates, (*manifest.RemoteState).Validate,
	}}
}

func newRepository() resource.Resource {
	return &stored[manifest.Repository]{
		namespaced{managed{kind: "repository"}}, "A Repository: a branch of a git repository whose manifests the server keeps applied.",
		repositoryFields(), (*client.Client).Repositories, (*manifest.Repository).Validate,
	}
}

func newNotification() resource.Resource {
	return &stored[manifest.Notification]{
		namespaced{managed{kind: "notification"}}, "A Notification, which sends its namespace's events to a chat or a webhook.",
		notificationFields(), (*client.Client).Notifications, (*manifest.Notification).Validate,
	}
}

func (s *stored[T]) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = namespacedSchema(s.doc, schemaOf(s.spec))
}

func keyedMetadata() []field {
	return append(metadataFields(), field{name: "name"}, field{name: "namespace"})
}

// complete reports whether all that goes into the manifest is known.
func (s *stored[T]) complete(a attributes) bool {
	return !slices.ContainsFunc(slices.Concat(keyedMetadata(), s.spec), func(f field) bool { return !a.known(f.name) })
}

func (s *stored[T]) manifestOf(a attributes) (*T, error) {
	metadata, _ := encode(keyedMetadata(), a) // which has nothing that can be wrong
	spec, err := encode(s.spec, a)
	if err != nil {
		return nil, err
	}
	data, err := ctyjson.Marshal(cty.ObjectVal(map[string]cty.Value{"metadata": metadata, "spec": spec}))
	if err != nil {
		return nil, err
	}
	object := new(T)
	return object, json.Unmarshal(data, object)
}

// attributesFor returns the same attributes for any two spellings of one manifest.
func (s *stored[T]) attributesFor(object *T) (attributes, error) {
	v, err := jsonValue(object)
	if err != nil {
		return nil, err
	}
	parts := v.AsValueMap()
	a := decode(s.spec, parts["spec"])
	maps.Copy(a, decode(metadataFields(), parts["metadata"]))
	return a, nil
}

// refresh takes from the server's object each attribute that means something else than the
// state's. The others stay as they were written: "60m" is not changed to "1h".
func (s *stored[T]) refresh(state attributes, object *T, diags *diag.Diagnostics) {
	var before attributes
	if old, err := s.manifestOf(state); err == nil {
		before, _ = s.attributesFor(old) // without it, every attribute is taken
	}
	now, err := s.attributesFor(object)
	if err != nil {
		s.report(diags, "read "+s.describe(state.key()), err)
	}
	for name, v := range now {
		if !v.RawEquals(before[name]) {
			state[name] = v
		}
	}
}

// check finds during the plan what the server would refuse.
func (s *stored[T]) check(plan attributes, diags *diag.Diagnostics) {
	if s.complete(plan) {
		object, err := s.manifestOf(plan)
		if err == nil {
			err = s.validate(object)
		}
		reportInvalid(diags, err)
	}
}

func (s *stored[T]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if c := changeOf(req, &resp.Diagnostics); c.plan != nil && s.ready(&resp.Diagnostics) {
		resp.RequiresReplace = s.planKey(c)
		s.check(c.plan, &resp.Diagnostics)
		resp.Plan.Raw = c.plan.raw(ctx, req.Plan.Schema, &resp.Diagnostics)
	}
}

func (s *stored[T]) put(ctx context.Context, plan attributes, o client.WriteOptions, diags *diag.Diagnostics) bool {
	if !s.ready(diags) {
		return false
	}
	object, err := s.manifestOf(plan)
	if err == nil {
		_, err = s.objects(s.api).Put(ctx, object, o)
	}
	if err != nil {
		s.reportWrite(diags, plan.key(), o, err)
	}
	return err == nil
}

func (s *stored[T]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	if s.put(ctx, attributesOf(req.Plan.Raw, &resp.Diagnostics), client.WriteOptions{IfAbsent: true}, &resp.Diagnostics) {
		resp.State.Raw = req.Plan.Raw
	}
}

func (s *stored[T]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	if s.put(ctx, attributesOf(req.Plan.Raw, &resp.Diagnostics), client.WriteOptions{IfMatch: "*"}, &resp.Diagnostics) {
		resp.State.Raw = req.Plan.Raw
	}
}

func (s *stored[T]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := attributesOf(req.State.Raw, &resp.Diagnostics)
	if !s.ready(&resp.Diagnostics) {
		return
	}
	if object, _, err := s.objects(s.api).Get(ctx, state.key()); s.found(ctx, resp, s.describe(state.key()), err) {
		s.refresh(state, object, &resp.Diagnostics)
		resp.State.Raw = state.raw(ctx, req.State.Schema, &resp.Diagnostics)
	}
}

func (s *stored[T]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	key := attributesOf(req.State.Raw, &resp.Diagnostics).key()
	if !s.ready(&resp.Diagnostics) {
		return
	}
	if _, err := s.objects(s.api).Delete(ctx, key, client.WriteOptions{}); err != nil && client.CodeOf(err) != client.CodeNotFound {
		s.report(&resp.Diagnostics, "delete "+s.describe(key), err)
	}
}
