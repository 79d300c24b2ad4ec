package execute

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/internal/stackop"
	"splitter/runbook"
)

// Observer asks AWS where a plan's stacks stand. It changes nothing.
type Observer struct {
	Cloud Cloud
	Plan  *runbook.Plan
	// Memory saves calls for an observer that looks more than once. It may be nil.
	Memory *Memory
}

// Observe looks at every stack. With wait, it first lets any operation on them end.
func (o Observer) Observe(ctx context.Context, journal *runbook.Journal, wait bool) (runbook.Observation, error) {
	names := o.Plan.StackNames()
	observed := make(runbook.Observation, len(names))
	unchanged := o.unchanged(ctx, journal)
	group, ctx := errgroup.WithContext(ctx)
	for i, name := range names {
		group.Go(func() (err error) {
			found, isKnown := unchanged[name]
			if !isKnown {
				if found, err = o.read(ctx, name, wait); err != nil {
					return err
				}
			}
			if observed[i], err = o.matchToPlan(ctx, journal, name, found); err != nil {
				return err
			}
			return o.compareWithJournal(ctx, journal, &observed[i])
		})
	}
	if err := group.Wait(); err != nil {
		return observed, err
	}
	for i, s := range observed {
		if o.deletedByOthers(journal, observed, s) {
			from, _ := o.Plan.From.Stack(s.Name)
			observed[i] = runbook.ObservedStack{Name: s.Name, Foreign: "has been deleted", Expected: from.State}
		}
	}
	return observed, nil
}

func (o Observer) read(ctx context.Context, name string, wait bool) (liveStack, error) {
	d, err := o.Cloud.Describe(ctx, name)
	if err == nil && wait && d.Status.InFlight() {
		d, err = o.Cloud.AwaitStack(ctx, name, nil)
	}
	if err != nil && !errors.Is(err, stack.ErrNotFound) {
		return liveStack{}, err
	}
	return o.readTemplate(ctx, name, d)
}

// readTemplate completes a description, which may be nil, and remembers both.
func (o Observer) readTemplate(ctx context.Context, name string, d *stack.Description) (found liveStack, err error) {
	if d != nil && d.Status != stack.DeleteComplete {
		found.description = d
	}
	if found.description != nil && d.Status != stack.ReviewInProgress {
		if found.template, err = o.Cloud.Template(ctx, d.ID, stack.Original); err != nil {
			return found, err
		}
	}
	o.Memory.remember(name, found)
	return found, nil
}

// observeDescribed is Observe for one stack that has just been described.
func (o Observer) observeDescribed(
	ctx context.Context, journal *runbook.Journal, name string, d *stack.Description,
) (runbook.ObservedStack, error) {
	found, err := o.readTemplate(ctx, name, d)
	if err != nil {
		return runbook.ObservedStack{Name: name, Description: d}, err
	}
	return o.matchToPlan(ctx, journal, name, found)
}

// deletedByOthers reports whether a stack that the plan ends by deleting is gone before the run had retained its resources.
// It then looks as if it had taken all its steps.
func (o Observer) deletedByOthers(journal *runbook.Journal, observed runbook.Observation, s runbook.ObservedStack) bool {
	if s.Description != nil || s.Reached == 0 {
		return false
	}
	i := slices.IndexFunc(o.Plan.Steps, func(step runbook.Step) bool { return step.Stack == s.Name && len(step.Allow.Orphan) > 0 })
	if i < 0 {
		return false
	}
	orphan := o.Plan.Steps[i]
	// A journal taken from the bucket lacks entries, so the other stacks can show how far the run had got as well.
	retained := slices.ContainsFunc(o.Plan.Steps, func(step runbook.Step) bool {
		if step.Stack == s.Name {
			return step.Advances() && o.Plan.Journaled(journal, runbook.Done, step) ||
				step.Number >= orphan.Number && o.Plan.Journaled(journal, runbook.Intent, step)
		}
		other := observed.Of(step.Stack)
		return step.Wave >= orphan.Wave && other.Description != nil && other.Reached >= step.Number
	})
	return !retained
}

