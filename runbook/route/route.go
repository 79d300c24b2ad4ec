// Package route works out the steps between two worlds. It is pure: no AWS, clock or terminal.
package route

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// route works out the steps between two worlds. It knows no source and no target, only stacks that
// lose and gain resources, so it serves a first split, a later move and a rollback alike.
type route struct {
	*runbook.Plan
	stacks    []*stackRoute
	resources map[string]runbook.Resource
	absent    map[string]bool
	// secretsAgree says that every stack is known to have the same value for each NoEcho parameter.
	secretsAgree bool
	// links are those of the world that is being made for.
	links []plan.Link
	// spareDonors are further templates that a draft may take declarations from.
	spareDonors []*cfn.Template
	// holder and nextHolder give the stack that holds each resource and link, in the two worlds.
	holder, nextHolder map[string]*stackRoute
	unowned            map[string]bool
	steps              []runbook.Step
	problems           plan.Problems
}

// stackRoute is one stack's way from the first world to the second.
type stackRoute struct {
	name string
	// now follows the steps so far, and is nil while the stack does not exist. final is nil for a
	// stack that is to go.
	now, final *cfn.Template
	state      runbook.State
	settings   stack.Settings
	want       runbook.Stack
	// neverCreated is set for a stack that was never fully created, but is there.
	neverCreated      bool
	leaving, arriving []string
}

// Steps fills in the steps that lead from p.From to p.To.
func Steps(p *runbook.Plan) error { return steps(p, false) }

func steps(p *runbook.Plan, secretsAgree bool) error {
	r := &route{
		Plan: p, resources: map[string]runbook.Resource{}, absent: map[string]bool{}, unowned: setOf(p.From.Unowned),
		secretsAgree: secretsAgree,
	}
	for _, resource := range p.Resources {
		r.resources[resource.ID], r.absent[resource.ID] = resource, resource.Absent
	}
	for _, name := range p.StackNames() {
		from, exists := p.From.Stack(name)
		now, err := r.templateOf(from.State)
		if err != nil {
			return err
		}
		r.stacks = append(r.stacks, &stackRoute{
			name: name, now: now, state: from.State, settings: from.Settings, neverCreated: exists && now == nil,
		})
	}
	for _, s := range r.stacks {
		r.expand(s)
	}
	var err error
	switch {
	case p.Between == nil:
		err = r.move(p.To)
	case p.Undoes == "":
		err = errors.Join(r.move(*p.Between), r.recreate(p.To, waveRecreate))
	default:
		err = errors.Join(r.recreate(*p.Between, waveUndoRecreate), r.move(p.To))
	}
	if err != nil {
		return err
	}
	for _, s := range r.stacks {
		r.configure(s)
	}
	r.number()
	return r.problems.Err()
}

// move leads to a world by retain, orphan and import.
func (r *route) move(to runbook.World) error {
	if err := r.findMoves(to); err != nil {
		return err
	}
	probes, err := r.probes()
	if err != nil {
		return err
	}
	for _, s := range r.stacks {
		r.retain(s, probes[s])
	}
	for _, s := range r.stacks {
		r.prepare(s)
	}
	r.orphan()
	stillRead := r.linksRead()
	for _, s := range r.stacks {
		r.importArrivals(s)
	}
	r.settle(stillRead)
	return nil
}

func setOf(ids []string) map[string]bool {
	members := make(map[string]bool, len(ids))
	for _, id := range ids {
		members[id] = true
	}
	return members
}

// findMoves finds what each stack must lose and gain to get from where it is to a world.
func (r *route) findMoves(to runbook.World) error {
	r.links, r.holder, r.nextHolder = to.Links, map[string]*stackRoute{}, map[string]*stackRoute{}
	for _, s := range r.stacks {
		s.want, _ = to.Stack(s.name)
		s.leaving, s.arriving = nil, nil
		var err error
		if s.final, err = r.templateOf(s.want.State); err != nil {
			return err
		}
		s.noteHoldings(s.now, r.holder)
		s.noteHoldings(s.final, r.nextHolder)
	}
	for _, id := range slices.Sorted(maps.Keys(r.nextHolder)) {
		was, goal := r.holder[id], r.nextHolder[id]
		if was == goal {
			continue
		}
		if was != nil {
			was.leaving = append(was.leaving, id)
		}
		if was != nil || r.unowned[id] || r.absent[id] {
			goal.arriving = append(goal.arriving, id)
		}
	}
	return nil
}

func (r *route) templateOf(state runbook.State) (*cfn.Template, error) {
	if state.Template == "" {
		return nil, nil
	}
	return r.Declared(state)
}

func (s *stackRoute) noteHoldings(t *cfn.Template, holders map[string]*stackRoute) {
	if t == nil {
		return
	}
	for _, resource := range t.Resources() {
		if plan.IsLink(resource.ID) || !runbook.IsOurs(resource) {
			holders[resource.ID] = s
		}
	}
}

// newLinks lists the links that a stack must publish and that exist nowhere yet, according to
// whether their producers are still to arrive.
func (r *route) newLinks(s *stackRoute, producerArrives bool) []cfn.Resource {
	var links []cfn.Resource
	for _, link := range r.links {
		id := plan.LinkPrefix + link.Key()
		if r.nextHolder[id] == s && r.holder[id] == nil && !r.unowned[id] && slices.Contains(s.arriving, link.Producer) == producerArrives {
			resource, _ := s.final.Resource(id)
			links = append(links, resource)
		}
	}
	return links
}

// linksRead gives the ids of the links that some stack now reads.
func (r *route) linksRead() map[string]bool {
	read := map[string]bool{}
	for _, s := range r.stacks {
		noteLinksRead(s.now, read)
	}
	return read
}

func noteLinksRead(t *cfn.Template, read map[string]bool) {
	if t == nil {
		return
	}
	for _, p := range t.Parameters() {
		if id, ok := plan.LinkRead(p.Name); ok {
			read[id] = true
		}
	}
}

// donors are the templates that hold every parameter, condition and mapping that a draft can need.
func (r *route) donors(s *stackRoute) []*cfn.Template {
	var donors []*cfn.Template
	for _, other := range append([]*stackRoute{s}, r.stacks...) {
		if other.final != nil && !slices.Contains(donors, other.final) {
			donors = append(donors, other.final)
		}
	}
	return append(donors, r.spareDonors...)
}

// number orders the steps by wave, and closes the gaps left by waves with nothing to do.
func (r *route) number() {
	slices.SortStableFunc(r.steps, func(a, b runbook.Step) int { return cmp.Compare(a.Wave, b.Wave) })
	wave, last := 0, 0
	for i := range r.steps {
		if r.steps[i].Wave != last {
			wave, last = wave+1, r.steps[i].Wave
		}
		r.steps[i].Number, r.steps[i].Wave = i+1, wave
	}
	r.Steps = r.steps
}
