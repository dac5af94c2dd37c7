package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// writtenKey holds, in a resource's private state, the ETag of its last write.
const writtenKey = "written"

type secretResource struct{ namespaced }

func newSecret() resource.Resource { return &secretResource{namespaced{managed{kind: "secret"}}} }

func (*secretResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = namespacedSchema("A Secret. The server never gives its values back: it only says whether they match. "+
		"Keys that the configuration has never set are kept. "+rerunsDoc, map[string]schema.Attribute{
		"data": schema.MapAttribute{
			ElementType: types.StringType, Optional: true, Sensitive: true,
			MarkdownDescription: "The values, by key. They are kept in the plan and the state.",
		},
		"data_wo": schema.MapAttribute{
			ElementType: types.StringType, Optional: true, Sensitive: true, WriteOnly: true,
			MarkdownDescription: "The values, instead of `data`, kept out of the plan and the state. They are sent with every update, but never cause one.",
		},
		"data_wo_version": schema.Int64Attribute{Optional: true, MarkdownDescription: "Goes with `data_wo`. Change it to send the values again."},
		"from_url": schema.MapAttribute{
			ElementType: types.StringType, Optional: true,
			MarkdownDescription: "Keys whose values a run reads from a URL, such as a secret manager's. The Namespace must allow them.",
		},
		"type": schema.StringAttribute{Optional: true, MarkdownDescription: "Kubernetes' type, which has no effect."},
		"keys": schema.SetAttribute{ElementType: types.StringType, Computed: true, MarkdownDescription: "The keys that it has, whoever set them."},
	})
}

func (*secretResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	a := attributesOf(req.Config.Raw, &resp.Diagnostics)
	switch {
	case present(a["data"]) && present(a["data_wo"]):
		reportInvalid(&resp.Diagnostics, errors.New("data and data_wo do not go together"))
	case present(a["data_wo"]) && a["data_wo_version"].IsNull(), present(a["data_wo_version"]) && a["data_wo"].IsNull():
		reportInvalid(&resp.Diagnostics, errors.New("data_wo and data_wo_version go together"))
	}
}

// secretOf takes the values from config, which alone has the write-only ones.
func secretOf(a, config attributes) *manifest.Secret {
	s := &manifest.Secret{
		Metadata: manifest.Metadata{Name: a.text("name"), Namespace: a.text("namespace"), Labels: a.textMap("labels"), Annotations: a.textMap("annotations")},
		Type:     a.text("type"), Data: map[string][]byte{}, From: map[string]manifest.SecretSource{},
	}
	for _, name := range []string{"data", "data_wo"} {
		for key, value := range config.textMap(name) {
			s.Data[key] = []byte(value)
		}
	}
	for key, url := range a.textMap("from_url") {
		s.From[key] = manifest.SecretSource{URL: url}
	}
	return s
}

// keepValues adds the keys that s lacks with no value, which has the server keep the one that it holds.
func keepValues(s *manifest.Secret, keys []string) {
	for _, key := range keys {
		_, hasValue := s.Data[key]
		if _, hasURL := s.From[key]; !hasValue && !hasURL {
			s.Data[key] = nil
		}
	}
}

func keysOf(s *manifest.Secret) cty.Value {
	return textSet(slices.AppendSeq(slices.Collect(maps.Keys(s.Data)), maps.Keys(s.From)))
}

