package catalog

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

type remoteStateKind struct {
	plain[manifest.RemoteState, *manifest.RemoteState]
}

func (remoteStateKind) guards(ctx context.Context, v *View, ref model.Ref) (map[string]string, error) {
	remote, err := v.RemoteState(ctx, ref.Key)
	if remote == nil {
		return nil, err
	}
	guards := map[string]string{}
	addSharing(guards, remote.Sharing())
	return guards, nil
}

func (remoteStateKind) check(ctx context.Context, c *checker, o manifest.Object) error {
	ws, err := c.view.Stored.Desired(ctx, model.RefOf(o).Key)
	if ws != nil {
		c.fault(o, "metadata.name", "a Workspace has that name, and a reference could mean either")
	}
	return err
}
