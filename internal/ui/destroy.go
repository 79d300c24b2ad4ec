package ui

import (
	"io"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/deploy"
	"splitter/internal/phrase"
)

// Ending sums up each stack that is to be deleted, and lists the resources that hold data or stay.
func Ending(w io.Writer, passes []deploy.Pass) {
	DeploySummary(w, passes)
	for _, action := range []deploy.Action{deploy.Delete, deploy.Leave} {
		var rows [][]string
		for _, pass := range passes {
			for _, c := range pass.Changes {
				stays := action == deploy.Leave && !catalog.GoesWithItsParent(c.Type)
				if c.Action == action && (c.Stateful || stays) {
					rows = append(rows, []string{c.ID, c.Type, pass.Stack})
				}
			}
		}
		switch {
		case len(rows) == 0:
		case action == deploy.Delete:
			Printf(w, "These HOLD DATA, and are deleted:\n")
		default:
			Printf(w, "These are retained, and go on existing in no stack:\n")
		}
		Table(w, rows)
	}
}

// DestroyOutcome says what a destroy did, or what a dry run would do.
func DestroyOutcome(w io.Writer, outcome *deploy.Outcome) {
	if outcome.DryRun {
		Printf(w, "Nothing was changed. A destroy would do this:\n")
		Ending(w, outcome.Passes)
		order(w, outcome.Waves)
		return
	}
	var stacks []string
	for _, pass := range outcome.Passes {
		if pass.Operation == deploy.DeleteStack {
			stacks = append(stacks, pass.Stack)
		}
	}
	Printf(w, "Destroyed %s, in %s.\n", strings.Join(stacks, ", "), phrase.Count(len(outcome.Passes), "stack operation"))
	LeftBehind(w, outcome.LeftBehind)
}