func (s *secretResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	c := changeOf(req, &resp.Diagnostics)
	unmanaged := unmanagedKeys(ctx, req.Private, c.state)
	if c.plan == nil {
		s.warnOfLoss(c.state, unmanaged, &resp.Diagnostics)
		return
	}
	if !s.ready(&resp.Diagnostics) {
		return
	}
	resp.RequiresReplace = s.planKey(c)
	if len(resp.RequiresReplace) > 0 {
		s.warnOfLoss(c.state, unmanaged, &resp.Diagnostics)
	}
	secret := secretOf(c.plan, c.config)
	if c.config.known(slices.Collect(maps.Keys(c.config))...) {
		reportInvalid(&resp.Diagnostics, secret.Validate())
	}
	// An unknown value may turn out null, and write-only ones may differ by the time of the apply.
	changes := c.state == nil || len(c.differing("id", "labels", "annotations", "type", "data", "data_wo_version", "from_url")) > 0
	switch {
	case !c.config["data_wo"].IsNull() && !changes:
		c.plan["keys"] = c.state["keys"]
	case c.config["data_wo"].IsNull() && c.config.known("data", "from_url"):
		keepValues(secret, unmanaged)
		c.plan["keys"] = keysOf(secret)
	default:
		c.plan["keys"] = cty.UnknownVal(cty.Set(cty.String))
	}
	resp.Plan.Raw = c.plan.raw(ctx, req.Plan.Schema, &resp.Diagnostics)
}

func etagJSON(etag string) []byte {
	data, _ := json.Marshal(strings.TrimPrefix(etag, "W/")) // a proxy that compresses makes it weak
	return data
}

// noteWrite records, in plan and in the private state, what was stored.
func noteWrite(ctx context.Context, secret *manifest.Secret, etag string, plan attributes, private privateState, diags *diag.Diagnostics) {
	if !plan.known("keys") { // a key that another has added since the plan shows at the next refresh
		plan["keys"] = keysOf(secret)
	}
	managed := slices.DeleteFunc(slices.Sorted(maps.Keys(secret.Data)), func(key string) bool { return secret.Data[key] == nil })
	recordManagedKeys(ctx, private, managed, diags)
	diags.Append(private.SetKey(ctx, writtenKey, etagJSON(etag))...)
}

func (s *secretResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	plan, config := attributesOf(req.Plan.Raw, diags), attributesOf(req.Config.Raw, diags)
	if !s.ready(diags) {
		return
	}
	secret, o := secretOf(plan, config), client.WriteOptions{IfAbsent: true}
	written, err := s.api.Secrets().Put(ctx, secret, o)
	if err != nil {
		s.reportWrite(diags, plan.key(), o, err)
		return
	}
	noteWrite(ctx, secret, written.ETag, plan, resp.Private, diags)
	resp.State.Raw = plan.raw(ctx, req.Plan.Schema, diags)
	s.awaitReruns(ctx, s.describe(plan.key()), reapply(s.api, s.api.Secrets(), plan.key()), creating, diags)
}

func (s *secretResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	c := change{attributesOf(req.Config.Raw, diags), attributesOf(req.State.Raw, diags), attributesOf(req.Plan.Raw, diags)}
	if !s.ready(diags) {
		return
	}
	// The keys to keep are those of now, not those of the plan.
	key := c.plan.key()
	current, etag, err := s.api.Secrets().Get(ctx, key)
	if err != nil {
		s.report(diags, "read "+s.describe(key), err)
		return
	}
	managed, _ := managedKeys(ctx, req.Private, c.state)
	secret := secretOf(c.plan, c.config)
	given := len(secret.Data)
	keepValues(secret, slices.DeleteFunc(slices.Collect(maps.Keys(current.Data)), func(key string) bool { return slices.Contains(managed, key) }))

	var reruns starter
	if len(secret.Data) == given {
		etag, reruns = s.replace(ctx, secret, etag, diags)
	} else {
		secret.APIVersion, secret.Kind = current.APIVersion, current.Kind
		etag, reruns = s.merge(ctx, secret, diags)
	}
	if diags.HasError() {
		return
	}
	noteWrite(ctx, secret, etag, c.plan, resp.Private, diags)
	resp.State.Raw = c.plan.raw(ctx, req.Plan.Schema, diags)
	if !c.config["data_wo"].IsNull() || len(c.differing("data", "data_wo_version", "from_url")) > 0 {
		s.awaitReruns(ctx, s.describe(key), reruns, updating, diags)
	}
}

