package runbook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"splitter/internal/stack"
)

// Executor carries out a plan's steps. It holds no position of its own: before every wave it asks
// AWS where each stack stands, so running it again after any interruption is all that resuming takes.
type Executor struct {
	Observer
	Recorder *Recorder
	// Secrets are the NoEcho values, by parameter. They are only ever sent to CloudFormation.
	Secrets map[string]string
	// BeforeWave may stop the run. It is given the steps that are about to start.
	BeforeWave func(ctx context.Context, steps []Step) error
	Report     func(Progress)
	// Events makes steps report CloudFormation's events, which takes more calls.
	Events bool
}

// ForeignError means that someone else has changed stacks of the run.
type ForeignError struct {
	Sightings Sightings
}

func (e *ForeignError) Error() string {
	var lines []string
	for _, s := range e.Sightings {
		lines = append(lines, "the stack "+s.Name+" "+s.Foreign)
	}
	return strings.Join(lines, "\n")
}

// Run takes the steps that are still to do, up to the end of the phase until, or all if that is empty.
func (e *Executor) Run(ctx context.Context, until Phase) error {
	finished := map[int]bool{}
	announced, first := 0, true
	for {
		sightings, err := e.look(ctx)
		if err != nil {
			return err
		}
		if first {
			if err := e.Sweep(ctx, sightings); err != nil {
				return err
			}
			first = false
		}
		pending := slices.DeleteFunc(e.Plan.Pending(sightings), func(step Step) bool { return finished[step.Number] && !step.Advances() })
		if err := e.refuseForeign(ctx, sightings, pending); err != nil {
			return err
		}
		if len(pending) == 0 || pending[0].Phase.After(until) {
			return nil
		}
		next := pending[0].Wave
		wave := slices.DeleteFunc(pending, func(step Step) bool { return step.Wave != next })
		if e.BeforeWave != nil && announced != wave[0].Wave {
			announced = wave[0].Wave
			if err := e.BeforeWave(ctx, wave); err != nil {
				return err
			}
			if wave[0].Phase == Orphan {
				// An operator may have thought for a long time, so what was seen before is stale.
				continue
			}
		}
		if err := e.runWave(ctx, sightings, wave); err != nil {
			return err
		}
		for _, step := range wave {
			finished[step.Number] = true
		}
	}
}

// look observes the stacks at rest, and learns what they show.
func (e *Executor) look(ctx context.Context) (Sightings, error) {
	journal := e.Recorder.Journal()
	sightings, err := e.Observe(ctx, journal, true)
	if err != nil {
		return nil, err
	}
	e.Plan.MarkRegressions(journal, sightings)
	return sightings, e.Recorder.Learn(ctx, sightings.Values())
}

// MarkRegressions marks as foreign a stack that has gone back on a step which let resources go or
// took them in. An old template deployed again looks like the start, but has made new resources.
func (p *Plan) MarkRegressions(journal *Journal, sightings Sightings) {
	for _, entry := range journal.Entries {
		if entry.Kind != Done || entry.Rollback != (p.Undoes != "") || entry.Step < 1 || entry.Step > len(p.Steps) {
			continue
		}
		step := p.Steps[entry.Step-1]
		for i, s := range sightings {
			if s.Name == step.Stack && s.Foreign == "" && s.Reached < step.Number && step.Advances() && step.Phase.After(Retain) {
				sightings[i].Foreign = "has been put back to an earlier template"
			}
		}
	}
}

// refuseForeign stops at someone else's change. Once the operator has been told, imports into the
// other stacks go ahead all the same, since nothing is worse than leaving resources with no owner.
func (e *Executor) refuseForeign(ctx context.Context, sightings Sightings, pending []Step) error {
	refusal := sightings.Foreign()
	if refusal == nil {
		return nil
	}
	journal := e.Recorder.Journal()
	if last, _ := journal.Last(Foreign); last.Detail != refusal.Error() {
		return errors.Join(refusal, e.Recorder.Record(ctx, Entry{Kind: Foreign, Detail: refusal.Error()}))
	}
	orphaned := slices.ContainsFunc(e.Plan.Steps, func(step Step) bool {
		return step.Phase == Orphan && slices.ContainsFunc(journal.Entries, func(entry Entry) bool {
			return entry.Kind == Intent && entry.Step == step.Number && entry.Rollback == (e.Plan.Undoes != "")
		})
	})
	if !orphaned {
		return refusal
	}
	imports := slices.DeleteFunc(pending, func(step Step) bool { return step.Operation != OpImport || sightings.Of(step.Stack).Foreign != "" })
	return errors.Join(refusal, e.runWave(ctx, sightings, imports))
}

