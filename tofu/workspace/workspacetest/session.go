package workspacetest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// stateFile is as much of OpenTofu's state as the engine reads, and the one resource.
type stateFile struct {
	Version int         `json:"version"`
	Serial  uint64      `json:"serial"`
	Lineage string      `json:"lineage"`
	Outputs outputs.Set `json:"outputs"`
	// Thing maps each attribute to its value as JSON. It is nil if the resource does not exist.
	Thing map[string]string `json:"thing"`
}

type session struct {
	site    *site
	job     workspace.Job
	planned stateFile
}

func (s *session) state(ctx context.Context) (stateFile, error) {
	stored := stateFile{Version: 4, Lineage: s.job.RunID, Outputs: outputs.Set{}}
	doc, err := s.job.State.Read(ctx)
	if err == nil && doc != nil {
		err = json.Unmarshal(doc, &stored)
	}
	return stored, err
}

func (s *session) Plan(ctx context.Context, o cli.PlanOptions) (*cli.Plan, error) {
	fmt.Fprintln(s.job.Log, "planning")
	if hook := s.site.tofu.OnPlan; hook != nil {
		if err := hook(ctx, s.job); err != nil {
			return nil, err
		}
	}
	stored, err := s.state(ctx)
	if err != nil {
		return nil, err
	}
	s.planned = stateFile{Version: 4, Serial: stored.Serial + 1, Lineage: stored.Lineage, Outputs: outputs.Set{}}
	if !o.Destroy {
		if err := s.planThing(); err != nil {
			return nil, err
		}
	}
	change := cli.ResourceChange{Address: "thing.it", Action: cli.Update, Before: attributes(stored.Thing), After: attributes(s.planned.Thing)}
	switch {
	case o.Destroy:
		change.Action = cli.Delete
	case stored.Thing == nil:
		change.Action = cli.Create
	case len(o.Replace) > 0:
		change.Action = cli.Replace
	}
	plan := &cli.Plan{PlannedOutputs: s.planned.Outputs}
	if change.Action == cli.Replace || !change.Before.RawEquals(change.After) {
		plan.Resources = []cli.ResourceChange{change}
	}
	return plan, nil
}

func (s *session) planThing() error {
	s.planned.Thing = map[string]string{}
	for name, value := range s.job.Vars {
		text, err := ctyjson.Marshal(value)
		if err != nil {
			return fmt.Errorf("variable %s: %w", name, err)
		}
		s.planned.Thing[name] = string(text)
	}
	if compute := s.site.tofu.Outputs; compute != nil {
		s.planned.Outputs = compute(s.job)
	}
	return nil
}

// attributes shows a text as itself, and any other value as JSON.
func attributes(thing map[string]string) cty.Value {
	if thing == nil {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	values := map[string]cty.Value{}
	for name, text := range thing {
		_ = json.Unmarshal([]byte(text), &text) // it leaves what is no text as it is
		values[name] = cty.StringVal(text)
	}
	return cty.ObjectVal(values)
}

func (s *session) Apply(ctx context.Context) error {
	s.site.left = &workspace.Leftover{RunID: s.job.RunID, Complete: true}
	if hook := s.site.tofu.OnApply; hook != nil {
		if err := hook(ctx, s.job); err != nil {
			return err
		}
	}
	doc, err := json.Marshal(s.planned)
	if err != nil {
		return err
	}
	fmt.Fprintln(s.job.Log, "applied")
	return s.job.State.Write(context.WithoutCancel(ctx), doc)
}

// Exec copies its input to its output, whatever the command is.
func (s *session) Exec(_ context.Context, _ []string, stdin io.Reader, stdout, _ io.Writer) error {
	s.site.left = &workspace.Leftover{RunID: s.job.RunID, Complete: true}
	if stdin == nil || stdout == nil {
		return nil
	}
	_, err := io.Copy(stdout, stdin)
	return err
}

// Hook runs nothing, and succeeds.
func (*session) Hook(context.Context, string, []string) error { return nil }

func (s *session) Outputs(ctx context.Context) (outputs.Set, error) {
	stored, err := s.state(ctx)
	return stored.Outputs, err
}

func (s *session) SetCredentials(env map[string]string) error {
	s.job.Credentials = env
	return nil
}

func (*session) Versions() map[string]string     { return nil }
func (*session) LockFile() []byte                { return nil }
func (*session) Dependencies() map[string]string { return nil }
func (*session) Mask(text string) string         { return text }
func (*session) Close() error                    { return nil }
