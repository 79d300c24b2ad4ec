package review

import (
	"fmt"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/phrase"
	"splitter/internal/ui"
	"splitter/plan"
	"splitter/runbook"
)

// diagram has a row for each stack, so it grows downwards and fits any width. Each stack that publishes links
// has one rail beside the rows, which stops at its readers. So a link is counted once, however many read it.
type diagram struct {
	Rows []stackRow
	// Dense is set when there are too many rails for each to show its number.
	Dense bool
}

type stackRow struct {
	Stack
	Rails []rail
	// Holds counts the resources that it ends with, by type: the data stores, and then the commonest.
	Holds string
	// ReadsFrom are the flows into the stack.
	ReadsFrom []Flow
	// Filled is the share of the resource limit that the stack ends with, and Own that without its links, in hundredths.
	Filled, Own float64
}

// rail is the piece of one publisher's rail that runs through one row.
type rail struct {
	// Up and Down say how it goes on from the row: forward, back, or not at all.
	Up, Down         string
	Publishes, Reads bool
}

func draw(s Summary) diagram {
	const mostNumberedRails = 12
	share := func(n int) float64 { return min(100, float64(100*n)/plan.MaxResources) }
	var d diagram
	for _, stack := range s.Stacks {
		d.Rows = append(d.Rows, stackRow{
			Stack: stack, ReadsFrom: keep(s.Flows, func(f Flow) bool { return f.Reader == stack.Name }),
			Holds:  mainTypes(keep(s.Resources, func(r runbook.Resource) bool { return r.To == stack.Name && !r.Absent })),
			Filled: share(stack.QuotaAfter), Own: share(stack.QuotaAfter - stack.Links),
		})
	}
	for publisher, stack := range s.Stacks {
		if stack.Links > 0 {
			d.layRail(publisher)
		}
	}
	d.Dense = len(d.Rows[0].Rails) > mostNumberedRails
	return d
}

func mainTypes(resources []runbook.Resource) string {
	const most = 3
	types := byType(resources)
	slices.SortStableFunc(types, func(a, b []runbook.Resource) int { return len(b) - len(a) })
	isStore := func(same []runbook.Resource) bool { return catalog.DataStore(same[0].Type) }
	types = append(keep(types, isStore), slices.DeleteFunc(types, isStore)...)
	var parts []string
	rest := len(resources)
	for _, same := range types[:min(most, len(types))] {
		parts, rest = append(parts, fmt.Sprint(len(same), "\u00a0", ui.ShortType(same[0].Type))), rest-len(same)
	}
	if rest > 0 {
		parts = append(parts, phrase.Count(rest, "other"))
	}
	return strings.Join(parts, ", ")
}

func (d diagram) layRail(publisher int) {
	reads := func(row stackRow) bool {
		return slices.ContainsFunc(row.ReadsFrom, func(f Flow) bool { return f.Producer == d.Rows[publisher].Name })
	}
	first, last := publisher, publisher
	for i, row := range d.Rows {
		if reads(row) {
			first, last = min(first, i), max(last, i)
		}
	}
	below := func(row int) string {
		switch {
		case row < first || row >= last:
			return ""
		case row < publisher:
			return "back"
		}
		return "forward"
	}
	for i, row := range d.Rows {
		d.Rows[i].Rails = append(d.Rows[i].Rails, rail{Up: below(i - 1), Down: below(i), Publishes: i == publisher, Reads: reads(row)})
	}
}
