package planner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
)

// Console is the Terminal of a real person.
type Console struct {
	In  io.Reader
	Out io.Writer
	// NoColour follows NO_COLOR, which Bubble Tea only honours when it is set to 1 or true.
	NoColour bool
}

// Show runs one program for the whole visit, so that no key typed ahead is lost between screens.
func (c Console) Show(ctx context.Context, first *Screen) (Outcome, error) {
	w := newWindow(first)
	if c.NoColour {
		w.setAccent(lipgloss.NewStyle().Bold(true))
	}
	_, err := tea.NewProgram(w, tea.WithContext(ctx), tea.WithInput(c.In), tea.WithOutput(c.Out), tea.WithoutSignalHandler()).Run()
	switch {
	case ctx.Err() != nil, errors.Is(err, tea.ErrInterrupted):
		return Outcome{Action: Quit}, nil
	case err != nil:
		return Outcome{}, fmt.Errorf("show the planner: %w", err)
	}
	return w.outcome, nil
}

// window turns keys into calls on a screen, and draws its frame with huh's fields.
type window struct {
	screen        *Screen
	field         *huh.Input
	styles        *huh.Styles
	width, height int
	outcome       Outcome
	ended         bool
}

func newWindow(first *Screen) *window {
	w := &window{styles: huh.ThemeBase(true), width: 80, height: 24}
	w.styles.Focused.Base = lipgloss.NewStyle()
	// The terminal's own cyan reads well on any background.
	w.setAccent(lipgloss.NewStyle().Foreground(lipgloss.Cyan).Bold(true))
	w.open(first)
	return w
}

func (w *window) setAccent(accent lipgloss.Style) {
	focused := &w.styles.Focused
	focused.SelectSelector, focused.SelectedOption, focused.TextInput.Prompt = accent.SetString("> "), accent, accent
}

// Theme makes the window the theme of its fields.
func (w *window) Theme(bool) *huh.Styles { return w.styles }

func (w *window) open(s *Screen) {
	if s == w.screen {
		return
	}
	if s.Outcome != nil {
		w.outcome, w.ended = *s.Outcome, true
		return
	}
	typed, prompt := s.typed, "Filter: "
	if s.Answer != nil {
		prompt = "Name: "
	}
	w.screen, w.field = s, huh.NewInput().Prompt(prompt).Value(&typed)
	w.field.WithTheme(w).Focus()
}

func (w *window) Init() tea.Cmd { return nil }

func (w *window) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if w.ended {
		return w, tea.Quit
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			w.width, w.height = msg.Width, msg.Height
		}
	case tea.PasteMsg:
		w.edit(msg)
	case tea.KeyPressMsg:
		w.press(msg)
	}
	if w.ended {
		return w, tea.Quit
	}
	return w, nil
}

func (w *window) press(key tea.KeyPressMsg) {
	switch s := w.screen; key.String() {
	case "ctrl+c":
		w.outcome, w.ended = Outcome{Action: Quit}, true
	case "enter", "ctrl+j":
		w.open(s.Enter())
	case "esc":
		w.open(s.Escape())
	case "tab":
		w.open(s.Expand())
	case "up", "ctrl+p":
		s.Step(-1)
	case "down", "ctrl+n":
		s.Step(1)
	case "pgup":
		s.Step(-w.height / 2)
	case "pgdown":
		s.Step(w.height / 2)
	default:
		if s.takesText() {
			w.edit(key)
		} else {
			w.open(s.Press(key.String()))
		}
	}
}

// edit drops the field's commands, which only blink the cursor or read the clipboard.
func (w *window) edit(msg tea.Msg) {
	if w.screen.takesText() {
		w.field.Update(msg)
		typed, _ := w.field.GetValue().(string)
		w.screen.Type(typed)
	}
}

func (w *window) View() tea.View {
	f := w.screen.frame(w.width, w.height)
	bold, faint := lipgloss.NewStyle().Bold(true), lipgloss.NewStyle().Faint(true)
	out := append([]string{bold.Render(f.title), ""}, f.head...)
	if len(f.head) > 0 {
		out = append(out, "")
	}
	if w.screen.takesText() {
		out = append(out, w.field.WithWidth(w.width).View())
	}
	out = append(out, w.menu(f)...)
	out = append(append(append(out, faint.Render(f.rule)), f.detail...), faint.Render(f.help))
	view := tea.NewView(strings.Join(out, "\n"))
	view.AltScreen = true
	return view
}

// menu hands huh only the rows in view: it draws every option it has, several times for each key.
func (w *window) menu(f frame) []string {
	rows := make([]string, f.menuHeight)
	if len(f.rows) == 0 {
		return rows
	}
	options := make([]huh.Option[int], len(f.rows))
	for i, row := range f.rows {
		options[i] = huh.NewOption(row, i)
	}
	menu := huh.NewSelect[int]().Value(&f.cursor).Height(len(f.rows))
	menu.WithTheme(w).WithWidth(w.width).Focus()
	copy(rows, strings.Split(menu.Options(options...).View(), "\n"))
	return rows
}
