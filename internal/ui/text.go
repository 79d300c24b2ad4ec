// Package ui shows plans, runs and their outcomes to people.
package ui

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Clean makes text safe to print on a terminal: control characters, which could move the cursor or
// reorder the line, are written out as escapes. Line breaks stay.
func Clean(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\n' || !unicode.IsControl(r) && !unicode.Is(unicode.Bidi_Control, r) {
			out.WriteRune(r)
			continue
		}
		quoted := strconv.QuoteRuneToASCII(r)
		out.WriteString(quoted[1 : len(quoted)-1])
	}
	return out.String()
}

// Line is Clean for text that must stay on one line.
func Line(text string) string { return strings.ReplaceAll(Clean(text), "\n", `\n`) }

// Printf prints text that may hold a user's words. A terminal that cannot be written to is no
// reason to stop a run, so errors are dropped.
func Printf(w io.Writer, format string, args ...any) {
	_, _ = io.WriteString(w, Clean(fmt.Sprintf(format, args...)))
}

// Table prints rows in aligned columns, indented by two spaces.
func Table(w io.Writer, rows [][]string) {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Line(cell)
		}
		_, _ = io.WriteString(columns, "  "+strings.Join(cells, "\t")+"\n")
	}
	_ = columns.Flush()
	for line := range strings.Lines(out.String()) {
		Printf(w, "%s\n", strings.TrimRight(line, " \n"))
	}
}

// ShellWord quotes text so that a POSIX shell reads it as one word, and expands nothing in it.
func ShellWord(text string) string {
	plain := func(r rune) bool {
		return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./:=@%+,", r))
	}
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
