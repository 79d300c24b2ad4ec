package passes

import (
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/plan"
)

// CloudFormation deletes a replaced resource at the end of its own stack's update. If other stacks
// still use it, or a failure elsewhere would need it back, the pass retains it and notes it in the
// stack's memory. The end of the deploy imports it under another id, and deletes it.

// Why a resource is left behind.
const (
	WhyRetained   = "its DeletionPolicy is Retain"
	whyReplaced   = "it was replaced, and its UpdateReplacePolicy is Retain"
	whyUnimported = "it was replaced, and kept for its readers, and cannot be imported in order to be deleted"
	whyKept       = "a deploy left it behind, and the template retains it"
	// WhyUnimportable is said of what a destroy should have deleted.
	WhyUnimportable = "a deploy left it behind, and it cannot be imported in order to be deleted"
)

// setAside retains what the pass replaces too early, and writes the stack's memory as it will be after the pass.
func (c *composer) setAside(t *cfn.Template) *cfn.Template {
	entries := c.stillRemembered()
	decided := map[string]bool{}
	for _, was := range c.old.Resources() {
		change := c.pass.Changes[was.ID]
		var entry *SetAside
		switch {
		case c.s.IsOwn(was.ID) || IsOld(was.ID):
			c.pass.Irreversible = c.pass.Irreversible || IsOld(was.ID) && c.advanced[was.ID]
		case change.Action == impact.Remove:
			entry = c.letGo(change)
		case change.Renews() && c.outlivesThePass(was.ID, decided):
			entry = c.retainOriginal(change)
			if r, _ := t.Resource(was.ID); r.Node.Get("UpdateReplacePolicy").Scalar() != "Retain" {
				t = t.WithEntry("Resources", was.ID, plan.Retained(r.Node, "UpdateReplacePolicy"))
			}
		case change.Renews():
			entry = c.replaceForGood(change)
		}
		if entry != nil {
			entries = append(slices.DeleteFunc(entries, func(e SetAside) bool { return isSameResource(e, *entry) }), *entry)
			c.interim = c.interim || entry.Pending
		}
	}
	for _, entry := range c.s.inherited {
		if !slices.ContainsFunc(entries, func(e SetAside) bool { return isSameResource(e, entry) }) {
			entries = append(entries, entry)
		}
	}
	return withMemory(t, Memory{SetAside: newest(entries), Keys: c.heldKeys(c.s, t)})
}

func isSameResource(a, b SetAside) bool {
	return a.LogicalID == b.LogicalID && a.MayBe(b.PhysicalID, b.Identifier)
}

func newest(entries []SetAside) []SetAside {
	surplus := len(entries) - maxKept
	return slices.DeleteFunc(entries, func(e SetAside) bool {
		drop := surplus > 0 && !e.Pending
		if drop {
			surplus--
		}
		return drop
	})
}

