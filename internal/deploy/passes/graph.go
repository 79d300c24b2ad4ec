package passes

import (
	"cmp"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/deploy/schedule"
	"splitter/internal/impact"
	"splitter/plan"
	"splitter/runbook"
)

// disposals names the part of a stack that deletes its replaced originals. The graph takes it for a
// stack of its own, because no template says in which order those and the stack's own removals go.
func (s *work) disposals() string { return s.Name + "/disposals" }

// IsOwn reports whether a logical id is that of a link or a marker.
func (s *Stack) IsOwn(id string) bool {
	was, _ := s.deployedTemplate().Resource(id)
	next, _ := s.wantedTemplate().Resource(id)
	isTombstone := plan.IsTombstone(was) && next.Node == nil || plan.IsTombstone(next)
	return plan.IsLink(id) || strings.HasPrefix(id, runbook.Placeholder) || isTombstone
}

func (p *Plan) buildGraph() {
	var names []string
	for _, s := range p.each() {
		names = append(names, s.Name, s.disposals())
	}
	p.graph = schedule.NewGraph(names...)
	p.inherit()
	for _, s := range p.each() {
		p.addNodes(s)
	}
	p.preferUserOfRotatedValue()
	for _, s := range p.each() {
		p.orderChanges(s)
		p.orderRemovals(s)
		p.orderOwnRemovals(s)
	}
}

// preferUserOfRotatedValue spares a stack that uses a new NoEcho value a second operation: the last to change need not keep the old one.
func (p *Plan) preferUserOfRotatedValue() {
	for _, s := range slices.Backward(p.each()) {
		isRotated := func(parameter cfn.Parameter) bool {
			return p.losesUnreadable(s, parameter.Name) && s.Deployed.Template.UsedParameters()[parameter.Name]
		}
		if !p.graph.HasPreference() && slices.ContainsFunc(s.deployedTemplate().Parameters(), isRotated) {
			p.graph.PreferLast(s.Name)
		}
	}
}

func (p *Plan) addNodes(s *work) {
	s.resources, s.outputs, s.setAside = map[string]schedule.Node{}, map[string]schedule.Node{}, map[string]schedule.Node{}
	var has [schedule.Cleanup + 1]bool
	add := func(stackName string, kind schedule.Kind) schedule.Node {
		has[kind] = true
		return p.graph.Add(stackName, kind)
	}
	for _, entry := range s.memory.SetAside {
		switch {
		case !entry.Pending || p.world.Undone != nil && p.world.Undone.pending[entry.Key()]:
			continue
		case p.isToBeDeleted(s, entry):
			s.setAside[entry.entryKey()] = add(s.disposals(), schedule.Cleanup)
			s.resources[entry.oldID()] = s.setAside[entry.entryKey()]
		default:
			s.setAside[entry.entryKey()] = add(s.Name, schedule.Cleanup)
		}
		p.originals[entry.LogicalID] = append(p.originals[entry.LogicalID], s.setAside[entry.entryKey()])
	}
	for _, r := range slices.Concat(s.wantedTemplate().Resources(), s.deployedTemplate().Resources()) {
		if _, added := s.resources[r.ID]; !added && !goesWithItsStack(s, r) {
			s.resources[r.ID] = add(s.Name, p.kindOf(s, r.ID))
		}
	}
	for _, f := range slices.Concat(s.wantedTemplate().Section("Outputs").Entries(), s.deployedTemplate().Section("Outputs").Entries()) {
		if _, added := s.outputs[f.Key]; !added && !isOwnOutput(f.Key) {
			s.outputs[f.Key] = add(s.Name, changeIf(s.Wanted != nil && p.Impact.OutputChanges(s.at(f.Key))))
		}
	}
	kind := schedule.Unchanged
	switch {
	case has[schedule.Change] || p.frameChanges(s):
		kind = schedule.Change
	case has[schedule.Cleanup] && s.Wanted != nil:
		// It comes with the last of those. A pass of its own would get no further.
	case p.Unsettled(s.Name):
		kind = schedule.Cleanup
	}
	s.frame, s.hasWork = p.graph.Add(s.Name, kind), kind != schedule.Unchanged || has[schedule.Cleanup]
}

func changeIf(changes bool) schedule.Kind {
	if changes {
		return schedule.Change
	}
	return schedule.Unchanged
}

func goesWithItsStack(s *work, r cfn.Resource) bool {
	return s.Wanted == nil && (r.ID == runbook.Placeholder || plan.IsTombstone(r))
}

func (p *Plan) kindOf(s *work, id string) schedule.Kind {
	change := p.Impact.Change(s.at(id))
	switch {
	case change.Action == impact.Remove && p.leavesEarly(s, id):
		return schedule.Change
	case change.Action == impact.Remove:
		if !s.IsOwn(id) {
			p.graph.PreferLast(s.Name)
		}
		return schedule.Cleanup
	case change.Renews() && catalog.HoldsData(change.Type):
		p.graph.PreferLast(s.Name)
	}
	// A new policy does nothing until a resource goes, so it needs no place in the order.
	editsMore := slices.ContainsFunc(change.Attributes, func(name string) bool { return !slices.Contains(plan.Policies(), name) })
	needsMending := s.Wanted != nil && p.isBrokenLink(s, id)
	return changeIf(change.Action != impact.Same || editsMore || s.Unseen[id] || needsMending)
}