// matchToPlan finds which of the plan's states a stack is in, or how it differs from all of them.
func (o Observer) matchToPlan(ctx context.Context, journal *runbook.Journal, name string, found liveStack) (runbook.ObservedStack, error) {
	d := found.description
	s := runbook.ObservedStack{Name: name, Description: d}
	from, _ := o.Plan.From.Stack(name)
	deployed := &deployedTemplate{text: found.template}
	switch {
	case d == nil:
	case d.Name != name, from.ID != "" && d.ID != from.ID:
		s.Foreign = "is not the stack that was planned for, though it has the name"
		return s, nil
	case d.Status == stack.ReviewInProgress:
		return s, o.matchShell(ctx, journal, &s)
	}
	states := o.statesOf(name)
	// Comparing text is cheap and almost always enough.
	at := slices.IndexFunc(states, func(step runbook.Step) bool { return deployed.text == o.Plan.Templates[step.After.Template] })
	if at < 0 && d != nil {
		at = slices.IndexFunc(states, func(step runbook.Step) bool { return o.isInState(deployed, step.After) })
	}
	if d != nil && failedCreation(d.Status) {
		ownCreation := at >= 0 && states[at].Operation == runbook.OpCreate
		// A rollback starts from such a stack, with its id and no template.
		plannedAsSuch := from.ID != "" && from.State.Template == ""
		if ownCreation || plannedAsSuch {
			s.NeverCreated = true
			return s, nil
		}
	}
	couldNotRollBack := d != nil && strings.HasSuffix(string(d.Status), "_ROLLBACK_FAILED")
	atStep := at >= 0 && states[at].Number > 0
	if couldNotRollBack && atStep && !o.Plan.Journaled(journal, runbook.Done, states[at]) {
		// The stack may still show the template that failed, so it counts as in the state before.
		at++
	}
	switch {
	case d != nil && at < 0 && o.lostPolicies(journal, deployed, states, &s):
		s.Foreign = o.changedParameter(d)
	case d == nil && at < 0:
		s.Foreign = "has been deleted"
	case at < 0 && from.State.Template == "" && o.Plan.LastDone(journal, name).Number == 0:
		s.Foreign = "exists already, and this run did not make it"
	case at < 0:
		s.Foreign, s.InOtherRun = "has a template that this run did not deploy", runbook.IsMidRun(deployed.text)
	default:
		s.State, s.Reached = states[at].After, states[at].Number
		s.Foreign = o.changedParameter(d)
	}
	return s, nil
}

// statesOf lists the steps that change a stack, the latest first, and last a step 0 for how it began.
func (o Observer) statesOf(name string) []runbook.Step {
	from, _ := o.Plan.From.Stack(name)
	states := []runbook.Step{{After: from.State}}
	for _, step := range o.Plan.Steps {
		if step.Stack == name && step.Advances() {
			states = append(states, step)
		}
	}
	slices.Reverse(states)
	return states
}

// failedCreation reports whether a status is one that a failed creation can leave.
func failedCreation(status stack.Status) bool {
	return slices.Contains([]stack.Status{stack.RollbackComplete, "CREATE_FAILED", "ROLLBACK_FAILED", stack.DeleteFailed}, status)
}

func hasIntentFor(journal *runbook.Journal, name string) bool {
	return slices.ContainsFunc(journal.Entries, func(e runbook.Entry) bool { return e.Kind == runbook.Intent && e.Stack == name })
}

// matchShell claims a stack that only a change set has brought about (F18), if that was ours.
func (o Observer) matchShell(ctx context.Context, journal *runbook.Journal, s *runbook.ObservedStack) error {
	sets, err := o.Cloud.ChangeSets(ctx, s.Description.ID)
	signOfOurs := len(sets) > 0 || hasIntentFor(journal, s.Name)
	if s.NeverCreated = signOfOurs && stackop.AllOurs(sets); !s.NeverCreated {
		s.Foreign = "exists already, under review, and this run did not make it"
	}
	return err
}

func (o Observer) changedParameter(d *stack.Description) string {
	if d == nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(d.Parameters)) {
		if want, ok := o.Plan.Parameters[name]; ok && !cfn.SameMangled(want.Effective(), d.Parameters[name].Effective()) {
			return fmt.Sprintf("has been deployed with another value for the parameter %s", name)
		}
	}
	return ""
}
