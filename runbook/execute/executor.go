// Package execute carries out a plan's steps: it observes the stacks, gates each change set, and acts.
package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"splitter/internal/stack"
	"splitter/internal/stackop"
	"splitter/runbook"
)

// Cloud is what steps need of AWS.
type Cloud interface {
	stackop.Cloud
	ListSomeStacks(ctx context.Context) (stacks []stack.Description, all bool, err error)
	Template(ctx context.Context, name string, stage stack.Stage) (string, error)
	StackPolicy(ctx context.Context, name string) (string, error)
	SetStackPolicy(ctx context.Context, name, policy string) error
}

// Executor carries out a plan's steps. It holds no position of its own: before every wave it asks
// AWS where each stack stands, so running it again after any interruption is all that resuming takes.
type Executor struct {
	Observer
	Recorder *runbook.Recorder
	// Secrets are the NoEcho values, by parameter. They are only ever sent to CloudFormation.
	Secrets map[string]string
	// BeforeWave may stop the run. It is given the stacks as they were just seen, and the steps that are about to start.
	BeforeWave func(ctx context.Context, observed runbook.Observation, steps []runbook.Step) error
	Report     func(runbook.Progress)
	// Events makes steps report CloudFormation's events, which takes more calls.
	Events bool

	mu          sync.Mutex
	undiscarded []*stackop.ChangeSet
}

// Run takes the steps that are still to do, up to the end of the phase until, or all if that is empty.
// It gives the stacks as it saw them after the last.
func (e *Executor) Run(ctx context.Context, until runbook.Phase) (runbook.Observation, error) {
	finished := map[int]bool{}
	announced, first := 0, true
	for {
		observed, err := e.observeAndRecord(ctx)
		if err != nil {
			return nil, err
		}
		if first {
			first = false
			if found, err := e.DiscardLeftovers(ctx, observed); err != nil {
				return nil, err
			} else if found {
				// One of them may have been executed since the stacks were observed.
				continue
			}
		}
		// A step that leaves no trace in AWS would otherwise stay pending for ever.
		takenWithoutTrace := func(step runbook.Step) bool { return finished[step.Number] && !step.Advances() }
		pending := slices.DeleteFunc(e.Plan.Pending(observed), takenWithoutTrace)
		if err := e.refuseForeign(ctx, observed, pending); err != nil {
			return nil, err
		}
		if len(pending) == 0 || pending[0].Phase.After(until) {
			return observed, nil
		}
		next := pending[0].Wave
		wave := slices.DeleteFunc(pending, func(step runbook.Step) bool { return step.Wave != next })
		if e.BeforeWave != nil && announced != wave[0].Wave {
			announced = wave[0].Wave
			if err := e.BeforeWave(ctx, observed, wave); err != nil {
				return nil, err
			}
			if wave[0].Phase == runbook.Orphan {
				// An operator may have thought for a long time, so what was seen before is stale.
				continue
			}
		}
		if err := e.runWave(ctx, observed, wave); err != nil {
			return nil, err
		}
		for _, step := range wave {
			finished[step.Number] = true
		}
	}
}

// observeAndRecord observes the stacks at rest, and writes down what they show that the journal lacks.
func (e *Executor) observeAndRecord(ctx context.Context) (runbook.Observation, error) {
	journal := e.Recorder.Journal()
	observed, err := e.Observe(ctx, journal, true)
	if err != nil {
		return nil, err
	}
	for _, s := range observed {
		if s.Foreign == "" && s.Reached > e.Plan.LastDone(journal, s.Name).Number {
			if err := e.record(ctx, runbook.Done, e.Plan.Steps[s.Reached-1], "found done"); err != nil {
				return nil, err
			}
		}
	}
	return observed, e.Recorder.Learn(ctx, observed.Values())
}

// runWave lets every stack finish its steps, even if another fails: a stack that is stopped halfway may leave resources with no owner.
func (e *Executor) runWave(ctx context.Context, observed runbook.Observation, wave []runbook.Step) error {
	failures := make([]error, len(observed))
	var group sync.WaitGroup
	for i, seen := range observed {
		group.Go(func() {
			for _, step := range wave {
				if step.Stack == seen.Name && failures[i] == nil {
					seen, failures[i] = e.takeStep(ctx, step, seen)
				}
			}
		})
	}
	group.Wait()
	return errors.Join(failures...)
}

func (e *Executor) takeStep(ctx context.Context, step runbook.Step, s runbook.ObservedStack) (runbook.ObservedStack, error) {
	e.report(runbook.Progress{Kind: runbook.StepStarted, Step: &step})
	if step.Advances() {
		e.Memory.forget(step.Stack)
	}
	var err error
	// The step before a deletion lifts the stack's protection, and is taken again with it.
	_, stays := e.Plan.To.Stack(step.Stack)
	retriesDelete := !stays && step.ChangeSetType() == "" && s.Description != nil && s.Description.Status == stack.DeleteFailed
	switch {
	case s.Stuck() != "" && !retriesDelete:
		err = errors.New(s.Stuck())
	case step.Operation == runbook.OpConfigure:
		err = e.configure(ctx, step, s)
	case step.Operation == runbook.OpDelete:
		err = e.delete(ctx, step, s)
	default:
		s, err = e.runChangeSet(ctx, step, s)
	}
	if err == nil {
		done := e.entry(runbook.Done, step, "")
		if step.Advances() && step.Operation != runbook.OpDelete {
			done.Updated = s.Description.Updated
		}
		err = e.Recorder.Record(ctx, done)
	}
	if err != nil {
		e.report(runbook.Progress{Kind: runbook.StepFailed, Step: &step})
		return s, fmt.Errorf("step %d (%s %s): %w", step.Number, step.Operation, step.Stack, err)
	}
	e.report(runbook.Progress{Kind: runbook.StepDone, Step: &step})
	return s, nil
}

func (e *Executor) entry(kind runbook.EntryKind, step runbook.Step, detail string) runbook.Entry {
	return runbook.Entry{Kind: kind, Rollback: e.Plan.Undoes != "", Step: step.Number, Stack: step.Stack, Detail: detail}
}

func (e *Executor) record(ctx context.Context, kind runbook.EntryKind, step runbook.Step, detail string) error {
	return e.Recorder.Record(ctx, e.entry(kind, step, detail))
}

func (e *Executor) report(p runbook.Progress) {
	if p.Step != nil {
		p.Phase = p.Step.Phase
	}
	if e.Report != nil {
		e.Report(p)
	}
}
