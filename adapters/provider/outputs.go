package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	tf "github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const (
	outputsDoc      = "The outputs that a Workspace or a RemoteState shares with the caller, each with its exact type. "
	producerDoc     = "The Workspace or RemoteState, as `NAME` or `NAMESPACE//NAME`."
	valuesDoc       = "An object of all the shared outputs. It is sensitive as a whole."
	nonsensitiveDoc = "An object of the shared outputs that are not sensitive."
)

// reader is the part of a data source that every one has.
type reader struct{ *connection }

func (r *reader) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	r.connection, _ = req.ProviderData.(*connection)
}

type outputsData struct{ reader }

func (*outputsData) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "nigari_outputs"
}

func (*outputsData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = dataschema.Schema{
		MarkdownDescription: outputsDoc + "They are stored in the reader's state; the ephemeral resource stores nothing.",
		Attributes: map[string]dataschema.Attribute{
			"workspace":           dataschema.StringAttribute{Required: true, MarkdownDescription: producerDoc},
			"values":              dataschema.DynamicAttribute{Computed: true, Sensitive: true, MarkdownDescription: valuesDoc},
			"nonsensitive_values": dataschema.DynamicAttribute{Computed: true, MarkdownDescription: nonsensitiveDoc},
			"id":                  dataschema.StringAttribute{Computed: true, MarkdownDescription: "`NAMESPACE//NAME`."},
			"serial":              dataschema.NumberAttribute{Computed: true, MarkdownDescription: "The serial of the state that the outputs come from."},
		},
	}
}

func (d *outputsData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	if a := d.readOutputs(ctx, req.Config.Raw, &resp.Diagnostics); a != nil {
		resp.State.Raw = a.raw(ctx, req.Config.Schema, &resp.Diagnostics)
	}
}

type outputsEphemeral struct{ *connection }

func (e *outputsEphemeral) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	e.connection, _ = req.ProviderData.(*connection)
}

func (*outputsEphemeral) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "nigari_outputs"
}

func (*outputsEphemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = ephemeralschema.Schema{
		MarkdownDescription: outputsDoc + "They are in neither the plan nor the state.",
		Attributes: map[string]ephemeralschema.Attribute{
			"workspace":           ephemeralschema.StringAttribute{Required: true, MarkdownDescription: producerDoc},
			"values":              ephemeralschema.DynamicAttribute{Computed: true, Sensitive: true, MarkdownDescription: valuesDoc},
			"nonsensitive_values": ephemeralschema.DynamicAttribute{Computed: true, MarkdownDescription: nonsensitiveDoc},
		},
	}
}

func (e *outputsEphemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	if a := e.readOutputs(ctx, req.Config.Raw, &resp.Diagnostics); a != nil {
		resp.Result.Raw = a.raw(ctx, req.Config.Schema, &resp.Diagnostics)
	}
}

// readOutputs returns nil after an error.
func (c *connection) readOutputs(ctx context.Context, config tf.Value, diags *diag.Diagnostics) attributes {
	a := attributesOf(config, diags)
	if !c.ready(diags) {
		return nil
	}
	key, ok := c.parseKey(a.text("workspace"), diags)
	if !ok {
		return nil
	}
	shared, err := c.api.Outputs(ctx, key)
	if summary, detail := outputsRefusal(key, client.CodeOf(err)); summary != "" {
		diags.AddError(summary, detail)
		return nil
	} else if err != nil {
		c.report(diags, "read the outputs of "+key.String(), err)
		return nil
	}
	if shared.Outputs == nil {
		diags.AddError("The server's answer has no outputs", "Not even an empty set. The operator can check that the server's release matches the provider's.")
		return nil
	}
	all, plain := map[string]cty.Value{}, map[string]cty.Value{}
	for name, output := range shared.Outputs {
		// The server adds those that a module declares and leaves null. No state has them, and so
		// terraform_remote_state has none.
		if output.Value == cty.NilVal || output.Value.Type() == cty.DynamicPseudoType {
			continue
		}
		name = cty.NormalizeString(name)
		all[name] = output.Value
		if !output.Sensitive {
			plain[name] = output.Value
		}
	}
	if len(shared.Withheld) > 0 {
		detail := fmt.Sprintf("%s withholds these from this reader: %.2000s.\n\nThe producer shares them with `outputs.sensitive: share`; "+
			"the default, `namespace`, shares them within its own namespace alone.", key, strings.Join(shared.Withheld, ", "))
		if !c.inRun {
			detail += " The reader's token also needs the permission outputs:read-sensitive."
		}
		diags.AddWarning("Sensitive outputs are withheld", c.scrub(detail))
	}
	a["values"], a["nonsensitive_values"] = cty.ObjectVal(all), cty.ObjectVal(plain)
	a["id"], a["serial"] = cty.StringVal(key.String()), cty.NumberUIntVal(shared.Serial)
	return a
}

// outputsRefusal has words of its own, since the server's may name a state's URL.
func outputsRefusal(key manifest.Key, code client.Code) (summary, detail string) {
	summary, detail = func() (string, string) {
		switch code {
		case client.CodeNotFound:
			return "No such producer", "%s does not exist, or shares nothing with this reader. The reader can check the name and the namespace; " +
				"the producer can add the reader to its outputs.readers."
		case client.CodeNotShared:
			return "The outputs are not shared", `%s does not list this reader. The producer can add it to outputs.readers, where "*" stands for ` +
				"Workspaces alone: a token is {token: NAME}, and a CI job {issuer: URL, subject: GLOB}."
		case client.CodeUnpublished:
			return "No outputs are published yet", "No run of %s has succeeded. The producer can apply it, or approve the plan that waits."
		case "state_not_found":
			return "The remote state does not exist", "There is nothing at the URL of %s. The producer can correct the URL, or apply what writes that state."
		case "state_access_denied":
			return "The server may not read the remote state", "The bucket behind %s refuses the server's credentials. The operator can grant them access."
		case "state_bucket_not_allowed":
			return "The remote state's URL is not allowed", "The namespace of %s may not use that URL. The operator can add it to the Namespace's allow.urls."
		case "state_encrypted":
			return "The remote state is encrypted", "OpenTofu encrypted the state behind %s. The producer can publish its outputs in a plain state, or run it as a Workspace."
		case "state_unsupported":
			return "The remote state has another format", "The state behind %s is not of format version 4. The producer can apply it with a current release."
		case "state_too_large":
			return "The remote state's outputs are too large", "The outputs of %s are over the server's limits. The producer can publish less."
		case "state_unreadable":
			return "The remote state cannot be read", "What lies behind %s is damaged, is no state, or is out of reach. The producer can check the file, and the operator the bucket."
		}
		return "", "%s"
	}()
	return summary, fmt.Sprintf(detail, key)
}
