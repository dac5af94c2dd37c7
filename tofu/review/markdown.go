// Package review turns the plans of a report into what a pull request needs: a comment for people,
// in the Markdown of GitHub and GitLab, and a file of [Plans] with which exactly those are applied.
//
// Text from a module or a manifest appears only as code, so it can neither end a block, nor
// link, nor mention anyone.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	// DefaultLimit leaves a job room for words of its own within GitHub's 65,536 characters.
	DefaultLimit = 60_000
	// MinLimit is the least limit that [Markdown] can keep to.
	MinLimit = 2_000
	// noticeRoom is kept for saying what was cut.
	noticeRoom = 300
)

// Markdown returns a report in at most limit bytes: totals, the changes to guards, a table of
// the Workspaces that are not idle, and a folded section for each. Failures and deletions come first,
// and so are the last to be left out. Short sections stay whole, and long ones share the rest evenly.
func Markdown(report workspace.Report, name func(manifest.Key) string, limit int) string {
	guards := guardsSection(report.Guards(), limit/4)
	notable := slices.DeleteFunc(slices.Clone(report), func(r workspace.Result) bool {
		idle := r.Outcome == workspace.Unchanged || r.Outcome == workspace.NoChanges || r.Outcome == workspace.Stored
		return idle && len(r.Warnings) == 0 && !r.Provisional && !knownDrift(r)
	})
	slices.SortStableFunc(notable, func(a, b workspace.Result) int { return cmp.Compare(urgency(b), urgency(a)) })

	var text strings.Builder
	text.WriteString("### Plan: " + totals(report) + "\n" + guards)
	var sections []section
	rowsCut := 0
	for i, r := range notable {
		if i == 0 {
			text.WriteString("\n| Workspace | Result | Changes | Note |\n|---|---|---|---|\n")
		}
		who := plain(name(r.Key))
		if r.Outcome == workspace.Stored {
			who = plain("namespace " + r.Key.Namespace)
		}
		row := fmt.Sprintf("| `%s` | %s | %s | %s |\n", who, verb(r), Changes(r.Plan), note(r))
		if rowsCut > 0 || text.Len()+len(row) > limit/2 {
			rowsCut++
		} else {
			text.WriteString(row)
		}
		if s := newSection(who, r); s.body != "" {
			sections = append(sections, s)
		}
	}

	shares, shortened := share(sections, limit-noticeRoom-text.Len()), 0
	for i, room := range shares {
		if room < sections[i].size() {
			shortened++
		}
		text.WriteString(sections[i].within(room))
	}
	text.WriteString(notice(limit, rowsCut, shortened, len(sections)-len(shares)))
	return text.String()
}

// guardsSection lists changes to guards, unfolded, in at most room bytes.
func guardsSection(changes []workspace.GuardChange, room int) string {
	if len(changes) == 0 {
		return ""
	}
	var lines strings.Builder
	for _, c := range changes {
		lines.WriteString(words.Clip(words.Line(c.String()), 400) + "\n")
	}
	heading := "\n**" + words.Count(len(changes), "change") + " to guards:**\n\n"
	body, fence, cut := lines.String(), fenceFor(lines.String()), ""
	room -= len(heading) + 2*len(fence) + cutRoom
	if len(body) > room {
		kept := strings.LastIndexByte(body[:max(room, 0)], '\n') + 1
		body, cut = body[:kept], "\n**"+words.Count(strings.Count(body[kept:], "\n"), "more line")+" cut.**\n"
		fence = fenceFor(body)
	}
	return heading + fence + "\n" + body + fence + "\n" + cut
}

func urgency(r workspace.Result) int {
	switch {
	case r.Outcome == workspace.Failed:
		return 3
	case r.Pruned || r.Plan != nil && r.Plan.Destroy > 0:
		return 2
	case r.Diff != "":
		return 1
	}
	return 0
}

func verb(r workspace.Result) string { return plain(VerbOf(r)) }

func totals(report workspace.Report) string {
	var verbs []string
	counts := map[string]int{}
	for _, r := range report {
		if r.Outcome == workspace.Stored {
			continue
		}
		counts[verb(r)]++
		if counts[verb(r)] == 1 {
			verbs = append(verbs, verb(r))
		}
	}
	slices.Sort(verbs)
	for i, v := range verbs {
		verbs[i] = fmt.Sprint(counts[v], " ", v)
	}
	return cmp.Or(strings.Join(verbs, ", "), "no Workspace to run")
}

func note(r workspace.Result) string {
	var notes []string
	if r.Pruned {
		notes = append(notes, "**will be pruned**")
	}
	if r.Provisional {
		notes = append(notes, "provisional")
	}
	if n := undoingDrift(r); n > 0 {
		notes = append(notes, "undoes drift in "+words.Count(n, "resource"))
	}
	switch {
	case r.Reason == manifest.ReasonAwaitingApproval:
		notes = append(notes, "needs approval")
	case r.Reason != "" && r.Reason != manifest.ReasonPending && r.Outcome != workspace.NoChanges:
		notes = append(notes, "`"+plain(string(r.Reason))+"`")
	}
	if len(r.Warnings) > 0 {
		notes = append(notes, words.Count(len(r.Warnings), "warning"))
	}
	return strings.Join(notes, ", ")
}

func undoingDrift(r workspace.Result) (n int) {
	for _, change := range r.Changes {
		if change.UndoesDrift {
			n++
		}
	}
	return n
}

func notice(limit, rows, shortened, omitted int) string {
	var cuts []string
	if rows > 0 {
		cuts = append(cuts, words.Count(rows, "row")+" of the table left out")
	}
	if shortened > 0 {
		cuts = append(cuts, words.Count(shortened, "section")+" shortened")
	}
	if omitted > 0 {
		cuts = append(cuts, words.Count(omitted, "section")+" left out")
	}
	if cuts == nil {
		return ""
	}
	return fmt.Sprintf("\n**Cut to fit %d bytes:** %s. `nigari plan` without `-o markdown` shows everything.\n", limit, strings.Join(cuts, ", "))
}

// plain keeps the characters that names and IDs are made of, which are safe in code and in HTML.
func plain(word string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("-_./ ", r) {
			return r
		}
		return '?'
	}, word)
}
