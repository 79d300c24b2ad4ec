package deploy

import (
	"context"
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/plan"
)

// checkAhead refuses what the templates show to go wrong, for every stack and before any has changed.
func (d *deployment) checkAhead(ctx context.Context, p *passes.Plan) error {
	problems := slices.Concat(d.checkValues(), d.losses(p), d.vanished(p), d.checkChanges(p), d.checkCycles(p))
	for _, id := range d.Allow {
		isPassedOver := slices.ContainsFunc(p.PassedOver(), func(store passes.PassedOver) bool { return store.LogicalID == id })
		if !d.isDeployed(rootOf(id)) && !isPassedOver {
			d.addNote("--allow-delete names %s, which is none of the deployed stacks' own resources.", id)
		}
	}
	if len(problems) > 0 {
		return problems.Err()
	}
	problems, err := d.checkText(ctx, p)
	if err != nil {
		return err
	}
	return problems.Err()
}

// checkValues holds the parameters to their constraints and to the Rules, as one stack does first of all.
func (d *deployment) checkValues() plan.Problems {
	var problems plan.Problems
	env := d.result.Monolith.Env
	env.Parameters = maps.Clone(env.Parameters)
	for name, v := range d.values {
		_, exists := d.world.Store[v.text]
		lostCharacters := v.origin == deployed && strings.Contains(v.text, "?")
		switch {
		case v.origin == hidden:
		case v.IsStored() && !v.secret && !exists:
			problems.Add("Create it, or give another key with --parameter.",
				"the parameter %s reads %s, which is not in Parameter Store", name, v.text)
		case v.IsStored() || lostCharacters:
		case v.Requirement(v.text) != "":
			problems.Add("Give another value with --parameter or --parameters-file.",
				"the parameter %s must %s", name, v.Requirement(v.text))
		default:
			env.Parameters[name] = v.text
		}
	}
	for _, rule := range cfn.NewEvaluator(d.result.Monolith.Template, env).BrokenRules() {
		problems.Add("Give values that meet the rule.", "the parameters break the rule %s", rule)
	}
	return problems
}

// losses names each resource whose data would be lost without the operator's word.
func (d *deployment) losses(p *passes.Plan) plan.Problems {
	var problems plan.Problems
	for _, loss := range p.Impact.Losses() {
		// Once the link is there, its value decides, and that is before the resource's turn.
		// A store looks renamed once its last reader has moved on, so that is judged only before anything changes.
		if isLateRename := d.begun && loss.Successor != (impact.Place{}); !loss.Undecided && !isLateRename {
			d.refuseLoss(loss, &problems)
		}
	}
	return append(problems, d.passedOver(p)...)
}

// passedOver names the new stores that would be empty though splitter has retained their data, or whose names that data holds.
func (d *deployment) passedOver(p *passes.Plan) plan.Problems {
	var problems plan.Problems
	for _, store := range p.PassedOver() {
		if store.HoldsItsName {
			problems.Add("To keep its data, declare it as it was. To start afresh, delete it yourself, or give the new one another name.",
				"%s cannot be created: %s already exists, because a deploy retained it when it removed or replaced %s",
				store.Successor, store.PhysicalID, store.LogicalID)
		} else if !d.allows(store.LogicalID) {
			problems.Add("Declare it with the values that it has, as AWS shows them. To start with an empty one, add: --allow-delete "+store.LogicalID,
				"%s (%s) would come back empty. Its data is in %s, which cannot be taken back, because of the change to %s",
				store.LogicalID, store.Type, store.PhysicalID, strings.Join(store.Misfits, ", "))
		}
	}
	return problems
}

func (d *deployment) refuseLoss(loss impact.Loss, problems *plan.Problems) {
	s := d.world.Stack(loss.Stack)
	// The deletion of an original was agreed to when it was replaced. Going back deletes only what the deploy made.
	switch isOwnDoing := passes.IsOld(loss.LogicalID) || d.world.WasMade(s, loss.LogicalID); {
	case isOwnDoing, d.allows(loss.LogicalID) && (d.world.Undone == nil || loss.InPlace):
		return
	case d.world.Undone != nil && loss.Successor != impact.Place{}:
		return
	}
	remedy := "If that is meant, add: --allow-delete " + loss.LogicalID
	if loss.Successor != (impact.Place{}) {
		remedy = "If it was only renamed, give it its old logical id back. If a new one is meant, add: --allow-delete " + loss.LogicalID
	}
	problems.Add(remedy, "%s", loss)
}

