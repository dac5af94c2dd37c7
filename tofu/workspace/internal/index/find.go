package index

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// maxQuery bounds each text of a query.
const maxQuery = 2048

// Find answers a query from the Workspaces that reaches allows. It lists the index through from, which may be a view.
func (x *Index) Find(ctx context.Context, from *state.Store, q model.Query, reaches func(manifest.Key) bool) (*model.Found, error) {
	ofUses := q.Module != "" || q.Provider != "" || q.OpenTofu || q.Version != ""
	if ofUses && (q.Text != "" || q.Type != "" || q.Contested) {
		return nil, phrase.Refused("ask either for resources, or for the users of a module, a provider or OpenTofu")
	}
	if max(len(q.Text), len(q.Type), len(q.Module), len(q.Provider), len(q.Version)) > maxQuery {
		return nil, phrase.Refused("a text to find has over %d bytes", maxQuery)
	}
	var constraint version.Constraints
	if q.Version != "" {
		var err error
		if constraint, err = version.NewConstraint(q.Version); err != nil {
			return nil, phrase.Refused(`%.80q is not a version constraint, such as "< 5" or "~> 1.4"`, q.Version)
		}
	}
	entries, err := x.current(ctx, from)
	if err != nil {
		return nil, err
	}

	found := &model.Found{Resources: []model.Resource{}, Uses: []model.Use{}}
	var visible, asked []*entry
	inScope := func(key manifest.Key) bool {
		return (q.Namespace == "" || key.Namespace == q.Namespace) && (q.Workspace == "" || key.Name == q.Workspace)
	}
	for _, key := range sets.Filter(slices.SortedFunc(maps.Keys(entries), sets.CompareKeys), reaches) {
		visible = append(visible, entries[key])
		if inScope(key) {
			asked = append(asked, entries[key])
		}
		if inScope(key) && entries[key].Unreadable {
			found.Unindexed = append(found.Unindexed, key)
		}
	}
	var matches []*resource
	switch {
	case ofUses:
		found.Uses = append(found.Uses, uses(asked, q, constraint)...)
		found.More = max(len(found.Uses)-q.Limit, 0)
		found.Uses = found.Uses[:len(found.Uses)-found.More]
		return found, nil
	case q.Contested:
		matches = contested(resources(visible, q), inScope)
	default:
		matches = resources(asked, q)
	}
	found.More = max(len(matches)-q.Limit, 0)
	for _, r := range matches[:len(matches)-found.More] {
		found.Resources = append(found.Resources, r.Resource)
	}
	return found, nil
}

// resources returns those that match a query's text and type, the exact matches first.
func resources(entries []*entry, q model.Query) []*resource {
	text := strings.ToLower(strings.TrimSpace(q.Text))
	whole, pattern := "\n"+text+"\n", strings.ToLower(q.Type)
	var exact, partial []*resource
	for _, e := range entries {
		for i := range e.Resources {
			switch r := &e.Resources[i]; {
			case !strings.Contains(r.text, text) || pattern != "" && !auth.Match(pattern, r.Type):
			case text != "" && strings.Contains(r.text, whole):
				exact = append(exact, r)
			default:
				partial = append(partial, r)
			}
		}
	}
	return append(exact, partial...)
}

// contested returns, side by side, the resources of different Workspaces that are one object, if one of
// those Workspaces is in scope. An ARN decides where there is one, since an ID may repeat between accounts.
func contested(all []*resource, inScope func(manifest.Key) bool) (found []*resource) {
	type object struct{ kind, id string }
	claims := map[object][]*resource{}
	var order []object
	for _, r := range all {
		if o := (object{r.Type, cmp.Or(r.ARN, r.ID)}); o.id != "" && !r.Local {
			if claims[o] == nil {
				order = append(order, o)
			}
			claims[o] = append(claims[o], r)
		}
	}
	for _, o := range order {
		rivals := claims[o]
		if slices.ContainsFunc(rivals, func(r *resource) bool { return r.Workspace != rivals[0].Workspace }) &&
			slices.ContainsFunc(rivals, func(r *resource) bool { return inScope(r.Workspace) }) {
			found = append(found, rivals...)
		}
	}
	return found
}

// uses returns what each Workspace has of the things that a query names, if it has all of them.
func uses(entries []*entry, q model.Query, constraint version.Constraints) (found []model.Use) {
	wanted := map[model.UseKind]string{}
	if q.Module != "" {
		wanted[model.UsesModule], _ = modsource.Split(q.Module)
	}
	if q.Provider != "" {
		wanted[model.UsesProvider] = q.Provider
	}
	if q.OpenTofu || len(wanted) == 0 {
		wanted[model.UsesOpenTofu] = ""
	}
	for _, e := range entries {
		met := map[model.UseKind]bool{}
		matches := sets.Filter(e.Uses, func(use model.Use) bool {
			part, asked := wanted[use.Kind]
			if !asked || !strings.Contains(strings.ToLower(use.Source), strings.ToLower(part)) || !meets(use.Version, constraint) {
				return false
			}
			met[use.Kind] = true
			return true
		})
		if len(met) == len(wanted) {
			found = append(found, matches...)
		}
	}
	return found
}

// meets is false for a branch or a commit, unless there is no constraint.
func meets(text string, constraint version.Constraints) bool {
	if constraint == nil {
		return true
	}
	v, err := version.NewSemver(text)
	return err == nil && constraint.Check(v.Core())
}
