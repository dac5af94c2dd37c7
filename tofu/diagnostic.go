package tofu

import (
	"context"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/plugin"
)

// Diagnostic is one error or warning.
type Diagnostic struct {
	Warning bool
	Summary string
	Detail  string   // may be empty
	Path    cty.Path // the attribute concerned; nil for the whole
}

// String returns "path: summary: detail", less the parts that are empty.
func (d Diagnostic) String() string {
	text := d.Summary
	if len(d.Path) > 0 {
		text = FormatPath(d.Path) + ": " + text
	}
	if d.Detail != "" {
		text += ": " + d.Detail
	}
	return text
}

func decodeDiagnostic(m plugin.Message) Diagnostic {
	const warning = 2
	return Diagnostic{
		Warning: m.Enum("severity") == warning,
		Summary: m.Text("summary"),
		Detail:  m.Text("detail"),
		Path:    decodePath(m.Child("attribute")),
	}
}

// FormatPath writes a path as in rule[0].tags["env"].
func FormatPath(path cty.Path) string {
	var b strings.Builder
	for _, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			b.WriteString("." + step.Name)
		case cty.IndexStep:
			b.WriteString("[" + formatKey(step.Key) + "]")
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

func formatKey(key cty.Value) string {
	switch {
	case key.IsMarked() || !key.IsKnown() || key.IsNull():
	case key.Type() == cty.String:
		return strconv.Quote(key.AsString())
	case key.Type() == cty.Number:
		return key.AsBigFloat().Text('f', 0)
	}
	return "*"
}

type warningsKey struct{}

// WithWarnings returns a context whose calls give their warnings to report, on the
// caller's goroutine. Without it, warnings are dropped.
func WithWarnings(ctx context.Context, report func(Diagnostic)) context.Context {
	return context.WithValue(ctx, warningsKey{}, report)
}

func warn(ctx context.Context, d Diagnostic) {
	if report, _ := ctx.Value(warningsKey{}).(func(Diagnostic)); report != nil {
		report(d)
	}
}
