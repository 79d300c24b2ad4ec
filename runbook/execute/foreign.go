package execute

import (
	"context"
	"errors"
	"slices"

	"splitter/runbook"
)

// refuseForeign stops at someone else's change. Once the operator has been told, imports into the
// other stacks go ahead all the same, since nothing is worse than leaving resources with no owner.
func (e *Executor) refuseForeign(ctx context.Context, observed runbook.Observation, pending []runbook.Step) error {
	refusal := observed.Foreign()
	if refusal == nil {
		return e.stopForOtherDeploys(ctx, observed, pending)
	}
	if last, _ := e.Recorder.Journal().Last(runbook.Foreign); last.Detail != refusal.Error() {
		return errors.Join(refusal, e.Recorder.Record(ctx, runbook.Entry{Kind: runbook.Foreign, Detail: refusal.Error()}))
	}
	stillOwned := map[string]bool{}
	for _, step := range e.Plan.Steps {
		for _, id := range step.Allow.Orphan {
			stillOwned[id] = !observed.Of(step.Stack).Released
		}
	}
	// A stack's steps build on each other, so its imports must be what it has to do next.
	blocked := map[string]bool{}
	imports := slices.DeleteFunc(pending, func(step runbook.Step) bool {
		isForeign := observed.Of(step.Stack).Foreign != ""
		isOtherChange := step.Advances() && step.Operation != runbook.OpImport
		importsOwned := slices.ContainsFunc(step.Imports, func(planned runbook.PlannedImport) bool { return stillOwned[planned.ID] })
		blocked[step.Stack] = blocked[step.Stack] || isForeign || isOtherChange || importsOwned
		return blocked[step.Stack] || step.Operation != runbook.OpImport
	})
	return errors.Join(refusal, e.runWave(ctx, observed, imports))
}

// stopForOtherDeploys stops once for a deploy that left a stack in a state of the plan: the monolith over
// the retain step, new tags, another NoEcho value. Whoever did that may well deploy again.
func (e *Executor) stopForOtherDeploys(ctx context.Context, observed runbook.Observation, pending []runbook.Step) error {
	if !slices.ContainsFunc(pending, runbook.Step.Advances) {
		return nil
	}
	journal := e.Recorder.Journal()
	var visited runbook.Observation
	for _, s := range observed {
		var last runbook.Entry
		for _, entry := range journal.Entries {
			if entry.Stack == s.Name || entry.Kind == runbook.Foreign || entry.Kind == runbook.Undoing {
				last = entry
			}
		}
		switch {
		case last.Kind != runbook.Done:
			continue
		case s.Reached < e.Plan.LastDone(journal, s.Name).Number:
			s.Foreign = "has had this run's work undone by someone else"
		case !last.Updated.IsZero() && s.Description != nil && !s.Description.Updated.Equal(last.Updated):
			s.Foreign = "has been updated by someone else, with the same template"
		default:
			continue
		}
		visited = append(visited, s)
	}
	refusal := visited.Foreign()
	if refusal == nil {
		return nil
	}
	remedy := errors.New("  Stop whatever deploys to it. The run can then go on")
	return errors.Join(refusal, remedy, e.Recorder.Record(ctx, runbook.Entry{Kind: runbook.Foreign, Detail: refusal.Error()}))
}

// recheck looks once more between making a change set and executing it. A deploy before this moment
// would be overwritten; one after it makes CloudFormation refuse the change set (F57).
func (e *Executor) recheck(ctx context.Context, step runbook.Step, was runbook.ObservedStack) error {
	if step.Operation == runbook.OpCreate || step.Operation == runbook.OpRehearse {
		return nil
	}
	d, err := e.Cloud.Describe(ctx, was.Description.ID)
	if err != nil {
		return err
	}
	untouched := d.Updated.Equal(was.Description.Updated) && d.Status == was.Description.Status
	if untouched && e.changedParameter(d) == "" {
		return nil
	}
	now, err := e.observeDescribed(ctx, e.Recorder.Journal(), step.Stack, d)
	movedOn := now.Reached != was.Reached || !d.Status.Updatable()
	if err == nil && now.Foreign == "" && movedOn {
		now.Foreign = "was updated by someone else while the change set was being made"
	}
	return errors.Join(err, runbook.Observation{now}.Foreign())
}
