package passes

import (
	"cmp"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/schedule"
	"splitter/internal/impact"
	"splitter/plan"
)

// deployedNeeds lists what a deployed resource reads or depends on, in any stack, with links seen through.
func (p *Plan) deployedNeeds(s *work, id string) []impact.Place {
	written, exists := p.Impact.Before.Resource(s.at(id))
	if !exists || plan.IsLink(id) {
		return nil
	}
	needs := p.neededBy(s, written.Node)
	for _, other := range s.record.DependsOn[id] {
		needs = append(needs, p.deployedPlace(other))
	}
	return needs
}

func (p *Plan) neededBy(s *work, entry *cfn.Node) []impact.Place {
	var needs []impact.Place
	for _, need := range p.Impact.Before.Needs(s.Name, entry) {
		needs = append(needs, p.Impact.Before.Producer(need))
	}
	// A link that is held at a plain value, or is gone, still stands for its producer.
	for _, name := range p.Impact.Before.Names(s.Name, entry) {
		id, isRead := plan.LinkRead(BaseName(name))
		switch link := p.deployedPlace(id); {
		case isRead && link.Stack != "":
			needs = append(needs, p.Impact.Before.Producer(link))
		case isRead:
			needs = append(needs, p.deployedPlace(plan.ProducerAt(cmp.Or(s.memory.Keys[name], s.before.Key(name)))))
		}
	}
	return needs
}

func (p *Plan) deployedPlace(id string) impact.Place {
	return impact.Place{Stack: p.deployedIn[id], LogicalID: id}
}

// dependentsOf lists the deployed resources that read or depend on one.
func (p *Plan) dependentsOf(place impact.Place) []impact.Place {
	if p.dependents == nil {
		p.dependents = map[impact.Place][]impact.Place{}
		for _, dependent := range p.Impact.Before.Places() {
			for _, need := range p.deployedNeeds(p.stacks[dependent.Stack], dependent.LogicalID) {
				p.dependents[need] = append(p.dependents[need], dependent)
			}
		}
	}
	return p.dependents[place]
}

// orderRemovals turns the deployed order round: nothing goes before what read it or depended on it.
func (p *Plan) orderRemovals(s *work) {
	for _, r := range s.deployedTemplate().Resources() {
		n, ordered := s.resources[r.ID]
		if !ordered {
			continue
		}
		if p.graph.Kind(n) == schedule.Cleanup {
			for _, need := range p.deployedNeeds(s, r.ID) {
				p.goesBefore(n, need.LogicalID, map[string]bool{})
			}
		} else {
			p.orderEarlyLeavers(s, n, r.Node)
		}
	}
	for _, f := range s.deployedTemplate().Section("Outputs").Entries() {
		if n, ordered := s.outputs[f.Key]; ordered {
			p.orderEarlyLeavers(s, n, f.Value)
		}
	}
	for _, entry := range s.memory.SetAside {
		if n, ordered := s.setAside[entry.entryKey()]; ordered {
			for _, id := range entry.Needs {
				p.goesBefore(n, id, map[string]bool{})
			}
		}
	}
}

// goesBefore puts a cleanup before the removal of a logical id, and before that of its originals. An
// original that is still to be set aside has no node yet, so the order passes on to what it needs.
func (p *Plan) goesBefore(n schedule.Node, id string, passed map[string]bool) {
	if s := p.stacks[p.deployedPlace(id).Stack]; s != nil {
		if later, ordered := s.resources[id]; ordered && p.graph.Kind(later) == schedule.Cleanup {
			p.graph.Order(n, later)
		} else if p.Impact.Change(s.at(id)).Renews() && !passed[id] {
			passed[id] = true
			for _, need := range p.deployedNeeds(s, id) {
				p.goesBefore(n, need.LogicalID, passed)
			}
		}
	}
	for _, later := range p.originals[id] {
		p.graph.Order(n, later)
	}
}

// orderEarlyLeavers keeps what leaves early in its stack for as long as deployed text there names it.
func (p *Plan) orderEarlyLeavers(s *work, n schedule.Node, deployed *cfn.Node) {
	for _, name := range cfn.Names(deployed) {
		later, ordered := s.resources[name]
		if ordered && p.graph.Kind(later) == schedule.Change && p.Impact.Change(s.at(name)).Action == impact.Remove {
			p.graph.Order(n, later)
		}
	}
}

// orderOwnRemovals keeps each link until no stack declares it, and the tombstone and the source for
// as long as there are stacks that are to go.
func (p *Plan) orderOwnRemovals(s *work) {
	p.orderLinkRemovals(s)
	if s.Wanted != nil || s.Deployed == nil {
		return
	}
	for _, n := range s.resources {
		p.graph.Order(n, s.frame)
	}
	for _, n := range s.setAside {
		p.graph.Order(n, s.frame)
	}
	switch source := p.stacks[p.world.Source]; {
	case s == source || p.world.Ending != nil:
	case source.Wanted == nil:
		p.graph.Order(s.frame, source.frame)
	default:
		if source.hasYetToInherit() {
			p.orderAfterAPass(source, s.frame)
		}
		if plan.TombstoneOf(source.Wanted.Template) == "" {
			if n, ordered := source.resources[plan.TombstoneOf(source.deployedTemplate())]; ordered && p.graph.Kind(n) == schedule.Cleanup {
				p.graph.Order(s.frame, n)
			}
		}
	}
}

func (p *Plan) orderLinkRemovals(reader *work) {
	outgoing := func(parameter string) (schedule.Node, bool) {
		id, isRead := plan.LinkRead(BaseName(parameter))
		publisher := p.stacks[p.deployedPlace(id).Stack]
		if !isRead || publisher == nil {
			return 0, false
		}
		return publisher.resources[id], p.graph.Kind(publisher.resources[id]) == schedule.Cleanup
	}
	readByRemovals := map[string]bool{}
	for _, r := range reader.deployedTemplate().Resources() {
		n, ordered := reader.resources[r.ID]
		if !ordered || p.graph.Kind(n) != schedule.Cleanup {
			continue
		}
		for _, name := range cfn.Names(r.Node) {
			if link, goes := outgoing(name); goes {
				readByRemovals[name] = true
				p.graph.Order(n, link)
			}
		}
	}
	// Any pass drops the others.
	for _, parameter := range reader.deployedTemplate().Parameters() {
		if link, goes := outgoing(parameter.Name); goes && reader.Wanted != nil && !readByRemovals[parameter.Name] {
			p.orderAfterAPass(reader, link)
		}
	}
}

// orderAfterAPass makes a cleanup wait for any pass of a stack.
func (p *Plan) orderAfterAPass(s *work, cleanup schedule.Node) {
	p.graph.Require(s.frame)
	p.graph.Order(s.frame, cleanup)
}

// isDiscarded reports whether going back deletes a resource that its deployed policy would retain.
// One stack's rollback deletes all that it made, but for what the template itself retains. In a new
// stack even that goes, or its name would block the next try.
func (p *Plan) isDiscarded(s *work, id string) bool {
	if !p.world.WasMade(s.Stack, id) {
		return false
	}
	isNewStack := p.world.Undone.stacks[s.Name] == nil
	return isNewStack || slices.Contains(s.record.Retained, id) ||
		p.Impact.Before.Attribute(s.at(id), "DeletionPolicy").Scalar() != "Retain"
}
