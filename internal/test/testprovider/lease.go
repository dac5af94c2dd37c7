package testprovider

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
)

// A lease asks to be renewed twice, and counts in its private data. It writes the count
// to the file "renewed" the second time, and to "closed" at the end.
type lease struct{ provider *sample }

func (lease) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "sample_lease"
}

func (lease) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{
		"role":     schema.StringAttribute{Required: true},
		"password": schema.StringAttribute{Computed: true, Sensitive: true},
	}}
}

func (lease) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	resp.Result.SetAttribute(ctx, path.Root("password"), "password of "+text(ctx, req.Config, "role"))
	resp.Private.SetKey(ctx, "renewals", []byte("0"))
	resp.RenewAt = time.Now()
}

func (l lease) Renew(ctx context.Context, req ephemeral.RenewRequest, resp *ephemeral.RenewResponse) {
	counted, _ := req.Private.GetKey(ctx, "renewals")
	n, err := strconv.Atoi(string(counted))
	if failed(&resp.Diagnostics, err) {
		return
	}
	counted = []byte(strconv.Itoa(n + 1))
	resp.Private.SetKey(ctx, "renewals", counted)
	if n == 0 {
		resp.RenewAt = time.Now()
		return
	}
	failed(&resp.Diagnostics, os.WriteFile(filepath.Join(l.provider.directory, "renewed"), counted, 0o600))
}

func (l lease) Close(ctx context.Context, req ephemeral.CloseRequest, resp *ephemeral.CloseResponse) {
	counted, _ := req.Private.GetKey(ctx, "renewals")
	failed(&resp.Diagnostics, os.WriteFile(filepath.Join(l.provider.directory, "closed"), counted, 0o600))
}
