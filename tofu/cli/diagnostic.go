package cli

import (
	"fmt"
	"strings"
)

// Diagnostic is an error or a warning from OpenTofu or a provider.
type Diagnostic struct {
	Severity string // "error" or "warning"
	Summary  string
	Detail   string
	Address  string // of the resource instance, if there is one
	File     string // relative to the root module; empty if no place is to blame
	Line     int
	// Context names the block around that line, such as `variable "size"`.
	Context string
	// Source is the module's text from line SourceLine on.
	Source     string
	SourceLine int
	// Values states what the expressions there came to, such as `var.size is 3`.
	Values []string
}

// String lays the diagnostic out as OpenTofu does, without wrapping.
func (d Diagnostic) String() string {
	var b strings.Builder
	if d.Severity == "warning" {
		b.WriteString("Warning: ")
	} else {
		b.WriteString("Error: ")
	}
	b.WriteString(d.Summary + "\n\n")
	if d.Address != "" {
		fmt.Fprintf(&b, "  with %s,\n", d.Address)
	}
	if d.File != "" {
		fmt.Fprintf(&b, "  on %s line %d", d.File, d.Line)
		if d.Context != "" {
			b.WriteString(", in " + d.Context)
		}
		b.WriteString(":\n")
	}
	if d.Source != "" {
		for i, line := range strings.Split(d.Source, "\n") {
			fmt.Fprintf(&b, "%4d: %s\n", d.SourceLine+i, line)
		}
	}
	if len(d.Values) > 0 {
		b.WriteString("    ├────────────────\n    │ " + strings.Join(d.Values, "\n    │ ") + "\n")
	}
	if d.Address != "" || d.File != "" {
		b.WriteString("\n")
	}
	return strings.TrimSpace(b.String() + d.Detail)
}

type diagnosticJSON struct {
	Severity, Summary, Detail, Address string

	Range struct {
		Filename string
		Start    struct{ Line int }
	}
	Snippet struct {
		Context, Code string
		StartLine     int `json:"start_line"`
		Values        []snippetValue
	}
}

type snippetValue struct{ Traversal, Statement string }

func (j *diagnosticJSON) convert() Diagnostic {
	d := Diagnostic{
		Severity: j.Severity, Summary: j.Summary, Detail: j.Detail, Address: j.Address,
		File: j.Range.Filename, Line: j.Range.Start.Line,
		Context: j.Snippet.Context, Source: j.Snippet.Code, SourceLine: j.Snippet.StartLine,
	}
	for _, v := range j.Snippet.Values {
		d.Values = append(d.Values, v.Traversal+" "+v.Statement)
	}
	return d
}
