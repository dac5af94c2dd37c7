package cli

import (
	"strings"

	"github.com/nigari-dev/nigari/internal/mask"
)

// heredoc is a multi-line string in a rendered plan. It holds the lines of both the old and the new text.
type heredoc []heredocLine

type heredocLine struct {
	margin, text string
	hidden       []bool // for each byte of text, or nil if none is
}

// write also hides a secret that runs over several lines, as one does that yamlencode has folded.
func (h heredoc) write(out *strings.Builder, hide func(string) string) {
	if len(h) > 1 {
		h.findSecrets("+", hide)
		h.findSecrets("-", hide)
	}
	for _, line := range h {
		writeLine(out, line.margin+hide(line.covered()))
	}
}

// findSecrets searches the text that is left without the lines that have a symbol.
func (h heredoc) findSecrets(without string, hide func(string) string) {
	var lines []*heredocLine
	var texts []string
	for i := range h {
		if !strings.Contains(h[i].margin, without) {
			lines, texts = append(lines, &h[i]), append(texts, h[i].text)
		}
	}
	whole := strings.Join(texts, "\n")
	hidden := hiddenBytes(whole, hide(whole))
	if hidden == nil {
		return
	}
	for _, line := range lines {
		if line.hidden == nil {
			line.hidden = make([]bool, len(line.text))
		}
		for i := len(line.text) - len(strings.TrimLeft(line.text, " \t")); i < len(line.text); i++ {
			line.hidden[i] = line.hidden[i] || hidden[i]
		}
		hidden = hidden[min(len(line.text)+1, len(hidden)):]
	}
}

// hiddenBytes tells which bytes of text are missing from masked, or returns nil if none is. Where what
// is left fits in several places it takes the first, which shows no text that masked does not.
func hiddenBytes(text, masked string) []bool {
	pieces := strings.Split(masked, mask.Hidden)
	if masked == text || len(pieces) == 1 {
		return nil
	}
	hidden := make([]bool, len(text))
	for i := range hidden {
		hidden[i] = true
	}
	at := 0
	for i, piece := range pieces {
		find := strings.Index
		if i == len(pieces)-1 {
			find = strings.LastIndex
		}
		if n := find(text[at:], piece); n >= 0 {
			clear(hidden[at+n : at+n+len(piece)])
			at = min(at+n+len(piece)+1, len(text)) // a secret has at least one byte
		}
	}
	return hidden
}

func (l heredocLine) covered() string {
	if l.hidden == nil {
		return l.text
	}
	var text strings.Builder
	for i, hidden := range l.hidden {
		if !hidden {
			text.WriteByte(l.text[i])
		} else if i == 0 || !l.hidden[i-1] {
			text.WriteString(mask.Hidden)
		}
	}
	return text.String()
}
