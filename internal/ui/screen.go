package ui

import (
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Tone is how a piece of text is coloured. Colour only ever repeats what the words say.
type Tone string

// The tones, as ANSI attributes.
const (
	Plain  Tone = ""
	Bold   Tone = "1"
	Faint  Tone = "2"
	Red    Tone = "31"
	Green  Tone = "32"
	Yellow Tone = "33"
)

// Screen is an output, and what it can show.
type Screen struct {
	out io.Writer
	// Live is set for a terminal that can move its cursor.
	Live   bool
	colour bool
	fd     int
}

// ScreenOf honours NO_COLOR and TERM=dumb.
func ScreenOf(out io.Writer) Screen {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return Screen{out: out}
	}
	return Screen{out: out, Live: true, colour: os.Getenv("NO_COLOR") == "", fd: int(file.Fd())}
}

// Size is the terminal's as it is now, or 80 by 24 where there is none to measure.
func (s Screen) Size() (width, height int) {
	if s.Live {
		if width, height, err := term.GetSize(s.fd); err == nil && width > 0 && height > 0 {
			return width, height
		}
	}
	return 80, 24
}

// Paint cleans one line of text, and colours it if the screen takes colour.
func (s Screen) Paint(tone Tone, text string) string {
	if !s.colour || tone == Plain {
		return Line(text)
	}
	return "\x1b[" + string(tone) + "m" + Line(text) + "\x1b[0m"
}

// Println prints one line in a tone.
func (s Screen) Println(tone Tone, text string) { s.write(s.Paint(tone, text) + "\n") }

// Prose prints text after a lead, such as a bullet, wrapped to the terminal.
func (s Screen) Prose(lead, text string) { s.write(s.wrap(Line(lead), text)) }

// wrap fits text to the terminal. A file or a pipe gets whole sentences.
func (s Screen) wrap(lead, text string) string {
	if !s.Live {
		return lead + Line(text) + "\n"
	}
	width, _ := s.Size()
	return strings.Join(Wrap(lead, text, width), "\n") + "\n"
}

// Wrap breaks text between words, and aligns its lines after a lead that is clean already.
func Wrap(lead, text string, width int) []string {
	const widest, leastRoom = 120, 24
	indent := ansi.StringWidth(lead)
	if width-indent < leastRoom {
		indent = 4
	}
	var done []string
	line := lead
	for i, word := range strings.Split(Line(text), " ") {
		switch {
		case i == 0:
			line += word
		case ansi.StringWidth(line+" "+word) >= min(width, widest):
			done, line = append(done, line), strings.Repeat(" ", indent)+word
		default:
			line += " " + word
		}
	}
	return append(done, line)
}

// write drops errors, as Printf does.
func (s Screen) write(text string) { _, _ = io.WriteString(s.out, text) }
