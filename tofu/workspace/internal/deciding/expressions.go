package deciding

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// sensitive marks a value within an expression.
const sensitive = "sensitive"

// evaluateAll returns the results of an object's expressions. owner starts the words of an error.
func (r *resolver) evaluateAll(ctx context.Context, owner string, expressions map[string]string, places records.Places) (outputs.Set, error) {
	results := outputs.Set{}
	for _, name := range sets.SortedKeys(expressions) {
		result, err := r.evaluate(ctx, expressions[name])
		// What is only not ready is nobody's fault, and so has no place.
		if s, ok := records.AsBlocker(err); ok && s.Reason != manifest.ReasonDependencyNotReady {
			placed := *s
			placed.Message = places[name] + owner + "spec.expressions." + name + ": " + s.Message
			return nil, &placed
		} else if err != nil {
			return nil, err
		}
		results[name] = result
	}
	return results, nil
}

// evaluate digests the result and not what it was made from, so that only another result makes a run due.
func (r *resolver) evaluate(ctx context.Context, text string) (outputs.Output, error) {
	e, err := expr.Parse(text)
	if err != nil {
		return outputs.Output{}, records.Blockerf(manifest.ReasonInvalidInput, "%v", err)
	}
	secrets, parents := r.secrets, r.outputs
	r.secrets, r.outputs = digest.New(), digest.New()
	s := scope{}
	absent, err := r.fill(ctx, s, e.References)
	r.secrets, r.outputs = secrets, parents
	if err != nil {
		return outputs.Output{}, err
	}
	marked, err := e.Evaluate(r.variables(s))
	if err != nil && absent != nil {
		return outputs.Output{}, absent
	} else if err != nil {
		return outputs.Output{}, records.Blockerf(manifest.ReasonInvalidInput, "%v", err)
	}
	value, secretParts := marked.UnmarkDeepWithPaths()
	for _, part := range secretParts {
		if secret, err := part.Path.Apply(value); err == nil {
			r.inputs.Secrets = append(r.inputs.Secrets, mask.Texts(secret)...)
		}
	}
	result := outputs.Output{Value: value, Sensitive: len(secretParts) > 0}
	switch {
	case s[expr.Outputs] != nil:
		r.outputs.Flag(result.Sensitive)
		r.outputs.Value(value)
	case s[expr.Secrets] != nil:
		r.secrets.Value(value)
	default:
		r.computed = append(r.computed, value)
	}
	return result, nil
}

// scope holds what an expression reads, by root, name and key.
type scope map[string]map[string]outputs.Set

func (s scope) at(ref expr.Reference) outputs.Set {
	if s[ref.Root] == nil {
		s[ref.Root] = map[string]outputs.Set{}
	}
	if s[ref.Root][ref.Name] == nil {
		s[ref.Root][ref.Name] = outputs.Set{}
	}
	return s[ref.Root][ref.Name]
}

// fill reads what some references name. An output that does not exist is left out, since try may
// expect that; absent is the blocker for the first.
func (r *resolver) fill(ctx context.Context, s scope, references []expr.Reference) (absent, err error) {
	for _, ref := range references {
		producer := manifest.ParseKey(ref.Name, r.key.Namespace)
		var value outputs.Output
		switch {
		case ref.Root == expr.Secrets:
			value, err = r.secret(ctx, manifest.SecretKeyRef{Name: ref.Name, Key: ref.Key})
		case ref.Root != expr.Outputs:
			s.at(ref)
			continue
		case ref.Key != "":
			value, err = r.output(ctx, producer, ref.Key)
		default:
			shared, _, err := r.allOutputs(ctx, producer)
			if err != nil {
				return nil, err
			}
			maps.Copy(s.at(ref), shared.Outputs)
			continue
		}
		values := s.at(ref)
		if b, ok := records.AsBlocker(err); ok && b.Reason == manifest.ReasonOutputNotFound {
			absent = cmp.Or(absent, err)
		} else if err != nil {
			return nil, err
		} else {
			values[ref.Key] = value
		}
	}
	return absent, nil
}

func (r *resolver) variables(s scope) map[string]cty.Value {
	metadata, labels, vars := r.desired.Workspace.Metadata, map[string]cty.Value{}, outputs.Set{}
	for key, value := range metadata.Labels {
		labels[key] = cty.StringVal(value)
	}
	for name, value := range r.desired.Files.Vars {
		vars[name] = outputs.Output{Value: value.Value}
	}
	maps.Copy(vars, r.inputs.Vars)
	// Only those that are read, so that another's secret does not take the details from an error.
	maps.DeleteFunc(vars, func(name string, _ outputs.Output) bool { return s[expr.Vars][name] == nil && s[expr.Vars][""] == nil })
	variables := map[string]cty.Value{expr.Vars: markedObject(vars), expr.Workspace: cty.ObjectVal(map[string]cty.Value{
		"name": cty.StringVal(metadata.Name), "namespace": cty.StringVal(metadata.Namespace), "labels": cty.ObjectVal(labels),
	})}
	for _, root := range []string{expr.Outputs, expr.Secrets} {
		objects := map[string]cty.Value{}
		for name, set := range s[root] {
			objects[name] = markedObject(set)
		}
		variables[root] = cty.ObjectVal(objects)
	}
	return variables
}

func markedObject(set outputs.Set) cty.Value {
	values := ValuesOf(set)
	for name, o := range set {
		if o.Value == cty.NilVal {
			values[name] = cty.NullVal(cty.DynamicPseudoType)
		} else if o.Sensitive {
			values[name] = o.Value.Mark(sensitive)
		}
	}
	return cty.ObjectVal(values)
}

// withAttribute returns a block with a value at a dotted path. A list of one block counts as that block.
func withAttribute(block cty.Value, path string, value cty.Value) cty.Value {
	if path == "" {
		return value
	}
	attributes := map[string]cty.Value{}
	switch {
	case block == cty.NilVal || block.IsNull():
	case block.Type().IsTupleType() && block.LengthInt() == 1:
		return cty.TupleVal([]cty.Value{withAttribute(block.Index(cty.Zero), path, value)})
	case block.Type().IsObjectType() || block.Type().IsMapType():
		maps.Copy(attributes, block.AsValueMap())
	}
	name, rest, _ := strings.Cut(path, ".")
	attributes[name] = withAttribute(attributes[name], rest, value)
	return cty.ObjectVal(attributes)
}
