package migrate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/stack"
	"splitter/runbook"
)

// checkSideEffects finds what updating a stack would set off though no change set shows it.
func (r *run) checkSideEffects(ctx context.Context, s runbook.ObservedStack, listed resourceList, f *checkResults) error {
	p := r.Current()
	t, err := p.Declared(s.State)
	if err != nil {
		return err
	}
	resources, err := listed()
	if err != nil {
		return err
	}
	eval, staying := cfn.NewEvaluator(t, p.Environment()), editedInPlace(p, s.Name)
	for _, resource := range resources {
		if resource.PhysicalID == "" || !resource.IsHeld() {
			continue
		}
		written, _ := t.Resource(resource.LogicalID)
		switch {
		case stack.IsNested(resource.Type):
			err = r.checkNested(ctx, resource.LogicalID, resource.PhysicalID, f)
		case staying[resource.LogicalID]:
			// Where this is not the type's whole identifier, the resource is not found and so not judged.
			named := stack.ResourceImport{
				LogicalID: resource.LogicalID, Type: resource.Type, Identifier: stack.Identifier{{Value: resource.PhysicalID}},
			}
			err = errors.Join(r.checkDatabase(ctx, named, f), r.checkDynamicReferences(ctx, resource, written, eval, f))
		default:
			err = r.checkDynamicReferences(ctx, resource, written, eval, f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// editedInPlace names what stays in a stack and gets an edit, which may run its update handler (F2).
func editedInPlace(p *runbook.Plan, stackName string) map[string]bool {
	edited := map[string]bool{}
	for _, step := range p.Steps {
		for _, id := range slices.Concat(step.Allow.Policies, step.Allow.Rewrite) {
			edited[id] = edited[id] || step.Stack == stackName
		}
	}
	for _, moving := range p.Moving() {
		delete(edited, moving.ID)
	}
	return edited
}

// checkNested looks at every depth for an SSM-typed parameter that has moved on. A nested stack is
// updated with its parent (F32), and its parameters cannot be held at their values from there (F44).
func (r *run) checkNested(ctx context.Context, id, stackID string, f *checkResults) error {
	child, err := r.Cloud.Describe(ctx, stackID)
	if errors.Is(err, stack.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(child.Parameters)) {
		deployed := child.Parameters[name]
		if deployed.Resolved == "" || deployed.Value == stack.Masked || r.acknowledges(id, name) {
			continue
		}
		stored, err := r.Cloud.Parameters(ctx, []string{deployed.Value})
		if err != nil {
			return err
		}
		if !cfn.SameMangled(stored[deployed.Value], deployed.Resolved) {
			f.add("Deploy the stack at a time of your choosing first, or accept the new value "+acknowledgement(id, name),
				"the nested stack %s reads %s, which has changed since it was deployed, so any update may replace what uses it",
				id, deployed.Value)
		}
	}
	resources, err := r.Cloud.Resources(ctx, stackID)
	for _, resource := range resources {
		if err == nil && stack.IsNested(resource.Type) && resource.PhysicalID != "" {
			err = r.checkNested(ctx, id, resource.PhysicalID, f)
		}
	}
	return err
}

// checkDynamicReferences refuses a resource that an update would replace, for a value in Parameter Store that has changed.
func (r *run) checkDynamicReferences(
	ctx context.Context, resource stack.Resource, written cfn.Resource, eval *cfn.Evaluator, f *checkResults,
) error {
	id := resource.LogicalID
	properties := evaluateProperties(written, eval).Filter(func(p cfn.Field) bool { return !r.acknowledges(id, p.Key) })
	moved, unread, err := r.MovedReferences(ctx, resource, properties)
	for _, property := range unread {
		r.Note(runbook.Preflight, "%s cannot be read, so its %s was not compared with Parameter Store", id, property)
	}
	for _, reference := range moved {
		f.add("Name the deployed version in the reference and deploy, or accept a replacement "+acknowledgement(id, reference.Property),
			"the %s of %s comes from %s, which no longer holds its live value, so an update may replace it",
			reference.Property, id, phrase.List(reference.Keys))
	}
	return err
}
