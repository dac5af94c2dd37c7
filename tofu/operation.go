package tofu

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/internal/plugin"
)

// exitGrace is how long after its connection a dying process may take to end.
const exitGrace = 10 * time.Second

// An operation is one exported method at work. [Provider.Shutdown] waits for all of its calls.
type operation struct {
	provider *Provider
	name     string // of the type or function; empty for the provider itself
	schema   *Schema
	unsent   error // why a value of the next request could not be encoded
}

func (p *Provider) begin(ctx context.Context, name string) (*operation, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := p.Err(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, ErrClosed
	}
	p.active.Add(1)
	return &operation{provider: p, name: name}, nil
}

func (op *operation) end() { op.provider.active.Done() }

// beginOn begins an operation on one of the given types of a configured provider.
func (p *Provider) beginOn(ctx context.Context, kind string, types map[string]*Schema, name string) (*operation, error) {
	schema, err := lookUp(kind, types, name)
	if err != nil {
		return nil, err
	}
	if !p.configured.Load() {
		return nil, fmt.Errorf("%s: the provider is not configured; call Configure first", name)
	}
	op, err := p.begin(ctx, name)
	if err == nil {
		op.schema = schema
	}
	return op, err
}

func (p *Provider) beginResource(ctx context.Context, name string) (*operation, error) {
	return p.beginOn(ctx, "resource type", p.schema.Resources, name)
}

func (p *Provider) beginObject(ctx context.Context, object *Object) (*operation, error) {
	if object == nil {
		return nil, fmt.Errorf("%s: the object is nil", p.name)
	}
	return p.beginResource(ctx, object.Type)
}

func lookUp[T any](kind string, known map[string]*T, name string) (*T, error) {
	if found, ok := known[name]; ok {
		return found, nil
	}
	return nil, fmt.Errorf("%w: the provider has no %s %q%s", ErrUnknownType, kind, name, nearest.Hint(name, slices.Collect(maps.Keys(known))))
}

// call makes one call, passes on its warnings and turns its other diagnostics into an
// [*Error]. With such an error the response is still there.
func (op *operation) call(ctx context.Context, step Step, method string, fields ...plugin.Field) (plugin.Message, error) {
	if op.unsent != nil {
		return plugin.Message{}, op.fail(step, nil, "A value does not fit the schema", op.unsent.Error())
	}
	response, err := op.provider.invoke(ctx, method, fields...)
	if exit, ok := errors.AsType[*ExitError](err); ok {
		exit.Step = step
	}
	if err != nil {
		return response, fmt.Errorf("%s: %w", describe(step, op.name), err)
	}
	var failures []Diagnostic
	for _, m := range response.List("diagnostics") {
		if d := decodeDiagnostic(m); d.Warning {
			warn(ctx, d)
		} else {
			failures = append(failures, d)
		}
	}
	if len(failures) == 0 && response.Has("deferred") {
		return response, op.fault(step, nil, "It put off the work, which it was not allowed to.")
	}
	return response, op.failAll(step, failures)
}

func (p *Provider) invoke(ctx context.Context, method string, fields ...plugin.Field) (plugin.Message, error) {
	p.calls.Add(1)
	response, err := p.process.Call(ctx, method, fields...)
	if err == nil {
		return response, nil
	}
	code := status.Code(err)
	// The provider knows the deadline too, and may be the first to notice it.
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	if code == codes.Unavailable || code == codes.Canceled {
		select {
		case <-p.Done():
		case <-ctx.Done():
		case <-time.After(exitGrace):
		}
	}
	if p.Err() != nil {
		return response, p.exit()
	}
	if ctx.Err() != nil {
		return response, ctx.Err()
	}
	return response, err
}

// validate conforms a configuration and has the provider check it.
func (op *operation) validate(ctx context.Context, method string, config cty.Value) (cty.Value, error) {
	config, problems := conformBlock(op.schema.Block, config)
	if len(problems) > 0 {
		return cty.NilVal, op.failAll(StepConform, problems)
	}
	fields := []plugin.Field{op.value("config", config)}
	if op.name != "" {
		fields = append(fields, op.typeName())
	}
	if method == "ValidateResourceConfig" {
		fields = append(fields, capabilities())
	}
	_, err := op.call(ctx, StepValidate, method, fields...)
	return config, err
}

func (op *operation) failAll(step Step, diagnostics []Diagnostic) error {
	if len(diagnostics) == 0 {
		return nil
	}
	return &Error{Step: step, Type: op.name, Diagnostics: diagnostics}
}

func (op *operation) fail(step Step, path cty.Path, summary, detail string) error {
	return op.failAll(step, []Diagnostic{{Summary: summary, Detail: detail, Path: path}})
}

// fault reports an answer that the protocol does not allow.
func (op *operation) fault(step Step, path cty.Path, detail string) error {
	return op.failAll(step, []Diagnostic{broken(path, detail)})
}

func broken(path cty.Path, detail string) Diagnostic {
	return Diagnostic{Summary: "The provider gave an invalid answer", Detail: detail, Path: path}
}
