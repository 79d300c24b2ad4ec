package migrate

import (
	"context"
	"slices"

	"splitter/internal/session"
	"splitter/runbook"
)

// verifyBeforeRecreation holds back the first recreation until everything else is proven: deleting
// a resource, even by request, is the one thing that a rollback cannot undo.
func (r *run) verifyBeforeRecreation(ctx context.Context, steps []runbook.Step) error {
	first := slices.IndexFunc(r.Plan.Steps, func(step runbook.Step) bool { return step.Phase == runbook.Recreate })
	if r.Rollback != nil || first < 0 || steps[0].Wave != r.Plan.Steps[first].Wave {
		return nil
	}
	if r.hasBegunRecreation() {
		return nil
	}
	sofar := &run{
		Session: r.Session, Saved: &session.Saved{Plan: r.Plan.BeforeRecreation(), Journal: r.Journal}, Options: Options{DryRun: true},
	}
	sofar.makeExecutor()
	if _, err := sofar.verify(ctx); err != nil {
		return err
	}
	// A run that only recreates has had no orphan phase, before which the learned values are checked and copied.
	if err := r.checkLinkValues(); err != nil {
		return err
	}
	return r.copyToBucket(ctx)
}

func (r *run) hasBegunRecreation() bool {
	return slices.ContainsFunc(r.Plan.Steps, func(step runbook.Step) bool {
		return step.Phase == runbook.Recreate && r.Plan.Journaled(r.Journal, runbook.Intent, step)
	})
}