// stillRemembered settles the originals whose turn has come, and gives the rest.
func (c *composer) stillRemembered() []SetAside {
	var entries []SetAside
	for _, entry := range c.s.memory.SetAside {
		n, ordered := c.s.setAside[entry.entryKey()]
		settles := ordered && c.ready(n)
		isTakenBack := c.isBack(entry) && (settles || !entry.Pending && c.isFinal())
		isUnusable := !entry.Pending && c.world.Unusable[entry.Key()]
		switch {
		case isTakenBack, isUnusable:
		case !settles:
			entries, c.interim = append(entries, entry), c.interim || ordered
		case c.old.Has(entry.oldID()):
		case c.isToBeDeleted(c.s, entry):
			// It has yet to be imported, which the stack's next operation does.
			entries, c.interim = append(entries, entry), true
		default:
			c.pass.LeftBehind = append(c.pass.LeftBehind, Leftover{Original: entry.Original, Why: c.whyLeft(entry.Fate)})
			c.pass.Irreversible = true
			if entry.Pending = false; entry.Fate == Keep && entry.Identifier != nil {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func (p *Plan) whyLeft(fate Fate) string {
	switch isRetained := fate == Keep || fate == Forget; {
	case p.world.Ending != nil && isRetained:
		return whyKept
	case p.world.Ending != nil:
		return WhyUnimportable
	case isRetained:
		return whyReplaced
	}
	return whyUnimported
}

// entryKey tells a stack's originals apart, also where the physical id is secret.
func (e SetAside) entryKey() string { return e.LogicalID + " " + e.Key() }

// isBack reports whether an original is in a stack under its own id: it was taken back, or never replaced.
func (p *Plan) isBack(entry SetAside) bool {
	place := p.deployedPlace(entry.LogicalID)
	return place.Stack != "" && p.Impact.IsDeployedAt(place, &entry.Original)
}

func (p *Plan) isToBeDeleted(s *work, entry SetAside) bool {
	importable := entry.Identifier != nil && !p.world.Unusable[entry.Key()]
	// A destroy sets the policy aside.
	isPermitted := p.world.Ending != nil || s.Permits("Update:Delete", entry.oldID(), entry.Type)
	isDoomed := entry.Fate == Delete || entry.Fate == Snapshot
	return s.deployedTemplate().Has(entry.oldID()) || isDoomed && importable && isPermitted && !p.isBack(entry)
}

func (s *work) remembers(physicalID string) *SetAside {
	if i := slices.IndexFunc(s.memory.SetAside, func(e SetAside) bool { return e.PhysicalID == physicalID }); i >= 0 {
		return &s.memory.SetAside[i]
	}
	return nil
}

// describe gives a deployed resource as an entry of the memory.
func (p *Plan) describe(s *work, id string, fate Fate) (SetAside, []cfn.Reference) {
	original, unlearned := p.Impact.Describe(s.at(id))
	entry := SetAside{Original: original, Fate: fate}
	for _, need := range p.deployedNeeds(s, id) {
		entry.Needs = append(entry.Needs, need.LogicalID)
	}
	slices.Sort(entry.Needs)
	entry.Needs = slices.Compact(entry.Needs)
	return entry, unlearned
}

// isRetainedByUs reports whether a deployed resource's Retain is splitter's doing.
func (p *Plan) isRetainedByUs(s *work, id string) bool {
	written, _ := s.deployedTemplate().Resource(id)
	if taken := s.remembers(s.physicalID(id)); taken != nil && taken.Fate == Keep {
		return true
	}
	if !s.hasRecord {
		return s.Name != p.world.Source && catalog.HoldsData(written.Type)
	}
	return slices.Contains(s.record.Retained, id)
}

// isKept reports whether a removed resource is remembered, so that a later version can take it back.
func (p *Plan) isKept(s *work, change impact.Change) bool {
	isLeft := change.Action == impact.Remove && change.Retained && p.world.Ending == nil
	isFromAFailedTry := p.world.WasMade(s.Stack, change.LogicalID) && p.isMissedIfMadeAnew(change)
	return isLeft && (p.isRetainedByUs(s, change.LogicalID) || isFromAFailedTry)
}

// isMissedIfMadeAnew is true of what has data, or a name that would block another. The rest is best made anew:
// a function's version, for one, holds the function as the failed deploy had it.
func (p *Plan) isMissedIfMadeAnew(change impact.Change) bool {
	name := p.Impact.Before.Properties(change.Place).Get(catalog.Lookup(change.Type).NameProperty)
	return catalog.HoldsData(change.Type) || name != nil
}

func (c *composer) letGo(change impact.Change) *SetAside {
	early := c.leavesEarly(c.s, change.LogicalID)
	c.pass.Irreversible = c.pass.Irreversible || !early
	if !change.Retained {
		return nil
	}
	entry, _ := c.describe(c.s, change.LogicalID, Keep)
	c.pass.LeftBehind = append(c.pass.LeftBehind, Leftover{Original: entry.Original, Why: WhyRetained})
	if c.isKept(c.s, change) && entry.Identifier != nil {
		entry.TemplateRetains = c.isRetainedByTemplate(c.s, change.LogicalID)
		return &entry
	}
	if early {
		c.pass.Remember = append(c.pass.Remember, entry.Original)
	}
	return nil
}

// isRetainedByTemplate reports whether one stack would have retained a deployed resource too.
func (p *Plan) isRetainedByTemplate(s *work, id string) bool {
	if takenBack := s.remembers(s.physicalID(id)); takenBack != nil && takenBack.TemplateRetains {
		return true
	}
	return !p.isRetainedByUs(s, id) || cfn.Retains(s.record.Own[id].OnDelete)
}

// fateOf is what the template does with the resource that one is replaced by another.
func (p *Plan) fateOf(s *work, id string) Fate {
	wanted, _ := plan.RecordOf(s.wantedTemplate())
	switch policy := p.Impact.After.Attribute(s.at(id), "UpdateReplacePolicy").Scalar(); {
	case p.world.WasMade(s.Stack, id):
		return Delete
	case cfn.Retains(policy) && slices.Contains(wanted.Retained, id):
		return Keep
	case cfn.Retains(policy):
		return Forget
	case policy == "Snapshot":
		return Snapshot
	}
	return Delete
}

// outlivesThePass reports whether a resource that the pass may replace has to be set aside.
func (c *composer) outlivesThePass(id string, decided map[string]bool) bool {
	if outlives, seen := decided[id]; seen {
		return outlives
	}
	decided[id] = false
	change := c.pass.Changes[id]
	// A provider is sent Delete whatever the policy says, for all that is known (F33).
	if !change.Renews() || !catalog.Lookup(change.Type).Known || c.Impact.IsSecret(c.s.at(id), "") {
		return false
	}
	original, unlearned := c.Impact.Describe(c.s.at(id))
	if original.Identifier == nil && len(c.s.unasked(unlearned)) == 0 {
		// It could only be left behind, which is worth it for readers alone.
		decided[id] = c.isReadElsewhere(c.s, id)
		return decided[id]
	}
	isRetained := c.fateOf(c.s, id) == Keep || c.fateOf(c.s, id) == Forget
	mayBeWantedBack := !c.isFinal() && c.world.Undone == nil &&
		(catalog.HoldsData(change.Type) || isRetained && !catalog.IsSnapshot(change.Type))
	// Going back must delete the copy that it made, which the template's policy would not.
	isDiscarded := c.world.WasMade(c.s.Stack, id) && cfn.Retains(c.Impact.After.Attribute(c.s.at(id), "UpdateReplacePolicy").Scalar())
	decided[id] = mayBeWantedBack || isDiscarded || c.isStillUsed(id, decided)
	return decided[id]
}

// isStillUsed reports whether anything that reads or depends on a resource will not have moved on when the pass ends.
func (c *composer) isStillUsed(id string, decided map[string]bool) bool {
	for _, s := range c.each() {
		for _, entry := range s.memory.SetAside {
			if _, unsettled := s.setAside[entry.entryKey()]; unsettled && slices.Contains(entry.Needs, id) && !c.isBack(entry) {
				return true
			}
		}
	}
	return c.isReadElsewhere(c.s, id) || slices.ContainsFunc(c.dependentsOf(c.s.at(id)), func(dependent impact.Place) bool {
		if dependent.Stack == c.s.Name && c.advanced[dependent.LogicalID] {
			return c.outlivesThePass(dependent.LogicalID, decided)
		}
		return c.Impact.Change(dependent).Action != impact.Same
	})
}

// isReadElsewhere reports whether a resource or an output of another stack has one of a resource's values.
func (p *Plan) isReadElsewhere(s *work, id string) bool {
	return slices.ContainsFunc(p.each(), func(reader *work) bool { return reader != s && p.producersReadBy(reader)[s.at(id)] })
}

func (p *Plan) producersReadBy(s *work) map[impact.Place]bool {
	if s.producers == nil {
		s.producers = map[impact.Place]bool{}
		for _, f := range slices.Concat(s.deployedTemplate().Section("Resources").Entries(), s.deployedTemplate().Section("Outputs").Entries()) {
			if p.Impact.Before.Evaluator(s.Name).IsFalse(f.Value.Get("Condition").Scalar()) {
				continue
			}
			for _, producer := range p.neededBy(s, f.Value) {
				s.producers[producer] = true
			}
		}
	}
	return s.producers
}

func (c *composer) describeReplaced(id string) (SetAside, []cfn.Reference) {
	entry, unlearned := c.describe(c.s, id, c.fateOf(c.s, id))
	wanted, _ := plan.RecordOf(c.s.wantedTemplate())
	entry.TemplateRetains = entry.Fate == Keep && cfn.Retains(wanted.Own[id].OnReplace)
	return entry, unlearned
}

func (c *composer) retainOriginal(change impact.Change) *SetAside {
	entry, unlearned := c.describeReplaced(change.LogicalID)
	entry.Pending, c.unlearned = true, append(c.unlearned, unlearned...)
	c.pass.Irreversible = c.pass.Irreversible || entry.Identifier == nil && c.isMissedIfMadeAnew(change)
	return &entry
}

// replaceForGood leaves the original to CloudFormation's own cleanup.
func (c *composer) replaceForGood(change impact.Change) *SetAside {
	c.pass.Irreversible = c.pass.Irreversible || catalog.HoldsData(change.Type)
	entry, _ := c.describeReplaced(change.LogicalID)
	if entry.Fate != Keep && entry.Fate != Forget {
		return nil
	}
	c.pass.LeftBehind = append(c.pass.LeftBehind, Leftover{Original: entry.Original, Why: whyReplaced, IfReplaced: true})
	if entry.Fate == Keep && entry.Identifier != nil {
		return &entry
	}
	c.pass.Remember = append(c.pass.Remember, entry.Original)
	return nil
}

// inherit has the source remember what the stacks that are to go have left behind, or are about to.
func (p *Plan) inherit() {
	source := p.stacks[p.world.Source]
	for _, s := range p.each() {
		if s.Wanted != nil || s.Deployed == nil || source.Wanted == nil {
			continue
		}
		for _, entry := range s.memory.SetAside {
			if entry.Pending = false; entry.Fate == Keep && entry.Identifier != nil && !p.isBack(entry) {
				source.inherited = append(source.inherited, entry)
			}
		}
		for _, r := range s.Deployed.Template.Resources() {
			if !p.isKept(s, p.Impact.Change(s.at(r.ID))) || p.isDiscarded(s, r.ID) {
				continue
			}
			if entry, _ := p.describe(s, r.ID, Keep); entry.Identifier != nil {
				source.inherited = append(source.inherited, entry)
			}
		}
	}
}

func (s *work) hasYetToInherit() bool {
	return slices.ContainsFunc(s.inherited, func(entry SetAside) bool { return s.remembers(entry.PhysicalID) == nil })
}