// runWave lets every stack finish its steps, even if another fails: stopping them halfway helps nobody.
func (e *Executor) runWave(ctx context.Context, sightings Sightings, wave []Step) error {
	failures := make([]error, len(sightings))
	var group sync.WaitGroup
	for i, sighting := range sightings {
		group.Go(func() {
			for _, step := range wave {
				if step.Stack == sighting.Name && failures[i] == nil {
					sighting, failures[i] = e.take(ctx, step, sighting)
				}
			}
		})
	}
	group.Wait()
	return errors.Join(failures...)
}

func (e *Executor) take(ctx context.Context, step Step, s Sighting) (Sighting, error) {
	e.report(Progress{Kind: StepStarted, Step: &step})
	var err error
	switch {
	case s.Description != nil && !s.Husk && !s.Description.Status.Updatable() && (step.Operation != OpDelete || s.Description.Status != stack.DeleteFailed):
		err = fmt.Errorf("%s is in the state %s, which only CloudFormation can end: %s", s.Name, s.Description.Status, stuckRemedy(s))
	case step.Operation == OpConfigure:
		err = e.configure(ctx, step, s)
	case step.Operation == OpDelete:
		err = e.delete(ctx, step, s)
	default:
		s, err = e.change(ctx, step, s)
	}
	if err == nil {
		err = e.record(ctx, Done, step, "")
	}
	if err != nil {
		e.report(Progress{Kind: StepFailed, Step: &step})
		return s, fmt.Errorf("step %d (%s %s): %w", step.Number, step.Operation, step.Stack, err)
	}
	e.report(Progress{Kind: StepDone, Step: &step})
	return s, nil
}

func stuckRemedy(s Sighting) string {
	if s.Description.Status == "UPDATE_ROLLBACK_FAILED" {
		return "mend the cause, then run: aws cloudformation continue-update-rollback --stack-name " + s.Name
	}
	return "read the stack's events, and ask AWS Support before you delete anything"
}

func (e *Executor) record(ctx context.Context, kind EntryKind, step Step, detail string) error {
	return e.Recorder.Record(ctx, Entry{Kind: kind, Rollback: e.Plan.Undoes != "", Step: step.Number, Stack: step.Stack, Detail: detail})
}

func (e *Executor) report(p Progress) {
	if p.Step != nil {
		p.Phase = p.Step.Phase
	}
	if e.Report != nil {
		e.Report(p)
	}
}

// Sweep deletes the change sets that an interrupted command of ours left behind, so that none of
// them can be executed late.
func (e *Executor) Sweep(ctx context.Context, sightings Sightings) error {
	for _, s := range sightings {
		// The change sets of a shell are the evidence that it is ours.
		if s.Description == nil || s.Husk || s.Foreign != "" && !touched(e.Recorder.Journal(), s.Name) {
			continue
		}
		sets, err := e.Cloud.ChangeSets(ctx, s.Description.ID)
		if err != nil {
			return err
		}
		for _, cs := range sets {
			if strings.HasPrefix(cs.Name, ChangeSetPrefix) && !strings.HasPrefix(cs.ExecutionStatus, "EXECUTE_") {
				e.discard(ctx, &cs)
			}
		}
	}
	return nil
}

// discard deletes a change set if it can. One that is left does no harm, and the next run sweeps it.
func (e *Executor) discard(ctx context.Context, cs *stack.ChangeSet) {
	_ = e.Cloud.DeleteChangeSet(ctx, cs.ID)
}
