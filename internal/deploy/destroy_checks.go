package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/phrase"
	"splitter/internal/stack"
	"splitter/plan"
)

// checkTemplate requires that the template says what becomes of the resources that splitter has retained.
func (d *deployment) checkTemplate() plan.Problems {
	var problems plan.Problems
	ending := d.world.Ending
	if len(ending.Undecided) > 0 {
		problems.Add(giveIt, "the DeletionPolicy of %s depends on a parameter whose value is not known", phrase.List(ending.Undecided))
	}
	sharesAResource := slices.ContainsFunc(d.deployedStacks(), func(s *passes.Stack) bool {
		return slices.ContainsFunc(sortedKeys(s.Deployed.Resources), d.Template.Has)
	})
	switch {
	case len(ending.Undeclared) == 0:
	case sharesAResource:
		d.addNote("The template lacks %s. The deployed version did not retain them, "+
			"so they are deleted, after a snapshot if their type has one.",
			phrase.List(ending.Undeclared))
	default:
		problems.Add("Check --stack and --template.", "the template declares none of the resources of %s", d.Source)
	}
	return problems
}

// checkProtection refuses termination protection that splitter did not set, as the one stack would.
func (d *deployment) checkProtection() plan.Problems {
	var problems plan.Problems
	for _, s := range d.deployedStacks() {
		if s.Deployed.Settings.TerminationProtection && !d.ownsProtection(s) {
			problems.Add("If it is to go, run: "+
				"aws cloudformation update-termination-protection --no-enable-termination-protection --stack-name "+s.Name,
				"%s has termination protection that splitter did not set", s.Name)
		}
	}
	return problems
}

// checkExports refuses an export that another stack imports (F14).
func (d *deployment) checkExports(ctx context.Context) (plan.Problems, error) {
	var problems plan.Problems
	for _, s := range d.deployedStacks() {
		for _, output := range s.Deployed.Outputs {
			if output.Export == "" {
				continue
			}
			importers, err := d.Cloud.Importers(ctx, output.Export)
			if err != nil && !errors.Is(err, stack.ErrUnsupported) {
				return nil, err
			}
			if len(importers) > 0 {
				problems.Add("Delete those stacks first, or take the import out of them.",
					"the export %s of %s is in use by %s", output.Export, s.Name, phrase.List(importers))
			}
		}
	}
	return problems, nil
}

// checkStuck is for the stacks that can still be deleted, and no longer updated.
func (d *deployment) checkStuck(p *passes.Plan) plan.Problems {
	var problems plan.Problems
	order := slices.Concat(p.Waves()...)
	for _, s := range d.deployedStacks() {
		if s.Deployed.Status.Updatable() {
			continue
		}
		var toKeep, toDelete []string
		for id, policy := range p.PolicyEdits(s.Name) {
			if p.Impact.Change(impact.Place{Stack: s.Name, LogicalID: id}).Retained {
				toDelete = append(toDelete, id)
			} else {
				toKeep = append(toKeep, id+" ("+policy+")")
			}
		}
		slices.Sort(toKeep)
		slices.Sort(toDelete)
		goesTwice := slices.Contains(order[slices.Index(order, s.Name)+1:], s.Name)
		switch canBeMended := s.Deployed.Status == "UPDATE_ROLLBACK_FAILED"; {
		case canBeMended && (goesTwice || len(toKeep)+len(toDelete) > 0):
			problems.Add("Mend the cause, then run: aws cloudformation continue-update-rollback --stack-name "+s.Name,
				"%s needs an update before it is deleted, and is in the state %s", s.Name, s.Deployed.Status)
		case len(toKeep) > 0:
			problems.Add("Delete that stack yourself, with the --retain-resources of aws cloudformation delete-stack.",
				"%s is in the state %s, "+
					"so it cannot take the template's DeletionPolicy for %s", s.Name, s.Deployed.Status, phrase.List(toKeep))
		case goesTwice:
			problems.Add("Delete that stack yourself.",
				"%s needs an update before it is deleted, and is in the state %s", s.Name, s.Deployed.Status)
		case len(toDelete) > 0:
			d.addNote("%s is in the state %s and takes no update, so %s will be retained.",
				s.Name, s.Deployed.Status, phrase.List(toDelete))
		}
	}
	return problems
}

// checkConsent names each store that would lose its data without the operator's word.
func (d *deployment) checkConsent(p *passes.Plan) plan.Problems {
	var ends []impact.Change
	isRetained := map[impact.Place]bool{}
	for _, s := range d.deployedStacks() {
		ends = append(ends, d.ends(p, s)...)
	}
	for _, end := range slices.Backward(ends) {
		// An original comes after the resource that has its logical id now.
		isRetained[end.Place] = end.Retained
	}
	var problems plan.Problems
	var unnamed []string
	for _, end := range ends {
		if end.Loses() && !d.allows(end.LogicalID) {
			unnamed = append(unnamed, end.LogicalID)
		}
		for _, store := range p.Emptied(end.Place) {
			if !end.Retained && isRetained[store] && !d.allows(store.LogicalID) {
				problems.Add(fmt.Sprintf("To keep what it holds, give %s the DeletionPolicy Retain too. "+
					"If that is meant, add: --allow-delete %s", end.LogicalID, store.LogicalID),
					"%s is retained, but deleting %s would empty it", store.LogicalID, end.LogicalID)
			}
		}
	}
	if slices.Sort(unnamed); len(unnamed) > 0 {
		problems.Add("If that is meant, name each with --allow-delete, which takes globs such as '*'. "+
			"To keep one, give it the DeletionPolicy Retain in the template.",
			"these hold data and would be deleted: %s", strings.Join(slices.Compact(unnamed), ", "))
	}
	return problems
}
