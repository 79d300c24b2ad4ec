package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/stack"
	"splitter/internal/stackop"
	"splitter/plan"
	"splitter/runbook"
)

// execution is what became of one operation.
type execution struct {
	*operation
	// done says that the stack has the pass's template, and unknown that there is no telling.
	done, unknown bool
	// isExcused says that it failed to import originals for deletion, which does not fail the deploy.
	isExcused   bool
	description *stack.Description
	resources   map[string]stack.Resource
	// undeleted names what the cleanup gave up on (F9).
	undeleted []string
	// links are the values of the links that the operation may have changed, by path.
	paths []string
	links map[string]string
}

// executeAll runs a wave. The operations only read the world, and it is written once all have ended.
func (d *deployment) executeAll(ctx context.Context, operations []*operation) error {
	var executions []*execution
	for _, o := range operations {
		executions, d.begun = append(executions, &execution{operation: o}), true
	}
	failures := []error{each(executions, func(e *execution) error { return d.execute(ctx, e) })}
	for _, e := range executions {
		failures = append(failures, d.record(e))
	}
	return errors.Join(failures...)
}

func (d *deployment) execute(ctx context.Context, e *execution) error {
	began, s := time.Now(), e.Stack
	d.Note(Phase, "%s: %s begun", s.Name, e.Operation)
	run := d.executeChangeSet
	if e.Operation == DeleteStack {
		run = d.deleteStack
	}
	if err := run(ctx, e); err != nil {
		return err
	}
	d.Note(Phase, "%s: %s done in %s", s.Name, e.Operation, time.Since(began).Round(100*time.Millisecond))
	return nil
}

// deleteStack lets only links and markers go with a stack, or in a destroy the very resources that were checked.
func (d *deployment) deleteStack(ctx context.Context, e *execution) error {
	mayHold := func(r stack.Resource) bool {
		checked, wasThere := e.Stack.Deployed.Resources[r.LogicalID]
		isToBeDestroyed := d.world.Ending != nil && wasThere && checked.PhysicalID == r.PhysicalID
		return runbook.IsMarker(r) || isToBeDestroyed
	}
	err := stackop.Delete(ctx, d.Cloud, e.Stack.Deployed.ID, stackop.DeleteOptions{MayHold: mayHold, LiftProtection: true})
	e.done, e.unknown = err == nil, err != nil
	return err
}

func (d *deployment) executeChangeSet(ctx context.Context, e *execution) error {
	if d.world.Ending != nil {
		if err := d.setPolicyAside(ctx, e.Stack); err != nil {
			return err
		}
	}
	outcome, failure := stackop.Execute(ctx, d.Cloud, e.changeSet, nil)
	var err error
	if failure == nil {
		e.done, e.description, e.undeleted = true, outcome.Stack, outcome.Undeleted
	} else {
		err = d.findOutcome(ctx, e, failure)
	}
	if err == nil && e.description != nil {
		err = d.readBack(ctx, e)
	}
	if err == nil && e.done && e.EditsPolicies {
		err = d.checkPoliciesStored(ctx, e)
	}
	e.unknown = err != nil
	if e.isExcused = !e.done && !e.unknown && e.isHarmless(failure); e.isExcused {
		d.Note(Phase, "%s: what was replaced could not be imported in order to be deleted: %v", e.Stack.Name, d.redactor().Err(failure))
		return nil
	}
	return cmp.Or(failure, err)
}

// isHarmless recognises a failed import of originals that were only to be deleted. The version is deployed
// without it, and going back would need the very same import.
func (e *execution) isHarmless(failure error) bool {
	failed, hasEnded := errors.AsType[*stackop.FailedError](failure)
	takesOneBack := slices.ContainsFunc(e.Imports, func(r stack.ResourceImport) bool { return !passes.IsOld(r.LogicalID) })
	return hasEnded && failed.Stack.Status.Updatable() && len(e.Imports) > 0 && !takesOneBack
}

