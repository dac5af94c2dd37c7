package testprovider

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

type thing struct{ provider *sample }

func (t thing) file(ctx context.Context, from attributes) string {
	return File(t.provider.directory, text(ctx, from, "name"))
}

func (t thing) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	if _, err := os.Stat(t.file(ctx, req.Plan)); err == nil {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "The thing already exists", "")
		return
	}
	if t.store(ctx, req.Config, req.Plan, "1", &resp.State, &resp.Diagnostics) {
		resp.Private.SetKey(ctx, "revision", []byte("1"))
		resp.Identity.Set(ctx, identity{text(ctx, req.Plan, "name")})
	}
}

func (t thing) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	counted, _ := req.Private.GetKey(ctx, "revision")
	n, _ := strconv.Atoi(string(counted))
	revision := strconv.Itoa(n + 1)
	if t.store(ctx, req.Config, req.Plan, revision, &resp.State, &resp.Diagnostics) {
		resp.Private.SetKey(ctx, "revision", []byte(revision))
		resp.Identity.Set(ctx, identity{text(ctx, req.Plan, "name")})
	}
}

// store fills in what the plan leaves unknown and writes the thing. It reports whether it did.
func (t thing) store(ctx context.Context, config tfsdk.Config, plan tfsdk.Plan, revision string, state *tfsdk.State, diagnostics *diag.Diagnostics) bool {
	file, fault := t.file(ctx, plan), text(ctx, plan, "fault")
	if delay, err := time.ParseDuration(text(ctx, plan, "delay")); err == nil {
		time.Sleep(delay)
	}
	if failed(diagnostics, misbehave(ctx, fault, file)) {
		return false
	}
	value, err := tftypes.Transform(plan.Raw, func(_ *tftypes.AttributePath, v tftypes.Value) (tftypes.Value, error) {
		switch {
		case v.IsKnown():
			return v, nil
		case v.Type().Is(tftypes.String):
			return tftypes.NewValue(tftypes.String, revision), nil
		}
		return tftypes.NewValue(v.Type(), nil), nil
	})
	if failed(diagnostics, err) {
		return false
	}
	state.Raw = value
	state.SetAttribute(ctx, path.Root("id"), text(ctx, plan, "name"))
	state.SetAttribute(ctx, path.Root("digest"), fmt.Sprintf("%x", sha256.Sum256([]byte(text(ctx, config, "password")))))
	switch fault {
	case Inconsistent:
		state.SetAttribute(ctx, path.Root("note"), "surprise")
	case Warn:
		diagnostics.AddAttributeWarning(path.Root("fault"), "Mind the gap", "")
	case Half:
		diagnostics.AddError("The thing was only half made", "")
	}
	stored, err := tfprotov6.NewDynamicValue(state.Schema.Type().TerraformType(ctx), state.Raw)
	failed(diagnostics, errors.Join(err, os.WriteFile(file+".new", stored.MsgPack, 0o600), os.Rename(file+".new", file)))
	return true
}

func misbehave(ctx context.Context, fault, file string) error {
	switch fault {
	case Crash:
		panic(LastWords)
	case Fail:
		return errors.New("it was told to fail")
	case Noisy:
		noise := strings.Repeat("fifteen letters\n", 1<<16)
		fmt.Fprint(os.Stdout, noise)
		fmt.Fprint(os.Stderr, noise)
	case Script:
		return exec.Command("/bin/sh", "-c", `trap 'echo the script was interrupted >"$0.ended"; exit 1' INT; : >"$0.started"; while :; do sleep 1; done`, file).Run()
	case Hang, Wait:
		if err := os.WriteFile(file+".started", nil, 0o600); err != nil {
			return err
		}
		if fault == Hang {
			select {}
		}
		return awaitFile(ctx, file+".released")
	}
	return nil
}

func (t thing) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	resp.Identity.Set(ctx, identity{text(ctx, req.State, "name")})
	stored, err := os.ReadFile(t.file(ctx, req.State))
	if errors.Is(err, fs.ErrNotExist) {
		resp.State.RemoveResource(ctx)
		return
	}
	if failed(&resp.Diagnostics, err) {
		return
	}
	resp.State.Raw, err = tfprotov6.DynamicValue{MsgPack: stored}.Unmarshal(req.State.Schema.Type().TerraformType(ctx))
	failed(&resp.Diagnostics, err)
}

func (t thing) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if text(ctx, req.State, "fault") == Stuck {
		resp.Diagnostics.AddError("The thing is stuck", "")
		return
	}
	failed(&resp.Diagnostics, os.Remove(t.file(ctx, req.State)))
}

func (thing) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughWithIdentity(ctx, path.Root("name"), path.Root("name"), req, resp)
}
