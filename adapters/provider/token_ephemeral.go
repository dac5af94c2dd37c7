package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
)

const (
	// ephemeralLifetime bounds a token that OpenTofu does not close, as after an error.
	ephemeralLifetime = time.Hour
	// issuedKey holds the token's name in the private state, which is all that Close is given.
	issuedKey = "issued"
)

type tokenEphemeral struct{ *connection }

func (e *tokenEphemeral) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	e.connection, _ = req.ProviderData.(*connection)
}

func (*tokenEphemeral) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "nigari_token"
}

func (*tokenEphemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "A token for one plan or apply, which revokes it at its end, unless it fails. It is in neither the plan nor the state.",
		Attributes: map[string]schema.Attribute{
			"name_prefix": schema.StringAttribute{Optional: true, MarkdownDescription: "The start of its name, whose rest is random. The default is `ephemeral-`."},
			"role":        schema.StringAttribute{Optional: true, MarkdownDescription: roleDoc},
			"roles":       schema.SetAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: rolesDoc},
			"permissions": schema.SetAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: permissionsDoc},
			"namespaces":  schema.SetAttribute{ElementType: types.StringType, Optional: true, Computed: true, MarkdownDescription: namespacesDoc},
			"elevated":    schema.BoolAttribute{Optional: true, MarkdownDescription: elevatedDoc},
			"lifetime":    schema.StringAttribute{Optional: true, MarkdownDescription: "How long it lasts at most. The default is `1h`, or what is left of its issuer's life if that is less."},
			"name":        schema.StringAttribute{Computed: true, MarkdownDescription: "The name, as the audit log has it."},
			"secret":      schema.StringAttribute{Computed: true, Sensitive: true, MarkdownDescription: "The bearer token."},
			"expires_at":  schema.StringAttribute{Computed: true, MarkdownDescription: "When it expires, in RFC 3339."},
		},
	}
}

func (e *tokenEphemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	diags := &resp.Diagnostics
	a := attributesOf(req.Config.Raw, diags)
	if !e.ready(diags) {
		return
	}
	if a["namespaces"].IsNull() {
		a["namespaces"] = textSet([]string{e.namespace})
	}
	a["name"] = cty.StringVal(randomName(cmp.Or(a.text("name_prefix"), "ephemeral-")))
	r, err := requestOf(a)
	if err = cmp.Or(checkPrefix(a), err); err != nil {
		reportInvalid(diags, err)
		return
	}
	if r.Lifetime == 0 {
		if r.Lifetime, err = e.defaultLifetime(ctx); err != nil {
			e.report(diags, "issue the token "+r.Name, err)
			return
		}
	}
	token, secret, err := e.api.IssueToken(ctx, r)
	if err != nil {
		e.report(diags, "issue the token "+r.Name, err)
		return
	}
	a["secret"], a["expires_at"] = cty.StringVal(secret), cty.StringVal(token.Expires.UTC().Format(time.RFC3339))
	resp.Result.Raw = a.raw(ctx, req.Config.Schema, diags)
	name, _ := json.Marshal(r.Name)
	diags.Append(resp.Private.SetKey(ctx, issuedKey, name)...)
}

// defaultLifetime is 0 for an issuer that ends sooner. The server then ends the token with it.
func (e *tokenEphemeral) defaultLifetime(ctx context.Context) (time.Duration, error) {
	const skew = 5 * time.Minute // between this clock and the server's
	issuer, err := e.api.Whoami(ctx)
	if !issuer.Expires.IsZero() && time.Until(issuer.Expires) < ephemeralLifetime+skew {
		return 0, err
	}
	return ephemeralLifetime, err
}

func (e *tokenEphemeral) Close(ctx context.Context, req ephemeral.CloseRequest, resp *ephemeral.CloseResponse) {
	var name string
	if data, _ := req.Private.GetKey(ctx, issuedKey); json.Unmarshal(data, &name) != nil || !e.ready(&resp.Diagnostics) {
		return
	}
	if err := e.api.RevokeToken(ctx, name); err != nil && client.CodeOf(err) != client.CodeNotFound {
		e.report(&resp.Diagnostics, "revoke the token "+name, err)
	}
}
