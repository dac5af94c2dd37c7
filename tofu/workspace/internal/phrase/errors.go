package phrase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// NotFound returns an error that is [model.ErrNotFound].
func NotFound(format string, args ...any) error {
	return &model.Error{Kind: model.ErrNotFound, Message: fmt.Sprintf(format, args...)}
}

// Refused returns an error that is [model.ErrRefused].
func Refused(format string, args ...any) error {
	return &model.Error{Kind: model.ErrRefused, Message: fmt.Sprintf(format, args...)}
}

// MissingAmong is the error for an object that does not exist, with the nearest of some names.
func MissingAmong(ref model.Ref, names []string) error {
	where := ""
	if ns := ref.Key.Namespace; ns != "" && ns != manifest.DefaultNamespace {
		where = " in namespace " + ns
	}
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == ref.Key.Name })
	return NotFound("there is no %s %q%s%s", strings.ToLower(ref.Kind), ref.Key.Name, where, nearest.Hint(ref.Key.Name, others))
}

// NotFoundIn is [NotFound] for something of a Workspace's, with the action that lists what it has.
func NotFoundIn(key manifest.Key, list manifest.HintAction, format string, args ...any) error {
	return &model.Error{Kind: model.ErrNotFound, Message: fmt.Sprintf(format, args...), Key: key, Details: WithHint(nil, list, "")}
}
