package deploy

import (
	"context"
	"slices"

	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/session"
	"splitter/plan"
	"splitter/runbook"
)

// checkUngated finds what Run refuses ahead, and what only its change sets and its notes make safe.
func (d *deployment) checkUngated(ctx context.Context, p *passes.Plan) (plan.Problems, error) {
	problems := slices.Concat(d.vanished(p), d.passedOver(p), d.checkChanges(p))
	// One that is undecided counts, since nothing looks again when the link's value is known.
	for _, loss := range p.Impact.Losses() {
		d.refuseLoss(loss, &problems)
	}
	for _, c := range p.ToRemember() {
		problems.Add("", "%s would be left behind by %s, with no note by which a later version could take it back", c.LogicalID, c.Stack)
	}
	for _, s := range d.world.Stacks {
		source := d.world.Stack(d.Source).Deployed
		if s.Deployed == nil && s.Wanted != nil && source != nil && source.Settings.Policy != "" {
			problems.Add("", "the new stack %s must get the stack policy of %s", s.Name, d.Source)
		}
		if s.Deployed != nil && s.Wanted == nil {
			problems.Add("", "%s is left with no resource, and has to be deleted", s.Name)
		}
		if s.Deployed == nil || s.Wanted == nil {
			continue
		}
		if runbook.IsMidDeploy(s.Deployed.Template) {
			problems.Add("", "a splitter deploy has begun on %s, and has not finished", s.Name)
		}
		for _, parameter := range s.Wanted.Template.Parameters() {
			if was, declared := s.Deployed.Template.Parameter(parameter.Name); declared && parameter.IsStored() && !was.IsStored() {
				problems.Add("", "%s holds %s as a plain value, which would be taken for a key in Parameter Store", s.Name, parameter.Name)
			}
		}
		if err := d.checkNestedData(ctx, p, s, &problems); err != nil {
			return nil, err
		}
	}
	return problems, nil
}

// checkNestedData finds the nested stacks whose data a version may lose.
func (d *deployment) checkNestedData(ctx context.Context, p *passes.Plan, s *passes.Stack, problems *plan.Problems) error {
	if !p.HasWork(s.Name) {
		return nil
	}
	pass := &passes.Pass{Stack: s, Operation: UpdateStack, Changes: map[string]impact.Change{}}
	for _, c := range p.Impact.Changes {
		if c.Stack == s.Name {
			pass.Changes[c.LogicalID] = c
		}
	}
	nested, err := d.findNestedData(ctx, pass)
	for _, id := range sortedKeys(nested) {
		isDeleted := nested[id].isRemoved && slices.ContainsFunc(nested[id].stores, func(s session.NestedStore) bool { return !s.Retained })
		if isDeleted || nested[id].isEdited && !nested[id].isRemoved {
			problems.Add("", "the nested stack %s changes, and only a change set can show what becomes of its data", id)
		}
	}
	return err
}
