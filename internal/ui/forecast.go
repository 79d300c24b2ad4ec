package ui

import (
	"fmt"
	"io"
	"strings"

	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/plan"
)

// Forecast prints how a pending template fares once the split is done.
func Forecast(w io.Writer, file string, f *migrate.Forecast) {
	Printf(w, "\nAfter the split, %s (%s) would use:\n", Line(file), phrase.Count(f.Resources, "resource"))
	rows := [][]string{{"LAYER"}}
	for i, s := range f.Stacks {
		row := []string{s.Layer}
		for _, q := range s.Quotas {
			row = append(row, fmt.Sprintf("%d/%d", q.Used, q.Limit))
			if i == 0 {
				rows[0] = append(rows[0], strings.ToUpper(strings.Fields(q.What)[0]))
			}
		}
		rows = append(rows, row)
	}
	Table(w, rows)
	arrivals(w, "New in it", "to", f.Added)
	arrivals(w, "Gone from it", "from", f.Removed)
	Notes(w, "A deploy will refuse it, unless --allow-delete names each of these", f.Losses)
	if f.Fits && f.Estimated {
		Printf(w, "Whether it will fit cannot be known: a transform may add more to the source than is counted here.\n")
	} else if f.Fits {
		Printf(w, "It will fit.\n")
	}
}

func arrivals(w io.Writer, heading, direction string, list []plan.Arrival) {
	if len(list) == 0 {
		return
	}
	Printf(w, "%s:\n", heading)
	var rows [][]string
	for _, a := range list {
		rows = append(rows, []string{a.ID, ShortType(a.Type), withReason(direction+" "+a.Layer, a.Why)})
	}
	Table(w, rows)
}
