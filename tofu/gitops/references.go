package gitops

import (
	"reflect"

	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// references are the objects that a manifest reads.
type references struct {
	namespace        string
	secrets, parents []manifest.Key
}

// referencesOf finds references by their types, so that it misses no field that is added later.
// A pull secret is not among them, since no module sees it.
func referencesOf(o manifest.Object) references {
	r := references{namespace: manifest.HeaderOf(o).Metadata.Namespace}
	r.add(reflect.ValueOf(o).Elem().FieldByName("Spec"))
	return r
}

func (r *references) add(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		r.add(v.Elem())
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			r.add(item)
		}
	case reflect.Struct:
		r.addStruct(v)
	default:
	}
}

func (r *references) addStruct(v reflect.Value) {
	switch ref := v.Interface().(type) {
	case manifest.SecretKeyRef:
		r.secrets = append(r.secrets, manifest.Key{Namespace: r.namespace, Name: ref.Name})
	case manifest.WorkspaceRef:
		r.parents = append(r.parents, ref.Key(r.namespace))
	case manifest.OutputRef:
		r.parents = append(r.parents, ref.Key(r.namespace))
	case manifest.WorkspaceSpec:
		r.addExpressions(ref.Expressions)
	case manifest.ProviderSpec:
		r.addExpressions(ref.Expressions)
	}
	for field, value := range v.Fields() {
		if field.IsExported() {
			r.add(value)
		}
	}
}

func (r *references) addExpressions(expressions map[string]string) {
	_, found := expr.References(expressions)
	for _, ref := range found {
		switch key := manifest.ParseKey(ref.Name, r.namespace); ref.Root {
		case expr.Secrets:
			r.secrets = append(r.secrets, key)
		case expr.Outputs:
			r.parents = append(r.parents, key)
		}
	}
}
