package notify

// Both chats get text in elements that they never read as markup: Slack's rich text, and an Adaptive
// Card's TextRun. So nothing that a module or a manifest says can format, link or mention.

import (
	"fmt"

	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/review"
)

// A chat's message lists so many Workspaces, and has so much of OpenTofu's words.
const (
	mostListed = 20
	mostQuoted = 1500
)

type object = map[string]any

// summary holds nothing but names that are valid, and so no markup.
func summary(m Message) string {
	phrases := map[manifest.NotificationEvent][2]string{
		manifest.OnFailed:           {"failed", "failed, with one cause"},
		manifest.OnRecovered:        {"has recovered", "have recovered"},
		manifest.OnDrifted:          {"has drifted", "have drifted"},
		manifest.OnAwaitingApproval: {"waits for approval", "wait for approval"},
		manifest.OnChecksFailed:     {"fails a check", "fail a check"},
		manifest.OnApplied:          {"was applied", "were applied"},
	}[m.Type]
	distinct := map[manifest.Key]bool{}
	for _, e := range m.Events {
		distinct[e.Workspace] = true
	}
	key := m.Events[0].Workspace
	if len(distinct) == 1 {
		return fmt.Sprintf("%s in %s %s", key.Name, key.Namespace, phrases[0])
	}
	return fmt.Sprintf("%d Workspaces in %s %s", len(distinct), key.Namespace, phrases[1])
}

// line is a Workspace in a chat's list. One with no name counts the rest.
type line struct{ name, url, rest string }

// outline returns a message's list, and what it quotes.
func outline(m Message) (lines []line, quote string) {
	for _, e := range m.Events[:min(len(m.Events), mostListed)] {
		l := line{name: e.Workspace.Name, url: e.URL}
		if changes := review.Changes(e.Plan); changes != "" {
			l.rest = "  " + changes
		}
		lines = append(lines, l)
	}
	if c := m.Events[0].Commit; c != nil && c.PullRequest != 0 {
		lines = append(lines, line{fmt.Sprint("pull request ", c.PullRequest), c.PullRequestURL, " by " + c.Author})
	} else if c != nil {
		lines = append(lines, line{fmt.Sprintf("commit %.12s", c.ID), c.URL, " by " + c.Author})
	}
	if more := len(m.Events) - mostListed; more > 0 {
		lines = append(lines, line{rest: fmt.Sprintf("and %d more", more)})
	}
	if m.Type == manifest.OnFailed || len(m.Events) == 1 && m.Type != manifest.OnApplied {
		quote = words.Clip(words.Inert(m.Events[0].Message), mostQuoted)
	}
	return lines, quote
}

func render(m Message, format manifest.NotificationFormat) any {
	switch format {
	case manifest.FormatSlack:
		return forSlack(m)
	case manifest.FormatTeams:
		return forTeams(m)
	}
	return m
}

func forSlack(m Message) object {
	part := func(kind string, elements ...object) object { return object{"type": kind, "elements": elements} }
	parts := []object{part("rich_text_section", object{"type": "text", "text": m.Summary, "style": object{"bold": true}})}
	lines, quote := outline(m)
	for _, l := range lines {
		elements := []object{{"type": "text", "text": l.name + l.rest}}
		if l.url != "" {
			elements = []object{{"type": "link", "url": l.url, "text": l.name}, {"type": "text", "text": l.rest + " "}}
		}
		parts = append(parts, part("rich_text_section", elements...))
	}
	if quote != "" {
		parts = append(parts, part("rich_text_preformatted", object{"type": "text", "text": quote}))
	}
	return object{"text": m.Summary, "mrkdwn": false, "unfurl_links": false, "blocks": []object{part("rich_text", parts...)}}
}

func forTeams(m Message) object {
	block := func(runs ...object) object { return object{"type": "RichTextBlock", "inlines": runs} }
	body := []object{block(object{"type": "TextRun", "text": m.Summary, "weight": "Bolder"})}
	lines, quote := outline(m)
	for _, l := range lines {
		name := object{"type": "TextRun", "text": l.name}
		if l.url != "" {
			name["selectAction"] = object{"type": "Action.OpenUrl", "url": l.url}
		}
		body = append(body, block(name, object{"type": "TextRun", "text": l.rest}))
	}
	if quote != "" {
		body = append(body, block(object{"type": "TextRun", "text": quote, "fontType": "Monospace"}))
	}
	card := object{"type": "AdaptiveCard", "version": "1.2", "body": body}
	return object{"type": "message", "attachments": []object{{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}}}
}
