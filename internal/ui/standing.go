package ui

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"splitter/internal/health"
	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/runbook"
)

// Standing prints where a run stands: the stacks, what has no owner, and what to do next.
func Standing(w io.Writer, s *migrate.Standing) {
	if s.Digest == "" {
		Printf(w, "%s: %s (no saved plan)\n", s.Source, s.Stage)
	} else {
		Printf(w, "%s: %s (plan %s)\n", s.Source, s.Stage, s.Digest)
	}
	if s.Holder != nil {
		Printf(w, "Locked by %s\n", s.Holder)
	}
	if s.Unseen != "" {
		Printf(w, "AWS could not be asked, so this is the worst case that the journal allows.\n")
	}
	rows := [][]string{{"STACK", "STATUS", "OPERATIONS DONE"}}
	for _, row := range s.Stacks {
		done := cmp.Or(row.Foreign, fmt.Sprintf("%d of %d", row.Done, row.Steps))
		// Later deploys leave a finished run's templates behind, as they should.
		if s.Stage.HasEnded() && row.Foreign != "" && row.Status != "" {
			done = "all, and it has been deployed to since"
		}
		rows = append(rows, []string{row.Name, cmp.Or(string(row.Status), "does not exist"), done})
	}
	if s.Digest == "" {
		for i := range rows {
			rows[i] = rows[i][:2]
		}
	}
	Table(w, rows)
	if len(s.Missing) > 0 {
		Printf(w, "Deleted, and missing until the run makes them anew: %s.\n", strings.Join(s.Missing, ", "))
	}
	if len(s.Replaced) > 0 {
		Printf(w, "Replaced since the run began: %s. The stack's events name the old ones; any that was retained is in no stack.\n",
			strings.Join(s.Replaced, ", "))
	}
	switch {
	case s.OtherRun:
		Printf(w, "The stacks show a run under way that is not this plan's, so some resources may have no owner.\n")
	case len(s.Unsound) > 0:
		Printf(w, "The stacks are not sound: %v\n", s.Unsound)
	case len(s.Unowned)+len(s.Replaced) == 0:
		Printf(w, "Every resource has an owner.\n")
	case len(s.Unowned) > 0:
		Printf(w, "In no stack, but retained and running: %s. Do not deploy until they have an owner.\n",
			phrase.Count(len(s.Unowned), "resource"))
		rows = nil
		for _, r := range s.Unowned {
			rows = append(rows, []string{r.ID, r.Type, r.PhysicalID})
		}
		Table(w, rows)
	}
	for _, next := range s.Next {
		Printf(w, "%s\n", next)
	}
}

// Journal prints who did what and when.
func Journal(w io.Writer, entries []runbook.Entry) {
	rows := [][]string{{"TIME", "WHO", "WHAT", "STEP", "STACK", ""}}
	for _, e := range entries {
		step := ""
		if e.Step > 0 {
			step = strconv.Itoa(e.Step)
		}
		if e.Rollback && e.Step > 0 {
			step = "back " + step
		}
		rows = append(rows, []string{e.Time.Format(time.RFC3339), e.Who, string(e.Kind), step, e.Stack, e.Detail})
	}
	Table(w, rows)
}

// Health prints what verify found to be sound.
func Health(w io.Writer, found *health.Report) {
	if found.Proved {
		Verification(w, &found.Verification)
	}
	if found.Tombstone != "" {
		Printf(w, "Sound:\n")
		Table(w, [][]string{
			{phrase.Count(len(found.Stacks), "stack"), "whole and stable, with nothing set aside"},
			{phrase.Count(found.Links, "link"), "the values of their producers, taken by every reader"},
			{phrase.Count(found.Retained, "stateful resource"), "retained"},
			{phrase.Count(found.Protected, "stack"), "protected from termination"},
			{"the tombstone", "in place, as " + found.Tombstone},
		})
	}
	LeftBehind(w, found.LeftBehind)
	Notes(w, "Mind", found.Notes)
}

// Verification prints what verify found to be as before.
func Verification(w io.Writer, v *migrate.Verification) {
	Printf(w, "Verified:\n")
	Table(w, [][]string{
		{phrase.Count(v.Identities, "resource"), "one owner each, and the same physical resource as before"},
		{phrase.Count(v.Live, "moved resource"), "live properties as before"},
		{phrase.Count(v.Links, "link"), "the values of their producers"},
		{phrase.Count(v.Outputs, "output"), "the same values and export names"},
		{phrase.Count(len(v.Stacks), "stack"), "nothing to change if deployed again, and no new drift"},
	})
}
