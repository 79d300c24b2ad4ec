package passes

import (
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/plan"
)

// Ending is how a whole environment goes: as its one stack would be deleted, by the template's own
// policies. Those take the place of the Retain that splitter has added.
type Ending struct {
	// policies are the deletion policies that are still to be deployed. An empty one is CloudFormation's default.
	policies map[impact.Place]string
	// originals gives the fate of what deploys have set aside or left behind. Any other is no longer theirs.
	originals map[originalAt]Fate
	// dependsOn is the whole template's, for stacks that have no record.
	dependsOn map[string][]string

	// Undeclared are resources that splitter retained, and that the template has no policy for since it lacks them.
	Undeclared []string
	// Undecided are those whose policy depends on a value that is not known.
	Undecided []string
}

type originalAt struct{ stack, key string }

// Whole is the whole template, with the values that are known of its parameters.
type Whole struct {
	*cfn.Template
	*cfn.Evaluator
}

// policy gives one of a resource's policies. It is empty if the resource has none.
func (w Whole) policy(id, typeName, name string) (policy string, isDeclared, isKnown bool) {
	r, isDeclared := w.Resource(id)
	if !isDeclared || r.Type != typeName {
		return "", false, false
	}
	value, err := w.Eval(r.Node.Get(name))
	return value.Scalar(), true, err == nil && cfn.IsKnown(value)
}

// EndingBy works out the end of the plan's stacks, none of which may be wanted.
func (p *Plan) EndingBy(whole Whole) *Ending {
	e := &Ending{policies: map[impact.Place]string{}, originals: map[originalAt]Fate{}, dependsOn: map[string][]string{}}
	for _, r := range whole.Resources() {
		e.dependsOn[r.ID] = r.Node.Get("DependsOn").Strings()
	}
	for _, place := range p.Impact.Before.Places() {
		if s := p.stacks[place.Stack]; !s.IsOwn(place.LogicalID) && !IsOld(place.LogicalID) {
			p.choosePolicy(e, s, place.LogicalID, whole)
		}
	}
	// An original may be remembered twice, or be in a stack again.
	isAccountedFor := map[[2]string]bool{}
	for _, s := range p.each() {
		for _, r := range s.before.Resources {
			isAccountedFor[[2]string{r.Type, r.PhysicalID}] = !IsOld(r.LogicalID)
		}
	}
	for _, s := range p.each() {
		for _, entry := range s.memory.SetAside {
			if identity := [2]string{entry.Type, entry.PhysicalID}; !isAccountedFor[identity] && !p.world.Unusable[entry.Key()] {
				isAccountedFor[identity], e.originals[originalAt{s.Name, entry.entryKey()}] = true, p.fateAtTheEnd(entry, whole)
			}
		}
	}
	return e
}

// choosePolicy takes the template's in place of splitter's Retain, and wherever else it keeps more than the deployed one.
func (p *Plan) choosePolicy(e *Ending, s *work, id string, whole Whole) {
	written, _ := s.Deployed.Template.Resource(id)
	deployed := p.Impact.Before.Attribute(s.at(id), "DeletionPolicy").Scalar()
	own, isDeclared, isKnown := whole.policy(id, written.Type, "DeletionPolicy")
	// With no record, a split may have retained any store, and whatever empties one.
	mayBeOurs := !s.hasRecord && isDeclared && (catalog.HoldsData(written.Type) || plan.EmptiesOnDelete(written))
	isOurs := cfn.Retains(deployed) && (mayBeOurs || s.hasRecord && p.isRetainedByUs(s, id))
	// What the deployed version keeps, no other version or value takes away.
	recorded := s.record.Own[id].OnDelete
	switch {
	case isOurs && cfn.Retains(recorded):
	case isOurs && recorded == string(Snapshot) && isKnown && !cfn.Retains(own):
		e.policies[s.at(id)] = recorded
	case isOurs && !isDeclared:
		e.policies[s.at(id)] = string(cautiousFate(written.Type, written.Properties()))
		e.Undeclared = append(e.Undeclared, id)
	case isOurs && !isKnown:
		e.Undecided = append(e.Undecided, id)
	case isOurs && !cfn.Retains(own):
		e.policies[s.at(id)] = own
	case !cfn.Retains(deployed) && own != deployed && (cfn.Retains(own) || own == string(Snapshot)):
		e.policies[s.at(id)] = own
	}
}

// cautiousFate is for a resource whose own policy is known only not to be Retain.
func cautiousFate(typeName string, properties *cfn.Node) Fate {
	isClusterMember := typeName == "AWS::RDS::DBInstance" && properties.Get("DBClusterIdentifier") != nil
	if catalog.TakesSnapshot(typeName) && !isClusterMember {
		return Snapshot
	}
	return Delete
}

// fateAtTheEnd deletes what only splitter has kept, since one stack would have done so when it left.
func (p *Plan) fateAtTheEnd(entry SetAside, whole Whole) Fate {
	name := "DeletionPolicy"
	if p.deployedIn[entry.LogicalID] != "" {
		name = "UpdateReplacePolicy"
	}
	own, isDeclared, isKnown := whole.policy(entry.LogicalID, entry.Type, name)
	switch {
	case entry.Fate != Keep:
		return entry.Fate
	case entry.TemplateRetains || cfn.Retains(own) || isDeclared && !isKnown:
		return Forget
	case own == string(Delete) || own == string(Snapshot):
		return Fate(own)
	}
	return cautiousFate(entry.Type, entry.Written())
}

// Disown leaves alone an original that another stack has imported.
func (e *Ending) Disown(original impact.Original) {
	maps.DeleteFunc(e.originals, func(at originalAt, _ Fate) bool { return at.key == SetAside{Original: original}.entryKey() })
}

