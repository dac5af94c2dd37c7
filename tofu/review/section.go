package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/diffmarks"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	// leastBody is the least of a long section that is worth showing.
	leastBody = 400
	// cutRoom is kept for the line that ends a shortened section.
	cutRoom = 60
)

// section is one Workspace's folded text. Its body is whole lines.
type section struct{ title, body, fence string }

func newSection(who string, r workspace.Result) section {
	title := "<code>" + who + "</code>: " + verb(r)
	if r.Plan != nil && r.Plan.ID != "" {
		title = "<code>" + who + "</code>: plan <code>" + plain(r.Plan.ID) + "</code>"
	}
	var parts []string
	for _, warning := range r.Warnings {
		parts = append(parts, "Warning: "+warning)
	}
	if len(r.Placeholders) > 0 {
		parts = append(parts, "Planned with a placeholder, which is never applied, for: "+strings.Join(r.Placeholders, ", "))
	} else if r.Provisional {
		parts = append(parts, "Provisional: this rests on outputs that a parent has yet to produce.")
	}
	if r.Diff == "" && (r.Outcome != workspace.Unchanged || knownDrift(r)) || r.Outcome == workspace.Failed {
		parts = append(parts, r.Message)
	}
	parts = append(parts, symbolsFirst(r.Diff))

	var body strings.Builder
	for _, part := range parts {
		part = strings.Trim(words.Inert(part), "\n")
		if part != "" {
			body.WriteString("\n" + part + "\n")
		}
	}
	return section{title, strings.TrimPrefix(body.String(), "\n"), fenceFor(body.String())}
}

// symbolsFirst puts each change's mark in the first column, where it is coloured.
func symbolsFirst(diff string) string {
	var text strings.Builder
	marks := diffmarks.Of(diff)
	for i, line := range slices.Collect(strings.Lines(diff)) {
		rest := strings.TrimLeft(line, " ")
		switch marks[i] {
		case diffmarks.Added, diffmarks.Removed, diffmarks.Changed:
			line = rest[:1] + line[:len(line)-len(rest)] + rest[1:]
		case diffmarks.Replaced:
			line = "! " + line
		}
		text.WriteString(line)
	}
	return text.String()
}

// fenceFor returns a fence that no line of the text can close.
func fenceFor(text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}

func (s section) around(body, after string) string {
	return fmt.Sprintf("\n<details><summary>%s</summary>\n\n%sdiff\n%s%[2]s\n%[4]s\n</details>\n", s.title, s.fence, body, after)
}

func (s section) frame() int { return len(s.around("", "")) }
func (s section) size() int  { return s.frame() + len(s.body) }
func (s section) least() int { return min(s.size(), s.frame()+cutRoom+leastBody) }

// within returns the section in room bytes, which are no fewer than its least.
func (s section) within(room int) string {
	if s.size() <= room {
		return s.around(s.body, "")
	}
	kept := strings.LastIndexByte(s.body[:room-s.frame()-cutRoom], '\n') + 1
	return s.around(s.body[:kept], "\n**"+words.Count(strings.Count(s.body[kept:], "\n"), "more line")+" cut.**\n")
}

// share returns the room of each of the first sections, for as many as fit.
func share(sections []section, room int) []int {
	var shares, order []int
	for i, s := range sections {
		if s.least() > room {
			break
		}
		shares, order, room = append(shares, s.least()), append(order, i), room-s.least()
	}
	wants := func(i int) int { return sections[i].size() - shares[i] }
	slices.SortStableFunc(order, func(a, b int) int { return wants(a) - wants(b) })
	for n, i := range order {
		more := min(wants(i), room/(len(order)-n))
		shares[i], room = shares[i]+more, room-more
	}
	return shares
}
