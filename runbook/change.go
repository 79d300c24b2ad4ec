package runbook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
)

// change takes a step that has a change set: it asks for one, gates it, executes it and looks again.
func (e *Executor) change(ctx context.Context, step Step, s Sighting) (Sighting, error) {
	if err := e.record(ctx, Intent, step, step.Purpose); err != nil {
		return s, err
	}
	if s.Husk && s.Description.Status != stack.ReviewInProgress {
		if err := e.deleteStack(ctx, step, s); err != nil {
			return s, err
		}
	}
	if step.Operation != OpCreate && s.Description == nil {
		return s, fmt.Errorf("the stack was %w", stack.ErrNotFound)
	}
	t, err := e.templateFor(ctx, step)
	if err != nil {
		return s, err
	}
	cs, t, err := e.propose(ctx, step, s, t)
	if err != nil {
		return s, err
	}
	if err := cmp.Or(e.recheck(ctx, step, s), e.gate(step, t, cs)); err != nil || step.Operation == OpRehearse {
		e.discard(ctx, cs)
		return s, err
	}
	if err := e.Cloud.ExecuteChangeSet(ctx, cs); err != nil {
		if errors.Is(err, stack.ErrRejected) {
			e.discard(ctx, cs)
			return s, cmp.Or(e.recheck(ctx, step, s), err)
		}
		return s, err
	}
	description, err := e.Cloud.AwaitStack(ctx, cmp.Or(cs.StackID, step.Stack), e.follower(step))
	if err != nil {
		return s, err
	}
	if !description.Status.Succeeded() {
		return s, OperationFailure(ctx, e.Cloud, description)
	}
	// Success is not taken on trust: an edit can be accepted and not stored (F1).
	if s, err = e.match(ctx, e.Recorder.Journal(), step.Stack, description); err != nil {
		return s, err
	}
	if s.Reached != step.Number || s.Foreign != "" {
		return s, errors.New("CloudFormation reported success, but the template read back is not the one that was sent" + e.unretained(ctx, step))
	}
	return s, e.Recorder.Learn(ctx, Sightings{s}.Values())
}

// unretained names the resources that a step should have left retained, and did not.
func (e *Executor) unretained(ctx context.Context, step Step) string {
	text, _ := e.Cloud.Template(ctx, step.Stack, stack.Original)
	deployed, _ := cfn.ParseDocument(text)
	sent, err := e.Plan.Template(step.After.Template)
	if err != nil {
		return ""
	}
	ids := slices.DeleteFunc(slices.Clone(step.Allow.Policies), func(id string) bool {
		return sent.Root.Get("Resources", id, "DeletionPolicy").Scalar() != "Retain" || deployed.Get("Resources", id, "DeletionPolicy").Scalar() == "Retain"
	})
	if len(ids) == 0 {
		return ""
	}
	return ": Retain is missing from " + strings.Join(ids, ", ")
}

func (e *Executor) follower(step Step) func(stack.Event) {
	if !e.Events {
		return nil
	}
	return func(event stack.Event) { e.report(Progress{Kind: StackEvent, Step: &step, Event: event}) }
}

// templateFor gives the step's template, or for an import into a stack with a transform, the
// processed template as deployed plus what is imported (F66).
func (e *Executor) templateFor(ctx context.Context, step Step) (*cfn.Template, error) {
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
	processed, err := cfn.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("read the processed template: %w", err)
	}
	// A wrong guess at a lost character is safe: CloudFormation refuses an import that modifies anything.
	root, _ := cfn.Unmangle(processed.Root, t.Root)
	for _, section := range []string{"Parameters", "Mappings", "Conditions", "Resources"} {
		root = addMissing(root, section, added.Section(section))
	}
	return processed.WithRoot(root.Without("Transform")), nil
}

// gate decides whether a change set may be executed, or for a rehearsal whether it failed as it should.
func (e *Executor) gate(step Step, t *cfn.Template, cs *stack.ChangeSet) error {
	switch {
	case step.Operation == OpRehearse && cs.Failed() && strings.Contains(cs.Reason, "already exists in stack"):
		return nil
	case cs.Failed():
		return fmt.Errorf("CloudFormation refused the change set: %s", cs.Reason)
	case step.Operation == OpRehearse:
		return errors.New("CloudFormation would import resources that still have an owner, so an identifier names the wrong one")
	}
	findings := step.Allow.Findings(t, cs)
	if step.Operation == OpImport {
		findings = importFindings(step.Imports, cs)
	}
	values := e.Recorder.Journal().Values
	for _, p := range t.Parameters() {
		key, isLink := strings.CutPrefix(p.Name, plan.ReadPrefix)
		if want, learned := values[key]; isLink && (!learned || resolvedDiffers(cs, p.Name, want)) {
			findings = append(findings, fmt.Sprintf("the link %s holds %q, but its producer gave %q", p.Default, cs.Parameters[p.Name].Resolved, want))
		}
	}
	if len(findings) > 0 {
		return &GateError{Stack: step.Stack, Findings: findings}
	}
	return nil
}

// OperationFailure explains a stack operation that did not succeed, with the event that began it.
func OperationFailure(ctx context.Context, cloud Cloud, d *stack.Description) error {
	events, _ := cloud.Events(ctx, d.ID)
	// After the first failure, the rest are cancellations and the rollback.
	for _, matters := range []func(stack.Event) bool{
		func(e stack.Event) bool {
			return strings.HasSuffix(e.Status, "_FAILED") && !strings.Contains(e.Reason, "cancelled")
		},
		func(e stack.Event) bool { return strings.Contains(e.Status, "ROLLBACK") && e.Reason != "" },
	} {
		if i := slices.IndexFunc(events, matters); i >= 0 {
			return fmt.Errorf("%s ended in %s. CloudFormation's first failure: %s %s: %s", d.Name, d.Status, events[i].LogicalID, events[i].Status, events[i].Reason)
		}
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("%s ended in %s. %s", d.Name, d.Status, d.StatusReason)))
}
