package main

import (
	"context"
	"slices"

	"splitter/internal/migrate"
	"splitter/internal/phrase"
	"splitter/internal/ui"
	"splitter/internal/ui/review"
	"splitter/runbook"
)

// notBegunError is a no to the first question.
type notBegunError struct{}

func (notBegunError) Error() string { return "not begun, as you asked. This command changed no stack" }
func (notBegunError) Unwrap() error { return migrate.ErrDeclined }

// confirmBeginning says what a command is about to do, and asks before its first change.
func (a *app) confirmBeginning(ctx context.Context, p *runbook.Plan, steps []runbook.Step) error {
	what := "carry out plan " + p.Digest() + " on"
	if p.Undoes != "" {
		what = "roll back plan " + p.Undoes + " on"
	}
	ui.Printf(a.log, "\nAbout to %s %s,\nin account %s, region %s:\n", what, p.Source, p.Account, p.Region)
	review.Steps(a.log, review.Outline(p, steps))
	undoesRecreation := p.Undoes != "" && p.Between != nil
	if undoesRecreation || slices.ContainsFunc(steps, func(step runbook.Step) bool { return step.Phase == runbook.Recreate }) {
		review.Recreations(a.log, p.Recreated())
	}
	if steps[0].Phase == runbook.Retain &&
		slices.ContainsFunc(steps, func(step runbook.Step) bool { return step.Phase == runbook.Orphan }) {
		ui.Printf(a.log, "You will be asked again before the orphan phase.\n")
	}
	return a.confirm(ctx, "Begin?", notBegunError{})
}

// confirmOrphan names the resources that hold data, and asks before they lose their owner.
func (a *app) confirmOrphan(ctx context.Context, p *runbook.Plan) error {
	moving := p.Moving()
	ui.Printf(a.log, "\nNext is the orphan phase: %s will keep running, but be\nin no stack until imported. ",
		phrase.Count(len(moving), "retained resource"))
	if data := slices.DeleteFunc(moving, func(r runbook.Resource) bool { return !r.Stateful }); len(data) > 0 {
		ui.Printf(a.log, "These hold data:\n")
		review.Moves(a.log, data)
	} else {
		ui.Printf(a.log, "None of them holds data.\n")
	}
	return a.confirm(ctx, "Go on?", migrate.ErrDeclined)
}