// findOutcome finds what an operation that did not plainly succeed has left of its stack.
func (d *deployment) findOutcome(ctx context.Context, e *execution, failure error) error {
	if failed, ok := errors.AsType[*stackop.FailedError](failure); ok {
		e.description = failed.Stack
		if failed.First != nil {
			failed.First.Reason = e.WithoutSecretNames(failed.First.LogicalID, failed.First.Reason)
		}
		return nil
	}
	// Once the change set is gone, it can no longer start late.
	id := e.changeSet.StackID
	if err := d.discard(ctx, e.operation); err != nil && !errors.Is(err, stack.ErrRejected) {
		return err
	}
	description, err := d.Cloud.AwaitStack(ctx, id, nil)
	isDeleted := err == nil && description.Status == stack.DeleteComplete
	if errors.Is(err, stack.ErrNotFound) || isDeleted {
		return nil
	} else if err != nil {
		return err
	}
	isUntouched := e.Stack.Deployed != nil && description.Updated.Equal(e.Stack.Deployed.Updated)
	if e.description = description; isUntouched || !description.Status.Succeeded() {
		return nil
	}
	text, err := d.Cloud.Template(ctx, id, stack.Original)
	if err != nil {
		return err
	}
	if t, err := cfn.Parse(text); err != nil || !passes.Essence(t).EqualMangled(passes.Essence(e.Template)) {
		return fmt.Errorf("someone else has updated %s", e.Stack.Name)
	}
	e.done = true
	return nil
}

// readBack lists the stack's resources, and reads the links that the operation had to do with.
func (d *deployment) readBack(ctx context.Context, e *execution) error {
	for _, link := range e.Template.Resources() {
		_, isPlanned := e.Changes[link.ID]
		isTouched := isPlanned || e.listed[link.ID] || e.listed[plan.LinkProducer(link)]
		// After a rollback, one that was not trusted is still not.
		_, trusted := d.world.Store[plan.LinkPath(link)]
		isTrustedNow := trusted || e.done && isPlanned
		if plan.IsLink(link.ID) && isTouched && isTrustedNow {
			e.paths = append(e.paths, plan.LinkPath(link))
		}
	}
	reads := []func() error{
		func() (err error) { e.links, err = d.Cloud.Parameters(ctx, e.paths); return err },
		func() error {
			resources, err := d.Cloud.Resources(ctx, e.description.ID)
			e.resources = map[string]stack.Resource{}
			for _, r := range resources {
				if r.IsHeld() {
					e.resources[r.LogicalID] = r
				}
			}
			return err
		},
	}
	return each(reads, func(read func() error) error { return read() })
}

// record takes in what an operation did.
func (d *deployment) record(e *execution) error {
	s := e.Stack
	if e.done {
		d.outcome.Passes = append(d.outcome.Passes, d.shownPass(e.operation))
	}
	switch {
	case e.unknown:
		d.noWayBack = "it is not known what became of " + s.Name
		return nil
	case !e.done:
		d.recordFailure(e)
		return nil
	case e.Irreversible:
		d.noWayBack = "it had already deleted, replaced or overwritten something that cannot be had back"
	case d.garbled[s.Name] != "":
		d.noWayBack = "the deployed text of " + d.garbled[s.Name] + " could not be read back whole"
	}
	err := d.checkIdentities(e)
	d.noteLeftovers(e)
	d.created[s.Name] = d.created[s.Name] || e.Operation == CreateStack
	if e.Operation == CreateStack {
		delete(d.remains, s.Name)
	}
	d.world.Apply(e.Pass, e.description, e.resources)
	d.noteLinks(e)
	return err
}

