package passes

import (
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/schedule"
	"splitter/internal/impact"
	"splitter/plan"
	"splitter/runbook"
)

// composer writes the template of a pass from two: the wanted one for all whose turn has come, and
// the deployed one for the rest. What is held keeps its values as well as its text.
type composer struct {
	*Plan
	s         *work
	old, next *cfn.Template
	pass      *Pass
	entries   []*entry
	// advanced holds the resources that take their wanted form, or go, in this pass.
	advanced map[string]bool
	// dependsOn is the record of what the held resources need in other stacks, or no longer name.
	dependsOn map[string][]string
	// unlearned are values that the pass needs, and that only an output can show.
	unlearned []cfn.Reference
	// interim says that the template is not the final one.
	interim bool
}

// entry is a resource, an output, or SAM's Globals.
type entry struct {
	section, key string
	node         *cfn.Node
	from         origin
}

// origin says which template an entry comes from, and so what the names in it mean.
type origin int

const (
	fromWanted origin = iota
	fromDeployed
	// fromEither is the same in both, in text and in value.
	fromEither
)

func (p *Plan) compose(s *work) *composer {
	c := &composer{
		Plan: p, s: s, old: s.deployedTemplate(), next: s.wantedTemplate(), pass: newPass(s),
		advanced: map[string]bool{}, dependsOn: map[string][]string{},
	}
	if s.Wanted != nil {
		c.pass.Settings = s.Wanted.Settings
	}
	c.chooseResources()
	c.chooseOutputs()
	c.chooseGlobals()
	c.holdValues()
	t := c.declare()
	t = c.setAside(t)
	t = c.guard(t)
	if c.pass.Template = t; c.interim {
		c.pass.Mark()
	}
	return c
}

func (c *composer) hold(section, key string, n *cfn.Node) {
	c.entries, c.interim = append(c.entries, &entry{section, key, n, fromDeployed}), true
	if section == "Resources" {
		c.pass.Held[key], c.dependsOn[key] = true, c.s.record.DependsOn[key]
	}
}

func (c *composer) chooseResources() {
	for _, r := range c.next.Resources() {
		was, existed := c.Impact.Before.Resource(c.s.at(r.ID))
		n := c.s.resources[r.ID]
		switch {
		case existed && c.isTheSameInBoth(n, was.Node, r.Node):
			c.entries = append(c.entries, &entry{"Resources", r.ID, r.Node, fromEither})
		case c.ready(n):
			c.advance(r.ID)
			c.entries = append(c.entries, &entry{"Resources", r.ID, r.Node, fromWanted})
		case existed:
			c.hold("Resources", r.ID, withCharactersOf(r.Node, was.Node))
		default:
			c.interim = true
		}
	}
	for _, was := range c.old.Resources() {
		_, existed := c.Impact.Before.Resource(c.s.at(was.ID))
		switch n, ordered := c.s.resources[was.ID]; {
		case c.next.Has(was.ID) || !existed || was.ID == runbook.Placeholder:
		case c.world.Ending != nil && c.isBrokenLink(c.s, was.ID):
			// Holding it would take an update, which fails for a link that someone has deleted.
			c.advance(was.ID)
		case !ordered || !c.ready(n) || c.isMadeByWhatIsHeld(was.ID):
			c.hold("Resources", was.ID, was.Node)
		default:
			c.advance(was.ID)
		}
	}
	if was, _ := c.old.Resource(runbook.Placeholder); was.Node != nil && !c.next.Has(was.ID) {
		c.advance(was.ID)
	}
}

// isTheSameInBoth reports whether an entry has one text and one value in both templates. Going back,
// one that ends as it is may still read a link that holds something else for now.
func (c *composer) isTheSameInBoth(n schedule.Node, deployed, wanted *cfn.Node) bool {
	if !c.isUnchanged(n) || !deployed.EqualMangled(wanted) {
		return false
	}
	return c.ready(n) || !slices.ContainsFunc(cfn.Names(wanted), func(parameter string) bool {
		return isLinkRead(parameter) && !c.hasValue(c.s, parameter, parameter)
	})
}

// isMadeByWhatIsHeld is for a stack that an import left in its processed form.
func (c *composer) isMadeByWhatIsHeld(id string) bool {
	isMade := c.Impact.Change(c.s.at(id)).Action == impact.Same
	return isMade && slices.ContainsFunc(impact.Makers(c.next, id), func(maker string) bool { return c.pass.Held[maker] })
}