// vanished names the stateful resources that a stack reads from a target which is gone. Made anew,
// they would be empty, and the reader would be pointed at them.
func (d *deployment) vanished(p *passes.Plan) plan.Problems {
	var problems plan.Problems
	for _, link := range d.result.Links {
		owner := d.world.Stack(d.result.Layout.StackName(d.Source, link.Layer))
		change := p.Impact.Change(impact.Place{Stack: owner.Name, LogicalID: link.Producer})
		if owner.Deployed != nil || !catalog.HoldsData(change.Type) || change.TakesBack != nil || d.allows(link.Producer) {
			continue
		}
		for _, reader := range d.world.Stacks {
			if reader.Deployed != nil && reader.Deployed.Parameters[plan.ReadPrefix+link.Key()].Value == link.Path {
				problems.Add("If the stack was deleted, import what it retained into a new one first. "+
					"To start afresh, add: --allow-delete "+link.Producer,
					"%s reads %s from %s, which is gone, so it would get an empty one", reader.Name, link.Producer, owner.Name)
				break
			}
		}
	}
	return problems
}

// checkChanges finds what CloudFormation would refuse only when a stack's turn came.
func (d *deployment) checkChanges(p *passes.Plan) plan.Problems {
	var problems plan.Problems
	for _, c := range p.Impact.Changes {
		s := d.world.Stack(c.Stack)
		action := map[impact.Action]string{impact.Replace: "Update:Replace", impact.Remove: "Update:Delete"}[c.Action]
		isTombstone := s.Deployed != nil && plan.TombstoneOf(s.Deployed.Template) == c.LogicalID
		switch {
		case s.IsOwn(c.LogicalID) || isTombstone:
			checkOwnChange(s, c, &problems)
		case action == "" || c.InPlace:
		case c.NewType != "":
			problems.Add("Give the new resource another logical id.",
				"%s in %s cannot change its type from %s to %s", c.LogicalID, c.Stack, c.Type, c.NewType)
		case !s.Permits(action, c.LogicalID, c.Type):
			problems.Add("Change the stack policy first, if that is meant.",
				"the stack policy of %s denies %s on %s", c.Stack, action, c.LogicalID)
		}
	}
	return problems
}

// checkCycles finds resources of one stack that wait for each other under this version's conditions.
func (d *deployment) checkCycles(p *passes.Plan) plan.Problems {
	var problems plan.Problems
	for _, s := range d.world.Stacks {
		// A transform can make one resource into several, which have no cycle.
		if s.Wanted == nil || s.Wanted.Template.IsTransformed() {
			continue
		}
		if _, err := p.Impact.After.Evaluator(s.Name).Ordered(); err != nil {
			problems.Add("Take out one of those references.", "in %s, %v", s.Name, err)
		}
	}
	return problems
}

// checkOwnChange finds a link or a marker that the stack policy would trap. Neither version could be deployed after that.
func checkOwnChange(s *passes.Stack, c impact.Change, problems *plan.Problems) {
	action := map[impact.Action]string{impact.Update: "Update:Modify", impact.Remove: "Update:Delete"}[c.Action]
	if action != "" && s.Wanted != nil && !s.Permits(action, c.LogicalID, c.Type) {
		problems.Add(`Have that policy name the resources or the types that it protects, in place of "*", and allow the rest.`,
			"the stack policy of %s denies %s on %s, which splitter made and this version needs changed", s.Name, action, c.LogicalID)
	}
}

// checkRoom holds a wave's templates to the quotas. One that has both versions in it can pass a quota that each of them meets.
func checkRoom(wave []*passes.Pass) error {
	var problems plan.Problems
	for _, pass := range wave {
		if pass.Template == nil || !pass.IsPartial() {
			continue
		}
		for _, usage := range plan.Quotas(pass.Template, 0) {
			if usage.Used > usage.Limit && usage.IsBinding() {
				problems.Add("Make the change in two versions, each with a part of it, "+
					"or move more out of that stack with: splitter plan --max 300",
					"%s would need %d %s while it keeps the old ones beside the new; "+
						"the limit is %d", pass.Stack.Name, usage.Used, usage.What, usage.Limit)
			}
		}
	}
	return problems.Err()
}
