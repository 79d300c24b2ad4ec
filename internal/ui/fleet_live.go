package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"splitter/internal/fleet"
)

// FleetTable shows a fleet command as it goes: on a terminal as one table that is drawn over and
// over, and elsewhere as a line for each change.
type FleetTable struct {
	mu     sync.Mutex
	screen Screen
	began  time.Time
	rows   []fleet.Result
	// drawn counts the table's lines above the cursor. timer is nil while the table is hidden.
	drawn int
	timer *time.Timer
}

// NewFleetTable writes to out.
func NewFleetTable(out io.Writer) *FleetTable {
	return &FleetTable{screen: ScreenOf(out), began: time.Now()}
}

// Show takes the news of one environment.
func (t *FleetTable) Show(result fleet.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.IndexFunc(t.rows, func(row fleet.Result) bool { return row.Name == result.Name })
	if at < 0 {
		at, t.rows = len(t.rows), append(t.rows, fleet.Result{State: fleet.Waiting})
	}
	changed := t.rows[at].State != result.State || t.rows[at].Detail != result.Detail
	t.rows[at] = result
	if t.screen.Live && t.timer == nil {
		t.timer = time.AfterFunc(redrawEvery, t.tick)
	} else if !t.screen.Live && changed {
		t.screen.Println(Plain, fmt.Sprintf("%7s  %s: %s", clock(time.Since(t.began)),
			result.Name, strings.TrimSuffix(string(result.State)+", "+fleetNews(result), ", ")))
	}
}

func fleetNews(result fleet.Result) string {
	if len(result.Problems) > 0 {
		return result.Problems[0].What
	}
	return result.Detail
}

// Hide takes the table off the terminal until there is news, so that something else can be printed.
func (t *FleetTable) Hide() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
	}
	t.timer = nil
	t.replace(nil)
}

func (t *FleetTable) tick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.replace(t.lines(t.screen.Size()))
		t.timer.Reset(redrawEvery)
	}
}

func (t *FleetTable) replace(lines []string) {
	var out strings.Builder
	out.WriteString(eraseAbove(t.drawn))
	for _, line := range lines {
		out.WriteString(line + "\n")
	}
	t.drawn = len(lines)
	t.screen.write(out.String())
}

// lines fit the screen. Where the fleet does not, what is running or in trouble is shown first.
func (t *FleetTable) lines(width, height int) []string {
	rows := slices.Clone(t.rows)
	if room := max(height-2, 0); len(rows) > room {
		slices.SortStableFunc(rows, func(a, b fleet.Result) int { return urgency(b) - urgency(a) })
		rows = rows[:room]
	}
	var cells [][]string
	for _, row := range rows {
		cells = append(cells, []string{row.Group, row.Name, string(row.State), fleetNews(row)})
	}
	var table strings.Builder
	Table(&table, cells)
	var lines []string
	for line := range strings.Lines(table.String()) {
		tone := []Tone{Green, Faint, Yellow, Red, Plain}[urgency(rows[len(lines)])]
		lines = append(lines, t.screen.Paint(tone, ansi.Truncate(strings.TrimSuffix(line, "\n"), width-1, "")))
	}
	return append(lines, t.screen.Paint(Bold, ansi.Truncate(clock(time.Since(t.began))+"  "+fleet.Tally(t.rows), width-1, "")))
}

func urgency(result fleet.Result) int {
	switch {
	case result.State == fleet.Running:
		return 4
	case result.State == fleet.Held, result.State == fleet.Paused:
		return 2
	case len(result.Problems) > 0:
		return 3
	case result.State == fleet.Waiting:
		return 1
	}
	return 0
}