func (d *deployment) recordFailure(e *execution) {
	s := e.Stack
	if e.isExcused {
		// They get one more try, and are then left behind.
		for _, original := range e.Originals {
			d.world.Unusable[original.Key()] = slices.Contains(d.failedImports, original.Key())
			d.failedImports = append(d.failedImports, original.Key())
		}
	}
	switch {
	case e.description == nil:
	case s.Deployed == nil && (e.description.Status == stack.RollbackComplete || e.description.Status == stack.ReviewInProgress):
		d.remains[s.Name] = remains{e.description.ID, e.description.Status == stack.RollbackComplete}
	case !e.description.Status.Updatable():
		d.noWayBack = fmt.Sprintf("%s is in the state %s, which needs you first", s.Name, e.description.Status)
	default:
		e.description.Settings.Policy = s.Deployed.Settings.Policy
		s.Deployed.Description, s.Deployed.Resources = e.description, e.resources
		d.noteLinks(e)
	}
}

func (d *deployment) noteLinks(e *execution) {
	for _, path := range e.paths {
		delete(d.world.Store, path)
	}
	maps.Copy(d.world.Store, e.links)
}

// checkIdentities stops a deploy, before any reader follows, if a rewrite replaced something after all (F12).
func (d *deployment) checkIdentities(e *execution) error {
	if e.Stack.Deployed == nil {
		return nil
	}
	var problems plan.Problems
	for id, now := range e.resources {
		was, had := e.Stack.Deployed.Resources[id]
		isForeseen := slices.ContainsFunc(e.changes, func(c impact.Change) bool { return c.LogicalID == id && c.Renews() })
		hasMoved := len(d.world.Moved[impact.Physical{Place: impact.Place{Stack: e.Stack.Name, LogicalID: id}, ID: was.PhysicalID}]) > 0
		if isReplaced := had && was.PhysicalID != now.PhysicalID; !isReplaced || isForeseen && !hasMoved || e.Stack.IsOwn(id) {
			continue
		}
		// The old template would come to the same replacement.
		d.noWayBack = "that would not bring the old " + id + " back"
		if catalog.HoldsData(now.Type) && !d.allows(id) {
			problems.Add("Look for the old one, which is kept if its UpdateReplacePolicy was Retain, before you deploy again: "+
				"the next deploy points its readers at the new one.",
				"CloudFormation replaced %s in %s, though its values were to stay the same; it was %s", id, e.Stack.Name, was.PhysicalID)
		}
	}
	return problems.Err()
}

const whyUndeleted = "CloudFormation could not delete it"

func (d *deployment) noteLeftovers(e *execution) {
	add := func(id, typeName, physicalID, why string) {
		// SAM and the Serverless Framework retain each release's function versions on purpose. They go with their function.
		isLastOfItsKind := d.world.Ending != nil && !catalog.GoesWithItsParent(typeName)
		if catalog.IsSnapshot(typeName) && why != whyUndeleted && !isLastOfItsKind {
			return
		}
		left := Leftover{Stack: e.Stack.Name, ID: id, Type: typeName, PhysicalID: cmp.Or(physicalID, stack.Masked), Why: why}
		d.outcome.LeftBehind = append(d.outcome.LeftBehind, left)
	}
	for _, left := range e.LeftBehind {
		if !left.IfReplaced || e.resources[left.LogicalID].PhysicalID != e.Stack.Deployed.Resources[left.LogicalID].PhysicalID {
			add(left.LogicalID, left.Type, left.PhysicalID, left.Why)
		}
	}
	// The template does not show what a transform made.
	for _, c := range e.changes {
		if _, isPlanned := e.Changes[c.LogicalID]; !isPlanned && c.Action == impact.Remove && c.Retained {
			add(c.LogicalID, c.Type, e.Stack.Deployed.Resources[c.LogicalID].PhysicalID, passes.WhyRetained)
		}
	}
	for _, id := range e.undeleted {
		if was, had := e.Stack.Deployed.Resources[id]; had {
			add(id, was.Type, was.PhysicalID, whyUndeleted)
		}
	}
	for _, original := range e.Originals {
		d.outcome.LeftBehind = slices.DeleteFunc(d.outcome.LeftBehind, func(left Leftover) bool {
			return left.PhysicalID == original.PhysicalID
		})
	}
}
