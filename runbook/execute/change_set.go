package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/draft"
	"splitter/internal/stack"
	"splitter/internal/stackop"
	"splitter/runbook"
)

// runChangeSet takes a step that has a change set: it asks for one, gates it, executes it and looks again.
func (e *Executor) runChangeSet(ctx context.Context, step runbook.Step, s runbook.ObservedStack) (runbook.ObservedStack, error) {
	if err := e.record(ctx, runbook.Intent, step, step.Purpose); err != nil {
		return s, err
	}
	if s.NeverCreated && s.Description.Status != stack.ReviewInProgress {
		if err := e.deleteStack(ctx, step, s); err != nil {
			return s, err
		}
	}
	if step.Operation != runbook.OpCreate && s.Description == nil {
		return s, fmt.Errorf("the stack was %w", stack.ErrNotFound)
	}
	t, err := e.templateFor(ctx, step)
	if err != nil {
		return s, err
	}
	cs, t, err := e.createChangeSet(ctx, step, s, t)
	if err != nil {
		return s, err
	}
	if err := cmp.Or(e.recheck(ctx, step, s), e.gate(step, t, cs.ChangeSet)); err != nil || step.Operation == runbook.OpRehearse {
		e.discard(ctx, cs)
		return s, err
	}
	outcome, err := stackop.Execute(ctx, e.Cloud, cs, e.eventReporter(step))
	if errors.As(err, new(*stackop.NotStartedError)) {
		e.discard(ctx, cs)
		return s, cmp.Or(e.recheck(ctx, step, s), err)
	} else if err != nil {
		return s, err
	}
	if len(outcome.Undeleted) > 0 {
		e.report(runbook.Progress{
			Kind: runbook.Note, Step: &step,
			Text: "CloudFormation could not delete the old " + strings.Join(outcome.Undeleted, ", ") + ", which no stack holds any more",
		})
	}
	// Success is not taken on trust: an edit can be accepted and not stored (F1).
	if s, err = e.observeDescribed(ctx, e.Recorder.Journal(), step.Stack, outcome.Stack); err != nil {
		return s, err
	}
	if s.Reached != step.Number || s.Foreign != "" {
		const notStored = "CloudFormation reported success, but the template read back is not the one that was sent"
		return s, errors.New(notStored + e.missingRetain(ctx, step))
	}
	return s, e.Recorder.Learn(ctx, runbook.Observation{s}.Values())
}

// missingRetain names the resources that a step should have left retained, and did not.
func (e *Executor) missingRetain(ctx context.Context, step runbook.Step) string {
	text, _ := e.Cloud.Template(ctx, step.Stack, stack.Original)
	deployed, _ := cfn.ParseDocument(text)
	sent, err := e.Plan.Template(step.After.Template)
	if err != nil {
		return ""
	}
	ids := slices.DeleteFunc(slices.Clone(step.Allow.Policies), func(id string) bool {
		retains := func(root *cfn.Node) bool { return root.Get("Resources", id, "DeletionPolicy").Scalar() == "Retain" }
		return !retains(sent.Root) || retains(deployed)
	})
	if len(ids) == 0 {
		return ""
	}
	return ": Retain is missing from " + strings.Join(ids, ", ")
}

func (e *Executor) eventReporter(step runbook.Step) func(stack.Event) {
	if !e.Events {
		return nil
	}
	return func(event stack.Event) {
		e.report(runbook.Progress{Kind: runbook.StackEvent, Step: &step, Event: event})
	}
}

// templateFor gives the step's template, or for an import into a stack with a transform, the
// processed template as deployed plus what is imported (F66).
func (e *Executor) templateFor(ctx context.Context, step runbook.Step) (*cfn.Template, error) {
	t, err := e.Plan.Template(step.After.Template)
	if err != nil || step.Additions == "" {
		return t, err
	}
	added, err := e.Plan.Template(step.Additions)
	if err != nil {
		return nil, err
	}
	text, err := e.Cloud.Template(ctx, step.Stack, stack.Processed)
	if err != nil {
		return nil, err
	}
	return draft.ForImport(text, t, added)
}
