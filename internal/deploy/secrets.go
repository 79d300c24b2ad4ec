package deploy

import (
	"context"
	"errors"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// AWS hides a NoEcho value (F43). Only a change set, never executed, can tell whether a given one is deployed.

// NewSecrets names the given NoEcho values that are not the ones which the stacks use.
func NewSecrets(ctx context.Context, s *session.Session, stacks []session.Deployed, secrets map[string]string) ([]string, error) {
	d := newDeployment(s, Options{})
	d.world = passes.NewWorld(s.Caller, s.Source)
	for name, text := range secrets {
		d.values[name] = value{Parameter: cfn.Parameter{Name: name}, text: text, origin: given, secret: true}
	}
	for _, found := range stacks {
		d.world.Stacks = append(d.world.Stacks, &passes.Stack{Name: found.Name})
		if err := d.takeAsDeployed(d.world.Stack(found.Name), found); err != nil {
			return nil, err
		}
	}
	var err error
	if d.world.Store, err = d.Cloud.Parameters(ctx, d.keys(stacks)); err != nil {
		return nil, err
	}
	if err := d.compareSecrets(ctx); err != nil {
		return nil, d.redact(err)
	}
	return slices.DeleteFunc(sortedKeys(secrets), func(name string) bool {
		return !slices.ContainsFunc(d.world.Stacks, func(s *passes.Stack) bool { return s.Deployed.Hidden[name] == impact.Secret(name) })
	}), nil
}

// secretUse is a deployed parameter that some resource or output uses, and whose value may be the one in hand.
type secretUse struct {
	stack *passes.Stack
	names []string
	// same holds those of the names that have that value.
	same map[string]bool
	// shown holds those that are part of a resource. Another value of any other need not change anything.
	shown map[string]bool
}

// compareSecrets finds out which stacks already have the NoEcho values that were given.
func (d *deployment) compareSecrets(ctx context.Context) error {
	d.world.Truths = map[string]*cfn.Node{}
	var uses []*secretUse
	for _, s := range d.deployedStacks() {
		use, used := &secretUse{stack: s, same: map[string]bool{}}, s.Deployed.Template.UsedParameters()
		for _, p := range s.Deployed.Template.Parameters() {
			v := d.values[passes.BaseName(p.Name)]
			if v.secret || p.NoEcho {
				s.Deployed.Hidden[p.Name] = impact.Secret(p.Name)
			}
			isInHand := v.origin == given || v.origin == asked
			if v.secret && used[p.Name] && isInHand {
				use.names = append(use.names, p.Name)
			}
		}
		if len(use.names) > 0 {
			uses = append(uses, use)
		}
	}
	if len(uses) > 0 {
		// The order does not matter yet.
		p, _ := passes.NewPlan(d.world)
		unchanged := map[*secretUse]*passes.Pass{}
		for _, use := range uses {
			unchanged[use], use.shown = p.Unchanged(use.stack.Name), namesInResources(p.Impact.Before, use.stack)
		}
		if err := each(uses, func(use *secretUse) error { return d.findSameSecrets(ctx, use, unchanged[use], use.names) }); err != nil {
			return err
		}
	}
	return d.noteSameSecrets(uses)
}

// namesInResources holds what a stack's existing resources read, in the branches that are taken.
func namesInResources(side *impact.Side, s *passes.Stack) map[string]bool {
	parts := cfn.NewList(s.Deployed.Template.Section("Globals"))
	for _, r := range s.Deployed.Template.Resources() {
		if _, exists := side.Resource(impact.Place{Stack: s.Name, LogicalID: r.ID}); exists {
			parts.Items = append(parts.Items, r.Node)
		}
	}
	names := map[string]bool{}
	for _, read := range cfn.References(side.Evaluator(s.Name).Taken(parts)) {
		names[read.Name] = true
	}
	return names
}

// findSameSecrets tries the values all at once, and one by one only if something differs.
func (d *deployment) findSameSecrets(ctx context.Context, use *secretUse, unchanged *passes.Pass, names []string) error {
	trial := *unchanged
	trial.Arguments = map[string]passes.Sent{}
	for name, sent := range unchanged.Arguments {
		if trial.Arguments[name] = sent; slices.Contains(names, name) {
			trial.Arguments[name] = passes.Sent{Argument: passes.Argument{Text: d.values[passes.BaseName(name)].text}}
		}
	}
	cs, err := d.try(ctx, &trial)
	if err != nil && !errors.Is(err, stack.ErrRejected) {
		return err
	}
	// The deployed template took the deployed value, so one that it refuses is another.
	same := err == nil && !showsChangeOf(trial.Template, cs, names)
	for _, name := range names {
		if use.same[name] = same; !same && len(names) > 1 {
			if err := d.findSameSecrets(ctx, use, unchanged, []string{name}); err != nil {
				return err
			}
		}
	}
	return nil
}

// showsChangeOf reports whether a change set of an unchanged template has anything that the parameters could be the cause of.
func showsChangeOf(t *cfn.Template, cs *stack.ChangeSet, names []string) bool {
	if cs.Failed() {
		return !cs.Empty()
	}
	uses := func(n *cfn.Node) bool {
		needs := t.Needs(n).Parameters
		return slices.ContainsFunc(names, func(name string) bool { return needs[name] })
	}
	listed := impact.Listed(cs.Changes, cs.Valued)
	return len(listed) == 0 || slices.ContainsFunc(listed, func(entry stack.Change) bool {
		written, _ := t.Resource(entry.LogicalID)
		return entry.Action != "Modify" || slices.ContainsFunc(entry.Details, func(detail stack.Detail) bool {
			// Where a condition switches, the cause that is named may be any parameter in the new branch.
			isEdit := !impact.IsEcho(detail) && !impact.IsSignedAnew(t, entry, detail)
			mayReadThem := func() bool { return written.Type != entry.Type || uses(written.Node) }
			return slices.Contains(names, detail.CausingEntity) || isEdit && mayReadThem()
		})
	})
}

// noteSameSecrets marks what holds the value in hand. A stack that declares a parameter without showing
// it cannot be asked, and is taken to have the value if all that show it do.
func (d *deployment) noteSameSecrets(uses []*secretUse) error {
	var problems plan.Problems
	differs, isUsed := map[string]bool{}, map[string]bool{}
	for _, use := range uses {
		for name, same := range use.same {
			if same && !use.shown[name] {
				continue
			}
			v := d.values[passes.BaseName(name)]
			differs[v.Name], isUsed[v.Name] = differs[v.Name] || !same, true
			if same {
				use.stack.Deployed.Hidden[name] = v.token()
			} else if v.origin == asked {
				problems.Add("Type the deployed value. To change it, give the new one with --parameters-file or --parameter.",
					"the value typed for %s is not the one that %s has", v.Name, use.stack.Name)
			}
		}
	}
	for name, v := range d.values {
		isUnderWay := slices.ContainsFunc(d.world.Stacks, func(s *passes.Stack) bool { return isChanging(s, name) })
		if !v.secret || v.origin != given || differs[name] || isUnderWay {
			continue
		}
		for _, s := range d.world.Stacks {
			if s.Deployed != nil && s.Deployed.Hidden[name] != "" {
				s.Deployed.Hidden[name] = v.token()
			}
		}
		if !isUsed[name] {
			d.unusedSecrets = append(d.unusedSecrets, name)
		}
	}
	return problems.Err()
}
