package outputs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// Text lists the outputs for people, as `tofu output` does. Strings are always
// quoted, and whatever a terminal would act on is escaped, in names and keys too.
func (s Set) Text(showSensitive bool) string {
	var text strings.Builder
	for _, name := range s.Names() {
		value := "<sensitive>"
		if showSensitive || !s[name].Sensitive {
			value = ctyjson.FormatTyped(s[name].Value)
		}
		fmt.Fprintf(&text, "%s = %s\n", ctyjson.FormatName(name), value)
	}
	return text.String()
}

// Raw returns a string as it is, and any other value, null included, as exact JSON,
// sensitive or not. A value that JSON cannot hold, which no document yields, is described instead.
func (o Output) Raw() string {
	raw, err := o.raw()
	if err != nil {
		return ctyjson.Format(o.Value)
	}
	return raw
}

func (o Output) raw() (string, error) {
	if v := o.Value; v.Type() == cty.String && !v.IsMarked() && v.IsKnown() && !v.IsNull() {
		return v.AsString(), nil
	}
	data, err := ctyjson.Marshal(o.Value)
	return string(data), o.explain(err)
}

// Env returns a line name='value' for each output, with the value of [Output.Raw], quoted
// so that a POSIX shell's eval assigns it and runs nothing. Sensitive outputs are only
// named, in closing comments, unless showSensitive is set.
//
// A name keeps its case, and its hyphens become underscores. Env fails if that is no
// variable's name or is also another output's, and if a value holds a NUL.
// The module chooses the names, PATH if it likes: eval only what you trust that far.
func (s Set) Env(showSensitive bool) (string, error) {
	var lines, comments strings.Builder
	taken := map[string]string{}
	for _, name := range s.Names() {
		if s[name].Sensitive && !showSensitive {
			fmt.Fprintf(&comments, "# %s is sensitive\n", ctyjson.FormatName(name))
			continue
		}
		variable := strings.ReplaceAll(name, "-", "_")
		value, err := s[name].raw()
		switch {
		case !isVariable(variable):
			err = errors.New("a shell variable cannot have this name")
		case taken[variable] != "":
			err = fmt.Errorf("output %q is also the shell variable %s", taken[variable], variable)
		case strings.Contains(value, "\x00"):
			err = errors.New("a shell variable cannot hold a NUL character")
		}
		if err != nil {
			return "", inOutput(name, err)
		}
		taken[variable] = name
		fmt.Fprintf(&lines, "%s='%s'\n", variable, strings.ReplaceAll(value, "'", `'\''`))
	}
	return lines.String() + comments.String(), nil
}

func isVariable(name string) bool {
	for i, r := range name {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}
