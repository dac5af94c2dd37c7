package provider

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/localstate"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
)

// planSnapshot digests a local module, so that an edit of its files shows in the plan.
func planSnapshot(plan attributes, diags *diag.Diagnostics) cty.Value {
	m := moduleOf(plan)
	switch source := m.text("source"); {
	case m == nil || !m.known("source", "digest", "include"):
		return cty.UnknownVal(cty.String)
	case source == "" || !(manifest.Module{Source: source}).IsLocal():
		return cty.NullVal(cty.String)
	case m.text("digest") != "":
		return m["digest"]
	case !namesFolder(m):
		return cty.NullVal(cty.String)
	}
	digest, err := module.Pack(io.Discard, m.text("source"), packOptions(plan))
	if err != nil {
		diags.AddAttributeError(path.Root("module").AtName("source"), "The module cannot be read", sentence(err.Error()))
	}
	return textOrNull(digest)
}

func packOptions(plan attributes) module.PackOptions {
	var named manifest.Module
	if m := moduleOf(plan); present(m["include"]) {
		named.Include = new(m.texts("include"))
	}
	vars := map[string]manifest.Value{}
	if all := plan["vars"]; present(all) && (all.Type().IsObjectType() || all.Type().IsMapType()) {
		for name, value := range all.AsValueMap() {
			vars[name] = manifest.Value{Value: value}
		}
	}
	return module.PackOptions{Given: module.GivenBy(named.Include, manifest.Unwrapped(vars))}
}

func namesFolder(m attributes) bool {
	return m != nil && modsource.IsFolder(".", m.text("source"), !m["version"].IsNull())
}

// refuseLocalState keeps a new Workspace from making again what the state in its module's folder records.
func refuseLocalState(plan attributes, diags *diag.Diagnostics) {
	source := moduleOf(plan).text("source")
	if !namesFolder(moduleOf(plan)) || !plan.known("state_from", "moved_from", "backend") {
		return
	}
	if plan.text("state_from") != "" || plan.text("moved_from") != "" || plan.text("backend") == string(manifest.BackendReplace) {
		return
	}
	if states := localstate.Find(source); len(states) > 0 {
		diags.AddAttributeError(path.Root("module").AtName("source"), "The module has a state of its own", fmt.Sprintf(
			`A run with no state would create again what %s records. Put that file in a bucket and give its URL as state_from, `+
				`or set backend = "replace" if this Workspace is to have other resources.`, filepath.Join(source, states[0])))
	}
}

// upload gives the server the local module that was planned, and names it in ws.
func (c *connection) upload(ctx context.Context, ws *manifest.Workspace, plan attributes) error {
	m, digest := &ws.Spec.Module, plan.text("snapshot")
	if digest == "" || m.Digest != "" {
		return nil
	}
	m.Digest = digest
	return c.api.PutSnapshot(ctx, ws.Metadata.Namespace, digest, func() (io.ReadCloser, error) {
		r, w := io.Pipe()
		go func() {
			again, err := module.Pack(w, m.Source, packOptions(plan))
			if err == nil && again != digest {
				err = fmt.Errorf("%s has changed since the plan", m.Source)
			}
			w.CloseWithError(err)
		}()
		return r, nil
	})
}
