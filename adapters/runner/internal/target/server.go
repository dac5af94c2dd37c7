package target

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// server is a server, which knows for itself who calls.
type server struct {
	*client.Client
	warn func(string)
}

// Server returns the target behind a client.
func Server(c *client.Client, warn func(string)) Target { return server{c, warn} }

func (r server) Get(ctx context.Context, key manifest.Key) (*manifest.Workspace, error) {
	ws, _, err := r.Workspaces().Get(ctx, key)
	return ws, err
}

func (r server) ReadOutputs(ctx context.Context, key manifest.Key, sensitive bool) (*outputs.State, error) {
	shared, err := r.AllOutputs(ctx, key, sensitive)
	// One who may not read the Workspace may still be among its readers.
	if p, ok := errors.AsType[*client.Problem](err); ok && p.Permission == auth.WorkspacesRead {
		shared, err = r.Outputs(ctx, key)
		if err == nil && sensitive && len(shared.Withheld) > 0 {
			r.warn("sensitive, and withheld from this token: " + strings.Join(shared.Withheld, ", "))
			shared.Withheld = nil
		}
	}
	if err != nil {
		return nil, err
	}
	set := outputs.Set{}
	maps.Copy(set, shared.Outputs)
	for _, name := range shared.Withheld {
		set[name] = outputs.Output{Value: cty.NullVal(cty.DynamicPseudoType), Sensitive: true}
	}
	return &outputs.State{Serial: shared.Serial, Lineage: shared.Lineage, Outputs: set}, nil
}
