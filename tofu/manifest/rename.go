package manifest

import (
	"strings"

	"github.com/nigari-dev/nigari/internal/expr"
)

// A renaming gives the full name of a Workspace for the short one that a Stack or a prefix allows.
// It returns any other name as it is.
type renaming func(name string) string

// rename changes every reference to a Workspace that names no namespace.
func (w *Workspace) rename(to renaming) {
	s := &w.Spec
	local := func(namespace string, name *string) {
		if namespace == "" {
			*name = to(*name)
		}
	}
	for i, ref := range s.DependsOn {
		local(ref.Namespace, &s.DependsOn[i].Name)
	}
	for i := range s.After {
		local("", &s.After[i].Name)
	}
	for i, reader := range s.Outputs.Readers {
		local(reader.Namespace, &s.Outputs.Readers[i].Workspace)
	}
	for _, from := range s.VarsFrom {
		if ref := from.WorkspaceOutputRef; ref != nil {
			local(ref.Namespace, &ref.Name)
		}
		to.secretRef(from.SecretRef)
	}
	for _, i := range s.Imports {
		if i.IDFrom != nil {
			to.secretRef(i.IDFrom.SecretRef)
		}
	}
	if placeholders := s.Placeholders; placeholders != nil {
		s.Placeholders = map[string]map[string]Value{}
		for name, outputs := range sorted(placeholders) {
			s.Placeholders[to(name)] = outputs
		}
	}
	to.expressions(s.Expressions)
}

func (p *Provider) rename(to renaming) {
	for _, from := range p.Spec.ConfigFrom {
		to.secretRef(from.SecretRef)
	}
	for _, from := range p.Spec.EnvFrom {
		to.secretRef(from.SecretRef)
	}
	to.expressions(p.Spec.Expressions)
}

func (to renaming) secretRef(ref *SecretKeyRef) {
	if ref != nil {
		ref.Name = to.secret(ref.Name)
	}
}

// secret follows the default name of an outputs secret.
func (to renaming) secret(name string) string {
	if owner, ok := strings.CutSuffix(name, outputsSuffix); ok {
		return to(owner) + outputsSuffix
	}
	return name
}

func (to renaming) expressions(expressions map[string]string) {
	for key, text := range expressions {
		if !strings.Contains(text, expr.Outputs) {
			continue
		}
		renamed, err := expr.Rewrite(text, func(r expr.Reference) (string, error) {
			switch {
			case r.Root == expr.Outputs && to(r.Name) != r.Name:
				return r.Root + expr.Step(to(r.Name)), nil
			case r.Root == expr.Secrets && to.secret(r.Name) != r.Name:
				return r.Root + expr.Step(to.secret(r.Name)), nil
			}
			return "", nil
		})
		if err != nil { // it has grown too long, which the check of its length then says
			renamed += strings.Repeat(" ", expr.MaxLength)
		}
		expressions[key] = renamed
	}
}
