package cli

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/nigari-dev/nigari/internal/mask"
)

// Diff returns the plan for people. That is [Plan.Rendered] if it is set, and otherwise a plainer
// rendering, which cannot tell a set from a list.
//
// Values that the plan marks sensitive are never shown, nor is a copy of one of
// [Plan.Secrets]. If hide is not nil, it may hide more: it gets each string,
// number, key and address as it is, before any quoting or splitting into lines.
// The result holds no control characters but newlines and tabs.
func (p *Plan) Diff(hide func(string) string) string {
	if !p.HasChanges() {
		return "No changes.\n"
	}
	d := &differ{hide: p.hiding(hide)}
	if p.Rendered != "" {
		return p.maskRendered(d.hide)
	}
	for _, r := range p.Resources {
		d.resource(r)
	}
	if len(p.Outputs) > 0 {
		d.out.WriteString("Changes to outputs:\n")
		width := 0
		for _, o := range p.Outputs {
			width = max(width, len(o.Name))
		}
		d.forcing = nil
		for _, o := range p.Outputs {
			secret := &sensitivity{whole: o.Sensitive}
			d.entry(0, fmt.Sprintf("%-*s = ", width, o.Name), o.Name, "", side{o.Before, secret}, side{o.After, secret})
		}
		d.out.WriteString("\n")
	}
	return d.out.String() + "Plan: " + p.Summary().String() + ".\n"
}

// hiding returns what hides both the plan's secrets and the caller's.
func (p *Plan) hiding(hide func(string) string) func(string) string {
	known := mask.New(p.Secrets...)
	if hide == nil {
		return known.String
	}
	return func(s string) string { return known.String(hide(s)) }
}

type differ struct {
	out     strings.Builder
	hide    func(string) string
	forcing []string // the current resource's ReplacePaths
}

func (d *differ) resource(r ResourceChange) {
	address := d.hide(r.Address)
	if r.Deposed != "" {
		address += " (deposed object " + r.Deposed + ")"
	}
	symbol, fate := r.fate()
	d.line(0, "#", address+" "+fate)
	if r.PreviousAddress != "" {
		d.line(0, "#", "(moved from "+d.hide(r.PreviousAddress)+")")
	}
	if r.Importing {
		d.line(0, "#", "(imported from "+strconv.Quote(d.hide(r.ImportID))+")")
	}
	if why := reason(r.Reason); why != "" {
		d.line(0, "#", "(because "+why+")")
	}
	before, after := side{r.Before, newSensitivity(r.BeforeSensitive)}, side{r.After, newSensitivity(r.AfterSensitive)}
	if r.Action == Forget {
		after = before
	}
	d.forcing = r.ReplacePaths
	d.line(0, symbol, address+" {")
	if before.secret.covers() || after.secret.covers() {
		d.line(1, "", sensitiveText)
	} else {
		d.mapping(1, "", before, after)
	}
	d.line(0, "", "}")
	d.out.WriteString("\n")
}

func (r ResourceChange) fate() (symbol, words string) {
	switch r.Action {
	case NoOp:
		if r.Importing {
			return "", "will be imported"
		}
		return "", "has moved"
	case Create:
		return "+", "will be created"
	case Update:
		return "~", "will be updated in-place"
	case Delete:
		return "-", "will be destroyed"
	case Replace:
		if r.CreateFirst {
			return "+/-", "must be replaced"
		}
		return "-/+", "must be replaced"
	case Forget:
		return ".", "will be removed from the state, but not destroyed"
	case ForgetAndCreate:
		return "./+", "must be replaced, but the old object will not be destroyed"
	case Invoke:
		return "!", "will be invoked"
	}
	return "?", "will undergo " + strconv.Quote(string(r.Action))
}

func reason(code string) string {
	switch code {
	case "replace_because_tainted":
		return "it is tainted"
	case "replace_by_request":
		return "that was requested"
	case "replace_by_triggers":
		return "of replace_triggered_by"
	case "delete_because_no_resource_config", "delete_because_no_move_target":
		return "it is not in the configuration"
	case "delete_because_no_module":
		return "its module is not in the configuration"
	case "delete_because_wrong_repetition":
		return "the resource's use of count or for_each changed"
	case "delete_because_count_index":
		return "its index is out of range for count"
	case "delete_because_each_key":
		return "its key is not in for_each"
	}
	return ""
}

func (d *differ) line(depth int, symbol, text string) {
	fmt.Fprintf(&d.out, "%*s ", 4*depth+3, symbol)
	writeLine(&d.out, text)
}

// writeLine writes a line with its control characters spelt out.
func writeLine(out *strings.Builder, text string) {
	out.Grow(len(text) + 1)
	for _, r := range text {
		if r == '\t' || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	out.WriteString("\n")
}
