package planner

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"splitter/internal/ui"
)

const (
	// cursorWidth is the room that the menu's marker takes.
	cursorWidth = 2
	leastMenu   = 3
	leastDetail = 5
)

// frame is a screen cut to a terminal's size. All of its text is safe to print.
type frame struct {
	title string
	head  []string
	// rows are the choices in view, padded to a steady height, and cursor is one of them or -1.
	rows       []string
	menuHeight int
	cursor     int
	rule       string
	detail     []string
	help       string
}

func (s *Screen) frame(width, height int) frame {
	f := frame{title: cut(s.Title, width), cursor: -1, help: cut(s.help(), width)}
	for _, line := range s.Table {
		f.head = append(f.head, cut(line, width))
	}
	if len(s.Table) > 0 && len(s.Body) > 0 {
		f.head = append(f.head, "")
	}
	f.head = append(f.head, wrap(s.Body, width)...)
	// The title, the rule and the help take a line each, and a blank one follows the title and the head.
	room := height - 4 - min(1, len(f.head))
	if s.takesText() {
		room--
	}
	f.head = clip(f.head, room-min(leastMenu, len(s.Choices))-2, "")
	room -= len(f.head)
	f.menuHeight = min(len(s.Choices), max(room-max(leastDetail, room/3), min(room-2, 9), 1))

	shown := s.shown()
	s.top = max(min(s.top, s.cursor), s.cursor-f.menuHeight+1, 0)
	for i := s.top; i < min(len(shown), s.top+f.menuHeight); i++ {
		f.rows, f.cursor = append(f.rows, s.row(shown[i], width-cursorWidth)), s.cursor-s.top
	}
	position := ""
	if len(shown) > f.menuHeight {
		position = fmt.Sprintf(" %d of %d ──", s.cursor+1, len(shown))
	}
	f.rule = strings.Repeat("─", max(0, width-ansi.StringWidth(position))) + position
	room = max(0, room-f.menuHeight)
	detail := s.detail()
	f.detail = clip(wrap(detail[:min(len(detail), room+1)], width), room, " Tab shows all")
	f.detail = append(f.detail, make([]string, room-len(f.detail))...)
	return f
}

// row puts a choice's label on the left and its note on the right.
func (s *Screen) row(c *Choice, width int) string {
	label := c.Label
	if s.Choices[len(s.Choices)-1].Key != "" {
		label = fmt.Sprintf("%1s  %s", c.Key, label)
	}
	if c.Note == "" {
		return cut(label, width)
	}
	note := cut(c.Note, width/2)
	label = squeeze(label, width-ansi.StringWidth(note)-2)
	return label + strings.Repeat(" ", max(0, width-ansi.StringWidth(label+note))) + note
}

func (s *Screen) help() string {
	keys := []string{"↑↓ choose", "enter pick", "tab details"}
	switch {
	case s.Answer != nil:
		keys = []string{"enter go on"}
	case s.Search:
		keys = append([]string{"type to filter"}, keys...)
	}
	if s.Back != nil {
		keys = append(keys, "esc back")
	}
	return strings.Join(append(keys, "ctrl+c quit"), " · ")
}

func cut(text string, width int) string { return ansi.Truncate(ui.Line(text), max(1, width), "…") }

// squeeze cuts from the middle, since long logical ids often differ only at the end.
func squeeze(text string, width int) string {
	text = ui.Line(text)
	if over := ansi.StringWidth(text) - width; over > 0 {
		text = ansi.Truncate(text, width/3, "") + ansi.TruncateLeft(text, width/3+over+1, "…")
	}
	return cut(text, width)
}

// wrap breaks paragraphs into lines. One that is indented continues a little further in.
func wrap(paragraphs []string, width int) []string {
	var out []string
	for _, paragraph := range paragraphs {
		text := strings.TrimLeft(paragraph, " ")
		indent := paragraph[:len(paragraph)-len(text)]
		for i, line := range strings.Split(ansi.Wrap(ui.Line(text), max(1, width-2*len(indent)), ""), "\n") {
			out = append(out, strings.Repeat(indent, min(i+1, 2))+line)
		}
	}
	return out
}

// clip keeps as many lines as there is room for, and marks it if more follow.
func clip(text []string, room int, hint string) []string {
	if room = max(room, 0); len(text) <= room {
		return text
	}
	if room == 0 {
		return nil
	}
	return append(text[:room-1:room-1], "…"+hint)
}
