package provider

import (
	"context"
	"fmt"
	"io"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
)

// planSnapshot digests a local module, so that an edit of its files shows in the plan.
func planSnapshot(plan attributes, diags *diag.Diagnostics) cty.Value {
	m := moduleOf(plan)
	switch source := m.text("source"); {
	case m == nil || !m.known("source", "digest"):
		return cty.UnknownVal(cty.String)
	case source == "" || !(manifest.Module{Source: source}).IsLocal():
		return cty.NullVal(cty.String)
	case m.text("digest") != "":
		return m["digest"]
	}
	digest, err := module.Pack(io.Discard, m.text("source"), module.PackOptions{})
	if err != nil {
		diags.AddAttributeError(path.Root("module").AtName("source"), "The module cannot be read", sentence(err.Error()))
	}
	return textOrNull(digest)
}

// upload gives the server the local module that was planned, and names it in ws.
func (c *connection) upload(ctx context.Context, ws *manifest.Workspace, digest string) error {
	m := &ws.Spec.Module
	if digest == "" || m.Digest != "" {
		return nil
	}
	m.Digest = digest
	return c.api.PutSnapshot(ctx, ws.Metadata.Namespace, digest, func() (io.ReadCloser, error) {
		r, w := io.Pipe()
		go func() {
			again, err := module.Pack(w, m.Source, module.PackOptions{})
			if err == nil && again != digest {
				err = fmt.Errorf("%s has changed since the plan", m.Source)
			}
			w.CloseWithError(err)
		}()
		return r, nil
	})
}
