package cli

// OpenTofu renders a plan for people only if it is not asked for JSON. This file reads that output
// into the same messages that -json gives, and keeps the rendered plan.

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/nigari-dev/nigari/internal/bounded"
)

// maxRendered is the size of the largest rendered plan that is kept.
const maxRendered = 32 << 20

var (
	colour = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// An address has no space outside its quoted keys.
	progressLine = regexp.MustCompile(`^((?:[^\s"]|"(?:[^"\\]|\\.)*")+)(?: \(deposed object \w+\))?: (Refreshing state|Reading|Still reading|Read complete)`)
	planStart    = regexp.MustCompile(`^(Note: Objects have changed outside of |Changes to Outputs:$|No changes\. |\w+ (used the selected providers|will perform the following actions:|planned the following actions))`)
	// aside starts a paragraph of the plan that explains its symbols, or how to go on from a shell.
	aside = regexp.MustCompile(`^(\w+ (used the selected providers|will perform the following actions:)|You can apply this plan|Saved the plan to:|To perform exactly|───)`)
)

// textReader takes the lines of `tofu plan` in colour, in which each diagnostic has a frame.
type textReader struct {
	visit func(*message)

	framed     []string // the diagnostic so far, or nil
	inPlan     bool
	inAside    bool
	rendered   strings.Builder
	incomplete bool // a line of the plan was left out
	noChanges  bool
}

func (t *textReader) read(r io.Reader) error {
	err := bounded.Lines(r, maxLine, func(line bounded.Line) {
		if line.Cut { // no mask would recognise the first half of a secret
			t.incomplete = true
			return
		}
		raw := string(line.Text)
		t.line(colour.ReplaceAllString(raw, ""), strings.HasPrefix(raw, "\x1b"))
	})
	t.closeFrame()
	return err
}

func (t *textReader) line(text string, coloured bool) {
	inner, inFrame := strings.CutPrefix(text, "│")
	switch {
	case text == "╷" && coloured:
		t.framed, t.inPlan = []string{}, false
	case t.framed != nil && inFrame:
		t.framed = append(t.framed, strings.TrimPrefix(inner, " "))
	case t.framed != nil && text == "╵":
		t.closeFrame()
	case strings.HasPrefix(text, "Error: "), strings.HasPrefix(text, "Warning: "), strings.HasPrefix(text, "panic: "), strings.HasPrefix(text, "!!!"):
		t.inPlan = false
		t.visit(&message{Message: text})
	case t.inPlan || planStart.MatchString(text):
		t.planLine(text)
	case aside.MatchString(text) || t.inAside:
		t.inAside = text != ""
	case text != "":
		t.visit(progress(text))
	}
}

func (t *textReader) planLine(text string) {
	t.inPlan = true
	if t.inAside || aside.MatchString(text) {
		t.inAside = text != ""
		return
	}
	if t.rendered.Len() > maxRendered {
		t.incomplete = true
	} else {
		t.rendered.WriteString(text + "\n")
	}
	noChanges := strings.HasPrefix(text, "No changes. ")
	t.noChanges = t.noChanges || noChanges
	if noChanges || strings.HasPrefix(text, "Plan: ") || text == "Changes to Outputs:" {
		summary := &message{Type: "change_summary", Message: strings.TrimPrefix(text, "Changes to Outputs:")}
		summary.Changes.Operation = "plan"
		t.visit(summary)
	}
}

// text returns the rendered plan, or nothing if that is not whole.
func (t *textReader) text() string {
	if t.incomplete {
		return ""
	}
	return strings.Trim(t.rendered.String(), "\n") + "\n"
}

func progress(text string) *message {
	m := &message{Message: text}
	match := progressLine.FindStringSubmatch(text)
	if match == nil {
		return m
	}
	m.Type = map[string]string{
		"Refreshing state": "refresh_start", "Reading": "apply_start", "Still reading": "apply_progress", "Read complete": "apply_complete",
	}[match[2]]
	m.Hook.Resource.Addr = match[1]
	if m.Type != "refresh_start" {
		m.Hook.Action = "read"
	}
	return m
}

func (t *textReader) closeFrame() {
	if len(t.framed) > 0 {
		t.visit(&message{Type: "diagnostic", Diagnostic: readDiagnostic(t.framed)})
	}
	t.framed = nil
}

var (
	withLine   = regexp.MustCompile(`^  with (.+),$`)
	placeLine  = regexp.MustCompile(`^  on (.+) line (\d+)(?:, in (.+))?:$`)
	sourceLine = regexp.MustCompile(`^ *(\d+): ?(.*)$`)
)

// readDiagnostic reads what [Diagnostic.String] would write, had it wrapped its lines.
func readDiagnostic(lines []string) *diagnosticJSON {
	// A provider's summary may have several lines, and even paragraphs. It ends where the place begins.
	summaryEnd := paragraphEnd(lines, 0)
	detailStart := summaryEnd
	d := new(diagnosticJSON)
	for i := summaryEnd + 1; i < len(lines); i++ {
		if lines[i-1] == "" && (withLine.MatchString(lines[i]) || placeLine.MatchString(lines[i])) {
			summaryEnd, detailStart = i, paragraphEnd(lines, i)
			d.readPlace(lines[i:detailStart])
			break
		}
	}
	severity, summary, _ := strings.Cut(strings.Join(lines[:summaryEnd], "\n"), ": ")
	d.Severity, d.Summary = strings.ToLower(severity), strings.TrimRight(summary, "\n")
	d.Detail = strings.Trim(unwrap(lines[detailStart:]), "\n")
	return d
}

// paragraphEnd returns the position of the first empty line from start on, or the number of lines.
func paragraphEnd(lines []string, start int) int {
	if n := slices.Index(lines[start:], ""); n >= 0 {
		return start + n
	}
	return len(lines)
}

func (d *diagnosticJSON) readPlace(lines []string) {
	var source []string
	rules := 0
	for _, line := range lines {
		value, isValue := strings.CutPrefix(line, "    │ ")
		if with := withLine.FindStringSubmatch(line); with != nil {
			d.Address = with[1]
		} else if place := placeLine.FindStringSubmatch(line); place != nil {
			d.Range.Filename, d.Snippet.Context = place[1], place[3]
			d.Range.Start.Line, _ = strconv.Atoi(place[2])
		} else if code := sourceLine.FindStringSubmatch(line); code != nil {
			if source == nil {
				d.Snippet.StartLine, _ = strconv.Atoi(code[1])
			}
			source = append(source, code[2])
		} else if strings.HasPrefix(line, "    ├") {
			rules++
		} else if isValue && value == "Diff: " { // it takes values apart, and so would get a secret past any mask
			break
		} else if isValue && rules == 1 {
			traversal, statement, _ := strings.Cut(value, " ")
			d.Snippet.Values = append(d.Snippet.Values, snippetValue{traversal, statement})
		}
	}
	d.Snippet.Code = strings.Join(source, "\n")
}

// wrapWidth is the width to which OpenTofu wraps a diagnostic's detail when it has no terminal.
const wrapWidth = 75

// unwrap joins each line to the one before if its first word would not have fitted there. OpenTofu
// wraps no line that starts with a space.
func unwrap(lines []string) string {
	var text strings.Builder
	previous := ""
	for i, line := range lines {
		word, _, _ := strings.Cut(line, " ")
		switch {
		case i == 0:
		case word != "" && previous != "" && previous[0] != ' ' && utf8.RuneCountInString(previous+" "+word) >= wrapWidth:
			text.WriteByte(' ')
		default:
			text.WriteByte('\n')
		}
		text.WriteString(line)
		previous = line
	}
	return text.String()
}