// replace stores a Secret that has all its values, unless another has written it since it had that ETag.
func (s *secretResource) replace(ctx context.Context, secret *manifest.Secret, ifMatch string, diags *diag.Diagnostics) (etag string, reruns starter) {
	key, o := secret.Metadata.Key(), client.WriteOptions{IfMatch: ifMatch}
	written, err := s.api.Secrets().Put(ctx, secret, o)
	if err != nil {
		s.reportWrite(diags, key, o, err)
	}
	return written.ETag, reapply(s.api, s.api.Secrets(), key)
}

// merge stores a Secret that lacks some of its values, which an apply takes and a PUT does not.
func (s *secretResource) merge(ctx context.Context, secret *manifest.Secret, diags *diag.Diagnostics) (etag string, reruns starter) {
	key := secret.Metadata.Key()
	op, err := applyObject(ctx, s.api, secret)
	if err != nil {
		s.report(diags, "store "+s.describe(key)+" and keep the keys that this configuration does not manage", err)
		return "", nil
	}
	_, etag, _ = s.api.Secrets().Get(ctx, key) // without it, write-only values are sent once more
	return etag, func(context.Context) (*workspace.Operation, error) { return op, nil }
}

func (s *secretResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := attributesOf(req.State.Raw, &resp.Diagnostics)
	if !s.ready(&resp.Diagnostics) {
		return
	}
	secret, etag, err := s.api.Secrets().Get(ctx, state.key())
	if !s.found(ctx, resp, s.describe(state.key()), err) {
		return
	}
	written, _ := req.Private.GetKey(ctx, writtenKey)
	untouched := slices.Equal(written, etagJSON(etag))
	// An earlier release recorded no keys, and wrote the Secret as a whole.
	if managed, recorded := managedKeys(ctx, req.Private, state); !recorded && written != nil {
		if untouched {
			managed = slices.Sorted(maps.Keys(secret.Data))
		}
		recordManagedKeys(ctx, resp.Private, managed, &resp.Diagnostics)
	}
	if data := state.textMap("data"); len(data) > 0 {
		changed := s.changedKeys(ctx, state, &resp.Diagnostics)
		maps.DeleteFunc(data, func(key, _ string) bool {
			_, exists := secret.Data[key]
			return !exists || slices.Contains(changed, key)
		})
		state.refreshMap("data", data)
	}
	// Write-only values leave nothing to compare, but the ETag moves with them.
	if written != nil && !untouched {
		state["data_wo_version"] = cty.NullVal(cty.Number)
	}
	urls := map[string]string{}
	for key, from := range secret.From {
		urls[key] = from.URL
	}
	state.refreshMap("from_url", urls)
	state.refreshMap("labels", secret.Metadata.Labels)
	state.refreshMap("annotations", secret.Metadata.Annotations)
	state["keys"] = keysOf(secret)
	if state.text("type") != secret.Type {
		state["type"] = textOrNull(secret.Type)
	}
	resp.State.Raw = state.raw(ctx, req.State.Schema, &resp.Diagnostics)
}

func (a attributes) refreshMap(name string, now map[string]string) {
	if !maps.Equal(a.textMap(name), now) {
		a[name] = textMapOrNull(now)
	}
}

// changedKeys asks the server which of the state's values it does not hold.
func (s *secretResource) changedKeys(ctx context.Context, state attributes, diags *diag.Diagnostics) []string {
	written, err := s.api.Secrets().Put(ctx, secretOf(state, state), client.WriteOptions{DryRun: true})
	if client.CodeOf(err) == client.CodePermissionDenied {
		diags.AddWarning("The Secret's values were not compared", fmt.Sprintf("Comparing them needs the permission secrets:write. "+
			"Only the existence of the keys of %s was checked, so a changed value does not show.", state.key()))
	} else if err != nil {
		s.report(diags, "compare "+s.describe(state.key()), err)
	}
	return written.Difference.Keys
}

func (s *secretResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	key := attributesOf(req.State.Raw, &resp.Diagnostics).key()
	if !s.ready(&resp.Diagnostics) {
		return
	}
	if _, err := s.api.Secrets().Delete(ctx, key, client.WriteOptions{}); err != nil && client.CodeOf(err) != client.CodeNotFound {
		s.report(&resp.Diagnostics, "delete "+s.describe(key), err)
	}
}
