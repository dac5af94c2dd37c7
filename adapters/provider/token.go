package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const (
	roleDoc        = "`viewer`, `planner`, `approver`, `operator`, `deployer` or `admin`."
	rolesDoc       = "Several roles. It holds all that any of them, or `role`, holds."
	permissionsDoc = "All that it may do, instead of a role or within one."
	namespacesDoc  = "Its namespaces, in which `*` stands for any text. The default is the provider's namespace."
	elevatedDoc    = "Lets it use the permissions that need elevation."
)

type tokenResource struct{ managed }

func newToken() resource.Resource { return &tokenResource{managed{kind: "token"}} }

func (*tokenResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "A token, which can hold no more than the one that issues it. Any change of what it holds replaces it, " +
			"and one that has expired or was revoked is issued again.",
		Attributes: map[string]schema.Attribute{
			"name": schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "The name, which is also the ID to import it by. Set either this or `name_prefix`."},
			"name_prefix": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The start of a name whose rest is random. With `create_before_destroy`, a replacement then exists before the old token is revoked.",
			},
			"role":        schema.StringAttribute{Optional: true, MarkdownDescription: roleDoc},
			"roles":       schema.SetAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: rolesDoc},
			"permissions": schema.SetAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: permissionsDoc},
			"namespaces":  schema.SetAttribute{ElementType: types.StringType, Optional: true, Computed: true, MarkdownDescription: namespacesDoc},
			"elevated":    schema.BoolAttribute{Optional: true, MarkdownDescription: elevatedDoc},
			"lifetime":    schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "How long it lasts, such as `720h`. Unset, the server decides."},
			"id":          schema.StringAttribute{Computed: true, MarkdownDescription: "Tells it from earlier tokens of the same name. It is no secret."},
			"secret":      schema.StringAttribute{Computed: true, Sensitive: true, MarkdownDescription: "The bearer token. It is kept in the state, and is null after an import."},
			"expires_at":  schema.StringAttribute{Computed: true, MarkdownDescription: "When it expires, in RFC 3339."},
		},
	}
}

func (*tokenResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	a := attributesOf(req.Config.Raw, &resp.Diagnostics)
	if a.known("name", "name_prefix") && a["name"].IsNull() == a["name_prefix"].IsNull() {
		reportInvalid(&resp.Diagnostics, errors.New("set exactly one of name and name_prefix"))
	}
	reportInvalid(&resp.Diagnostics, checkPrefix(a))
}

func randomName(prefix string) string { return prefix + strings.ToLower(rand.Text()[:12]) }

func checkPrefix(a attributes) error {
	if !validName(randomName(a.text("name_prefix"))) {
		return errors.New("name_prefix must be up to 116 of a-z 0-9 - _ . and start with a letter or digit")
	}
	return nil
}

// keepsName reports whether the state's token can stay under the plan's name_prefix. One that was
// imported, or named in full, can if its name starts with that.
func (c change) keepsName() bool {
	prefix := c.plan.text("name_prefix")
	return c.state != nil && c.plan.known("name_prefix") && strings.HasPrefix(c.state.text("name"), prefix) &&
		(c.state["name_prefix"].IsNull() || c.state.text("name_prefix") == prefix)
}

func requestOf(a attributes) (access.Request, error) {
	r := access.Request{Name: a.text("name"), Grant: auth.Grant{Role: auth.Role(a.text("role")), Namespaces: a.texts("namespaces"), Elevated: a.flag("elevated")}}
	for _, role := range a.texts("roles") {
		r.Roles = append(r.Roles, auth.Role(role))
	}
	for _, permission := range a.texts("permissions") {
		r.Permissions = append(r.Permissions, auth.Permission(permission))
	}
	if text := a.text("lifetime"); text != "" {
		r.Lifetime, _ = time.ParseDuration(text)
		if r.Lifetime <= 0 {
			return r, errors.New(`lifetime must be a length of time above zero, such as "720h"`)
		}
	}
	if len(r.Namespaces) == 0 { // the server would give it all of the issuer's
		return r, errors.New("namespaces must name at least one")
	}
	return r, r.Validate()
}

// spell returns the same attributes for any two spellings of one request.
func spell(r access.Request) attributes {
	a := attributes{
		"name": cty.StringVal(r.Name), "role": textOrNull(r.Role), "roles": cty.NullVal(cty.Set(cty.String)), "namespaces": textSet(r.Namespaces),
		"permissions": cty.NullVal(cty.Set(cty.String)), "elevated": cty.NullVal(cty.Bool), "lifetime": cty.NullVal(cty.String),
	}
	if len(r.Roles) > 0 {
		a["roles"] = textSet(r.Roles)
	}
	if len(r.Permissions) > 0 {
		a["permissions"] = textSet(r.Permissions)
	}
	if r.Elevated {
		a["elevated"] = cty.True
	}
	if r.Lifetime > 0 {
		a["lifetime"] = cty.StringVal(manifest.Duration(r.Lifetime).String())
	}
	return a
}

