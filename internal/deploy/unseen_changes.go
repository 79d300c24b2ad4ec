package deploy

import (
	"context"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/stack"
	"splitter/plan"
)

// Some differences only CloudFormation can see. It is asked with change sets that are never executed.

// findUnseenChanges asks about each stack that looks unchanged and may not be.
func (d *deployment) findUnseenChanges(ctx context.Context, p *passes.Plan) (*passes.Plan, error) {
	var previews []*passes.Pass
	for _, s := range d.world.Stacks {
		if !p.HasWork(s.Name) && d.mayDifferUnseen(s) {
			if preview, exact := p.Preview(s.Name); exact {
				previews = append(previews, preview)
			}
		}
	}
	err := each(previews, func(preview *passes.Pass) error {
		cs, err := d.try(ctx, preview)
		if err == nil {
			d.noteUnseen(preview, cs)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	differs := slices.ContainsFunc(d.world.Stacks, func(s *passes.Stack) bool { return s.Differs })
	// One stack stores a value that nothing uses along with any change, so that a later version finds it.
	if differs || len(p.Waves()) > 0 {
		for _, s := range d.world.Stacks {
			for _, name := range d.unusedSecrets {
				if s.Deployed != nil && s.Deployed.Hidden[name] != "" {
					s.Deployed.Hidden[name], differs = impact.Secret(name), true
				}
			}
		}
	}
	if differs {
		return d.replan(ctx)
	}
	return p, nil
}

// mayDifferUnseen reports whether a stack that looks unchanged may not be: one non-ASCII character looks like any
// other (F41), a macro can give anything, and what a NoEcho parameter reads from Parameter Store cannot be seen.
func (d *deployment) mayDifferUnseen(s *passes.Stack) bool {
	if s.Deployed == nil || s.Wanted == nil {
		return false
	}
	t := s.Wanted.Template
	return d.Force || hasMacro(t) || !passes.Essence(s.Deployed.Template).Equal(passes.Essence(t)) ||
		slices.ContainsFunc(t.Parameters(), func(p cfn.Parameter) bool {
			v, has := d.values[p.Name], s.Deployed.Parameters[p.Name]
			if v.secret {
				return p.IsStored()
			}
			isGivenAnother := v.origin == given && v.text != has.Value
			keyHasMoved := has.Resolved != "" && d.world.Store[has.Value] != has.Resolved
			return isGivenAnother || keyHasMoved
		})
}

func hasMacro(t *cfn.Template) bool {
	return cfn.Uses(t.Root, "Fn::Transform") || plan.MacroOf(t) != ""
}

func (d *deployment) noteUnseen(preview *passes.Pass, cs *stack.ChangeSet) {
	s := preview.Stack
	listed := impact.Listed(cs.Changes, cs.Valued)
	s.Unseen, s.Differs = map[string]bool{}, !cs.Empty() && (d.Force || len(listed) == 0)
	for _, entry := range listed {
		// A nested stack is always listed (F67).
		isEdit := func(detail stack.Detail) bool {
			return !impact.IsEcho(detail) && !impact.IsSignedAnew(preview.Template, entry, detail)
		}
		givesNoReason := len(entry.Details) == 0 && !stack.IsNested(entry.Type)
		if entry.Action != "Modify" || slices.ContainsFunc(entry.Details, isEdit) || givesNoReason {
			s.Unseen[entry.LogicalID], s.Differs = true, true
		}
	}
}