// prepare gives a stack's share of a plan the memory and the order that it ends by.
func (e *Ending) prepare(s *work) {
	var entries []SetAside
	for _, entry := range s.memory.SetAside {
		if fate, isOurs := e.originals[originalAt{s.Name, entry.entryKey()}]; isOurs && s.Deployed.Status.Updatable() {
			entry.Fate, entry.Pending = fate, true
			entries = append(entries, entry)
		}
	}
	if s.memory.SetAside = entries; !s.hasRecord {
		s.record.DependsOn = e.dependsOn
	}
}

// withOwnPolicies deploys the policies that the stack is to end by, since only a deployed one counts (F3).
func (p *Plan) withOwnPolicies(s *work) *Pass {
	edits := p.PolicyEdits(s.Name)
	if len(edits) == 0 || !s.Deployed.Status.Updatable() {
		return nil
	}
	t := s.Deployed.Template
	resources := slices.Clone(t.Section("Resources").Entries())
	for i, f := range resources {
		if policy, isEdited := edits[f.Key]; isEdited && policy == "" {
			resources[i] = f.WithValue(f.Value.Without("DeletionPolicy"))
		} else if isEdited {
			resources[i] = f.WithValue(f.Value.With("DeletionPolicy", cfn.NewString(policy)))
		}
	}
	t = t.WithResources(t.Section("Resources").WithFields(resources))
	pass := p.interlude(s, t, "take the template's own deletion policies")
	pass.EditsPolicies = true
	return pass
}

// PolicyEdits gives the deletion policies that a stack has yet to take before it ends, by logical id.
func (p *Plan) PolicyEdits(stackName string) map[string]string {
	s, edits := p.stacks[stackName], map[string]string{}
	if p.world.Ending == nil {
		return nil
	}
	for _, r := range s.deployedTemplate().Resources() {
		deployed := r.Node.Get("DeletionPolicy")
		if policy, isChosen := p.world.Ending.policies[s.at(r.ID)]; isChosen && (deployed.Scalar() != policy || deployed.Is(cfn.Map)) {
			edits[r.ID] = policy
		}
	}
	return edits
}

// Ends gives what becomes of each resource of a stack that ends, and of each original that it remembers.
func (p *Plan) Ends(stackName string) []impact.Change {
	s, edits := p.stacks[stackName], p.PolicyEdits(stackName)
	var ends []impact.Change
	for _, change := range p.Impact.Changes {
		if change.Stack != stackName || IsOld(change.LogicalID) {
			continue
		}
		if policy, isEdited := edits[change.LogicalID]; isEdited && s.Deployed.Status.Updatable() {
			change.Retained = cfn.Retains(policy)
		}
		ends = append(ends, change)
	}
	for _, entry := range s.memory.SetAside {
		ends = append(ends, impact.Change{
			Place: s.at(entry.LogicalID), Action: impact.Remove, Type: entry.Type, Retained: !p.isToBeDeleted(s, entry),
		})
	}
	return ends
}

// Snapshotted names the resources of a stack that ends, and the originals, of which a snapshot is taken first.
func (p *Plan) Snapshotted(stackName string) []string {
	s, edits := p.stacks[stackName], p.PolicyEdits(stackName)
	var ids []string
	for _, r := range s.deployedTemplate().Resources() {
		policy, isEdited := edits[r.ID]
		if !isEdited || !s.Deployed.Status.Updatable() {
			policy = p.Impact.Before.Attribute(s.at(r.ID), "DeletionPolicy").Scalar()
		}
		isByDefault := policy == "" && strings.HasPrefix(r.Type, "AWS::RDS::") && cautiousFate(r.Type, r.Properties()) == Snapshot
		if _, exists := s.Deployed.Resources[r.ID]; exists && !IsOld(r.ID) && (policy == string(Snapshot) || isByDefault) {
			ids = append(ids, r.ID)
		}
	}
	for _, entry := range s.memory.SetAside {
		if entry.Fate == Snapshot && p.isToBeDeleted(s, entry) {
			ids = append(ids, "the old "+entry.LogicalID)
		}
	}
	return ids
}

// Emptied gives the stores that a custom resource empties when it is deleted (F33).
func (p *Plan) Emptied(place impact.Place) []impact.Place {
	if written, _ := p.Impact.Before.Resource(place); !plan.EmptiesOnDelete(written) {
		return nil
	}
	return slices.DeleteFunc(p.deployedNeeds(p.stacks[place.Stack], place.LogicalID), func(need impact.Place) bool {
		return !catalog.HoldsData(p.Impact.Change(need).Type)
	})
}

// deleteWhole deletes a stack with all that it still has. Unlike a cleanup (F9), that stops at a resource
// which cannot be deleted, and can be tried again.
func (p *Plan) deleteWhole(s *work) *Pass {
	pass := newPass(s)
	pass.Operation, pass.Irreversible = DeleteStack, true
	for _, r := range s.Deployed.Template.Resources() {
		change := p.Impact.Change(s.at(r.ID))
		if change.Action != impact.Remove {
			continue
		}
		if pass.Changes[r.ID] = change; change.Retained {
			original, _ := p.Impact.Describe(change.Place)
			pass.LeftBehind = append(pass.LeftBehind, Leftover{Original: original, Why: WhyRetained})
		}
	}
	if p.world.Ending != nil {
		for _, entry := range MemoryOf(s.Deployed.Template).SetAside {
			if fate, isOurs := p.world.Ending.originals[originalAt{s.Name, entry.entryKey()}]; isOurs {
				pass.LeftBehind = append(pass.LeftBehind, Leftover{Original: entry.Original, Why: p.whyLeft(fate)})
			}
		}
	}
	return pass
}
