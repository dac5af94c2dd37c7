package workspace

import (
	"context"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// missing is the error for an object that does not exist, with the nearest that does.
func (e *Engine) missing(ctx context.Context, ref Ref) error { return e.view().missing(ctx, ref) }

func (v *view) missing(ctx context.Context, ref Ref) error {
	place := Ref{ref.Kind, sibling(ref.Key, "")}
	names, _ := once(v, objectRecord(place)+"/", func() (*[]string, error) {
		var names []string
		if v.bundle != nil {
			for _, given := range v.bundle.Refs() {
				if given.Kind == ref.Kind && given.Key.Namespace == ref.Key.Namespace {
					names = append(names, given.Key.Name)
				}
			}
		}
		// The hint is a courtesy: a failure to list must not hide what is missing.
		stored, _ := v.keys(ctx, manifest.Plural(ref.Kind), ref.Key.Namespace)
		for _, key := range stored {
			names = append(names, key.Name)
		}
		return &names, nil
	})
	where := ""
	if ns := ref.Key.Namespace; ns != "" && ns != manifest.DefaultNamespace {
		where = " in namespace " + ns
	}
	others := slices.DeleteFunc(slices.Clone(*names), func(name string) bool { return name == ref.Key.Name })
	return notFound("there is no %s %q%s%s", strings.ToLower(ref.Kind), ref.Key.Name, where, nearest.Hint(ref.Key.Name, others))
}