// leavesEarly reports whether a removal need not wait for the other stacks. That holds for a retained
// snapshot, such as last release's function version, since nothing is deleted, and for its links.
func (p *Plan) leavesEarly(s *work, id string) bool {
	if s.Wanted == nil {
		return false
	}
	if plan.IsLink(id) {
		producer := p.Impact.Before.Producer(s.at(id)).LogicalID
		return p.isBrokenLink(s, id) || producer != id && p.leavesEarly(s, producer)
	}
	change := p.Impact.Change(s.at(id))
	if change.Action != impact.Remove || !change.Retained || !catalog.IsSnapshot(change.Type) || p.isDiscarded(s, id) {
		return false
	}
	return !slices.ContainsFunc(p.dependentsOf(s.at(id)), func(dependent impact.Place) bool {
		return dependent.Stack == s.Name && p.Impact.Change(dependent).Action == impact.Remove && !p.leavesEarly(s, dependent.LogicalID)
	})
}

func (p *Plan) isBrokenLink(s *work, id string) bool {
	link, deployed := s.deployedTemplate().Resource(id)
	if !deployed || !plan.IsLink(id) {
		return false
	}
	_, trusted := p.world.Store[plan.LinkPath(link)]
	return !trusted
}

// nodesAt gives the node of a resource, or those of the resources that a transform makes it from.
func (p *Plan) nodesAt(place impact.Place, t *cfn.Template) []schedule.Node {
	s := p.stacks[place.Stack]
	if n, declared := s.resources[place.LogicalID]; declared {
		return []schedule.Node{n}
	}
	var nodes []schedule.Node
	for _, maker := range impact.Makers(t, place.LogicalID) {
		nodes = append(nodes, s.resources[maker])
	}
	return nodes
}

// orderChanges gives creations and updates the order of the version's own references.
func (p *Plan) orderChanges(s *work) {
	if s.Wanted == nil {
		return
	}
	t := s.Wanted.Template
	record, _ := plan.RecordOf(t)
	var serverless []schedule.Node
	for _, r := range t.Resources() {
		n := s.resources[r.ID]
		if _, exists := p.Impact.After.Resource(s.at(r.ID)); !exists {
			continue
		}
		p.waitForNeeds(s, n, r.Node, s.deployedTemplate().Root.Get("Resources", r.ID))
		for _, id := range record.DependsOn[r.ID] {
			p.waitFor(n, p.wantedPlace(id))
		}
		if plan.IsServerless(r.Type) {
			serverless = append(serverless, n)
		}
	}
	for _, f := range t.Section("Outputs").Entries() {
		if n, ordered := s.outputs[f.Key]; ordered {
			p.waitForNeeds(s, n, f.Value, s.deployedTemplate().Root.Get("Outputs", f.Key))
		}
	}
	p.orderGlobals(s, serverless)
	if p.graph.Kind(s.frame) != schedule.Change {
		return
	}
	// A link has to exist before a stack can declare it, even where no branch that reads it is taken.
	for _, parameter := range t.Parameters() {
		if _, exists := p.world.Store[parameter.Default]; ReadsLink(parameter) && !exists {
			id, _ := plan.LinkRead(BaseName(parameter.Name))
			p.waitFor(s.frame, p.wantedPlace(id))
		}
	}
}

func (p *Plan) waitForNeeds(s *work, n schedule.Node, entry, deployed *cfn.Node) {
	for _, need := range p.Impact.After.Needs(s.Name, entry) {
		p.waitFor(n, need)
	}
	if source := p.stacks[p.world.Source]; source.Deployed == nil && s.Wanted.Template.Needs(entry).Parameters[plan.SourceIDParameter] {
		p.waitFor(n, source.at(plan.TombstoneOf(source.wantedTemplate())))
	}
	if p.graph.Kind(s.frame) == schedule.Change && !entry.Equal(deployed) {
		p.graph.Order(n, s.frame)
	}
}

func (p *Plan) waitFor(n schedule.Node, need impact.Place) {
	for _, earlier := range p.nodesAt(need, p.stacks[need.Stack].wantedTemplate()) {
		if p.graph.Kind(earlier) != schedule.Cleanup && earlier != n {
			p.graph.Order(earlier, n)
		}
	}
}

// orderGlobals makes SAM's resources go together when what they all inherit changes.
func (p *Plan) orderGlobals(s *work, serverless []schedule.Node) {
	globals := s.Wanted.Template.Section("Globals")
	together := len(serverless) > 1 && (p.globalsChange(s) || !globals.Equal(s.deployedTemplate().Section("Globals")))
	for i, n := range serverless {
		p.waitForNeeds(s, n, globals, s.deployedTemplate().Section("Globals"))
		if together {
			p.graph.Order(n, serverless[(i+1)%len(serverless)])
		}
	}
}

func (p *Plan) globalsChange(s *work) bool {
	return slices.ContainsFunc(p.Impact.Changes, func(c impact.Change) bool {
		return c.Stack == s.Name && slices.Contains(c.Properties, "Globals")
	})
}

// wantedPlace finds the stack that is to hold a resource. What none declares, a transform makes in the source.
func (p *Plan) wantedPlace(id string) impact.Place {
	return impact.Place{Stack: cmp.Or(p.wantedIn[id], p.world.Source), LogicalID: id}
}
