package terminal

import (
	"strings"

	"github.com/nigari-dev/nigari/internal/words"
)

// Cell is one field of a table. Its text may hold anything.
type Cell struct {
	Text  string
	Style Style
}

// Row returns plain cells.
func Row(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// Table writes rows in aligned columns under a header, less the columns that are empty
// throughout. On a terminal, the header's last column is cut to fit the window.
func (s *Screen) Table(header []string, rows [][]Cell) {
	widths := make([]int, len(header))
	for _, row := range rows {
		for i := range row {
			row[i].Text = words.Line(row[i].Text)
			widths[i] = max(widths[i], words.Width(row[i].Text))
		}
	}
	top, used := make([]Cell, len(header)), 0
	for i, title := range header {
		if widths[i] > 0 {
			top[i] = Cell{title, Faint}
			widths[i] = max(widths[i], len(title))
			used += widths[i] + len(gap)
		}
	}
	if last := len(header) - 1; s.Terminal && widths[last] > 0 {
		const least = 24 // below this a message says nothing, and is better wrapped
		columns, _ := s.Size()
		widths[last] = min(widths[last], max(least, columns-(used-widths[last]-len(gap))))
	}
	var out strings.Builder
	for _, row := range append([][]Cell{top}, rows...) {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				text := words.Clip(cell.Text, widths[i])
				line.WriteString(s.Paint(cell.Style, text) + strings.Repeat(" ", widths[i]-words.Width(text)) + gap)
			}
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	s.Print(out.String())
}

const gap = "  "

// Fit puts cells on one line of at most that many columns, and returns it with its width.
// Their texts must each be one inert line.
func (s *Screen) Fit(columns int, cells ...Cell) (line string, width int) {
	var out strings.Builder
	for _, cell := range cells {
		text := words.Clip(cell.Text, columns-width)
		out.WriteString(s.Paint(cell.Style, text))
		width += words.Width(text)
		if text != cell.Text {
			break
		}
	}
	return out.String(), width
}