func (c *composer) advance(id string) {
	c.advanced[id] = true
	if change := c.Impact.Change(c.s.at(id)); change.Action != impact.Same || len(change.Attributes) > 0 {
		c.pass.Changes[id] = change
	}
}

func (c *composer) chooseOutputs() {
	for _, f := range c.next.Section("Outputs").Entries() {
		was := c.old.Root.Get("Outputs", f.Key)
		switch n, ordered := c.s.outputs[f.Key]; {
		case ordered && c.isTheSameInBoth(n, was, f.Value):
			c.entries = append(c.entries, &entry{"Outputs", f.Key, f.Value, fromEither})
		case !ordered || c.ready(n):
			c.entries = append(c.entries, &entry{"Outputs", f.Key, f.Value, fromWanted})
		case was != nil:
			c.hold("Outputs", f.Key, withCharactersOf(f.Value, was))
		default:
			c.interim = true
		}
	}
}

// chooseGlobals follows SAM's resources, which go together whenever their Globals change.
func (c *composer) chooseGlobals() {
	isServerless := func(e *entry) bool { return plan.IsServerless(e.node.Get("Type").Scalar()) }
	old, next := c.old.Section("Globals"), c.next.Section("Globals")
	switch {
	case next != nil && next.EqualMangled(old) && !c.globalsChange(c.s):
		c.entries = append(c.entries, &entry{"Globals", "", next, fromEither})
	case slices.ContainsFunc(c.entries, func(e *entry) bool {
		return isServerless(e) && e.from != fromDeployed && c.ready(c.s.resources[e.key])
	}):
		if next != nil {
			c.entries = append(c.entries, &entry{"Globals", "", next, fromWanted})
		}
	case old != nil && slices.ContainsFunc(c.entries, isServerless):
		c.hold("Globals", "", withCharactersOf(next, old))
	}
}

// withCharactersOf restores in deployed text the characters that its successor shows it to have lost (F41).
func withCharactersOf(successor, deployed *cfn.Node) *cfn.Node {
	if successor == nil || !cfn.Mentions(deployed, "?") {
		return deployed
	}
	restored, _ := cfn.Unmangle(deployed, successor)
	return restored
}

// holdValues writes out, in what is held, each value of the stack's own that this pass changes.
func (c *composer) holdValues() {
	for _, e := range c.entries {
		if e.from != fromDeployed {
			continue
		}
		if link, _ := c.old.Resource(e.key); e.section == "Resources" && plan.IsLink(e.key) && !c.next.Has(e.key) {
			e.node = c.frozen(link)
			continue
		}
		var producers []string
		e.node, producers = c.withValuesOf(c.s, e.node, &c.unlearned, func(read cfn.Reference) bool {
			return c.advanced[read.Name] && c.Impact.ValueMayChange(c.s.at(read.Name), read.Attribute)
		})
		if e.section == "Resources" {
			c.dependsOn[e.key] = append(slices.Clip(c.dependsOn[e.key]), producers...)
		}
	}
}

// frozen is a link on its way out. It holds its last value as plain text, since the attribute may not last (F98).
func (c *composer) frozen(link cfn.Resource) *cfn.Node {
	last, trusted := c.world.Store[plan.LinkPath(link)]
	if !trusted {
		last = unread
	}
	return link.Node.With("Properties", link.Properties().With("Value", cfn.NewString(last)))
}

// withValuesOf puts the present value in place of each read that changes accepts, and names the
// resources that were read. A value that an output could show, and has not, is added to unlearned.
func (p *Plan) withValuesOf(s *work, n *cfn.Node, unlearned *[]cfn.Reference, changes func(cfn.Reference) bool) (*cfn.Node, []string) {
	for _, read := range p.Impact.Unlearned(s.Name, n) {
		if changes(read) {
			*unlearned = append(*unlearned, read)
		}
	}
	var producers []string
	return cfn.Rewrite(n, func(read cfn.Reference) *cfn.Node {
		if _, exists := p.Impact.Before.Resource(s.at(read.Name)); !exists || !changes(read) {
			return nil
		}
		value, known := p.Impact.Value(s.at(read.Name), read.Attribute)
		if !known {
			return nil
		}
		producers = append(producers, read.Name)
		return value
	}), producers
}