func (t *tokenResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	c := changeOf(req, &resp.Diagnostics)
	if c.plan == nil || !t.ready(&resp.Diagnostics) {
		return
	}
	if c.config["namespaces"].IsNull() {
		c.plan["namespaces"] = textSet([]string{t.namespace})
	}
	if c.config["name"].IsNull() {
		c.plan["name"] = cty.UnknownVal(cty.String)
		if c.keepsName() {
			c.plan["name"] = c.state["name"]
		}
	}
	asked, err := requestOf(c.plan)
	if c.config.known("role", "roles", "permissions", "namespaces", "lifetime") {
		reportInvalid(&resp.Diagnostics, err)
	}
	if c.state != nil {
		held, _ := requestOf(c.state) // the server has accepted it
		if c.config["lifetime"].IsNull() {
			c.plan["lifetime"], asked.Lifetime = c.state["lifetime"], held.Lifetime
		}
		before := spell(held)
		for name, v := range spell(asked) {
			if !c.plan.known(name) || !v.RawEquals(before[name]) {
				resp.RequiresReplace = append(resp.RequiresReplace, path.Root(name))
			}
		}
		if len(resp.RequiresReplace) == 0 {
			c.plan["id"], c.plan["secret"], c.plan["expires_at"] = c.state["id"], c.state["secret"], c.state["expires_at"]
		}
	}
	resp.Plan.Raw = c.plan.raw(ctx, req.Plan.Schema, &resp.Diagnostics)
}

// refreshToken fills in what the configuration does not say.
func (a attributes) refreshToken(token access.Token) {
	held := access.Request{Name: token.Name, Grant: token.Grant}
	a["id"], a["expires_at"] = cty.StringVal(token.ID), cty.NullVal(cty.String)
	if !token.Expires.IsZero() {
		a["expires_at"], held.Lifetime = cty.StringVal(token.Expires.UTC().Format(time.RFC3339)), token.Expires.Sub(token.Created)
	}
	for name, v := range spell(held) {
		if !present(a[name]) {
			a[name] = v
		}
	}
}

func (t *tokenResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	plan := attributesOf(req.Plan.Raw, &resp.Diagnostics)
	if !plan.known("name") {
		plan["name"] = cty.StringVal(randomName(plan.text("name_prefix")))
	}
	r, err := requestOf(plan)
	reportInvalid(&resp.Diagnostics, err)
	if !t.ready(&resp.Diagnostics) {
		return
	}
	token, secret, err := t.api.IssueToken(ctx, r)
	if err != nil {
		t.report(&resp.Diagnostics, "issue the token "+r.Name, err)
		return
	}
	plan.refreshToken(token)
	plan["secret"] = cty.StringVal(secret)
	resp.State.Raw = plan.raw(ctx, req.Plan.Schema, &resp.Diagnostics)
}

// Update has only another spelling to note.
func (*tokenResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (*tokenResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("name"), req, resp)
}

// current returns the state's token, which is not found once it has ended or another has its name.
func (t *tokenResource) current(ctx context.Context, state attributes) (access.Token, error) {
	token, err := t.api.Token(ctx, state.text("name"))
	if id := state.text("id"); err == nil && (token.Status != access.Active || id != "" && id != token.ID) {
		err = &client.Problem{Code: client.CodeNotFound}
	}
	return token, err
}

func (t *tokenResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := attributesOf(req.State.Raw, &resp.Diagnostics)
	if !t.ready(&resp.Diagnostics) {
		return
	}
	if token, err := t.current(ctx, state); t.found(ctx, resp, "the token "+state.text("name"), err) {
		state.refreshToken(token)
		resp.State.Raw = state.raw(ctx, req.State.Schema, &resp.Diagnostics)
	}
}

func (t *tokenResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := attributesOf(req.State.Raw, &resp.Diagnostics)
	if !t.ready(&resp.Diagnostics) {
		return
	}
	_, err := t.current(ctx, state)
	if err == nil {
		err = t.api.RevokeToken(ctx, state.text("name"))
	}
	if err != nil && client.CodeOf(err) != client.CodeNotFound {
		t.report(&resp.Diagnostics, "revoke the token "+state.text("name"), err)
	}
}
