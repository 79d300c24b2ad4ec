package runbook

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/stack"
	"splitter/plan"
)

// route works out the steps between two worlds. It knows no source and no target, only stacks that
// lose and gain resources, so it serves a first split, a later move and a rollback alike.
type route struct {
	*Plan
	legs      []*leg
	resources map[string]Resource
	absent    map[string]bool
	// was and goal give the stack that holds each resource and link, in the two worlds.
	was, goal map[string]*leg
	unowned   map[string]bool
	steps     []Step
	problems  plan.Problems
}

// leg is one stack's way from the first world to the second.
type leg struct {
	name string
	// now follows the steps so far, and is nil while the stack does not exist. final is nil for a
	// stack that is to go.
	now, final *cfn.Template
	state      State
	settings   stack.Settings
	want       Stack
	// husk is set for a stack that was never fully created, but is there.
	husk              bool
	leaving, arriving []string
}

// Steps fills in the steps that lead from p.From to p.To.
func Steps(p *Plan) error {
	r := &route{Plan: p, resources: map[string]Resource{}, absent: map[string]bool{},
		was: map[string]*leg{}, goal: map[string]*leg{}, unowned: set(p.From.Unowned)}
	for _, resource := range p.Resources {
		r.resources[resource.ID], r.absent[resource.ID] = resource, resource.Absent
	}
	if err := r.survey(); err != nil {
		return err
	}
	for _, l := range r.legs {
		r.retain(l)
	}
	for _, l := range r.legs {
		r.prepare(l)
	}
	r.orphan()
	stillRead := r.linksRead()
	for _, l := range r.legs {
		r.adopt(l)
	}
	r.settle(stillRead)
	for _, l := range r.legs {
		r.configure(l)
	}
	r.number()
	return r.problems.Err()
}

func set(ids []string) map[string]bool {
	members := make(map[string]bool, len(ids))
	for _, id := range ids {
		members[id] = true
	}
	return members
}

// survey finds what each stack loses and gains.
func (r *route) survey() error {
	for _, name := range r.StackNames() {
		from, exists := r.From.Stack(name)
		to, _ := r.To.Stack(name)
		l := &leg{name: name, state: from.State, settings: from.Settings, want: to, husk: exists && from.State.Template == ""}
		var err error
		if l.now, err = r.holdings(l, from.State, r.was); err != nil {
			return err
		}
		if l.final, err = r.holdings(l, to.State, r.goal); err != nil {
			return err
		}
		r.legs = append(r.legs, l)
	}
	for _, id := range slices.Sorted(maps.Keys(r.goal)) {
		was, goal := r.was[id], r.goal[id]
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

func (r *route) holdings(l *leg, state State, holders map[string]*leg) (*cfn.Template, error) {
	if state.Template == "" {
		return nil, nil
	}
	t, err := r.Template(state.Template)
	if err != nil {
		return nil, err
	}
	for _, resource := range t.Resources() {
		if plan.IsLink(resource.ID) || !isOurs(resource) {
			holders[resource.ID] = l
		}
	}
	return t, nil
}

// newLinks lists the links that a stack must publish and that exist nowhere yet, according to
// whether their producers are still to arrive.
func (r *route) newLinks(l *leg, producerArrives bool) []cfn.Resource {
	var links []cfn.Resource
	for _, link := range r.To.Links {
		id := plan.LinkPrefix + link.Key()
		if r.goal[id] == l && r.was[id] == nil && !r.unowned[id] && slices.Contains(l.arriving, link.Producer) == producerArrives {
			resource, _ := l.final.Resource(id)
			links = append(links, resource)
		}
	}
	return links
}

// linksRead gives the ids of the links that some stack now reads.
func (r *route) linksRead() map[string]bool {
	read := map[string]bool{}
	for _, l := range r.legs {
		noteLinksRead(l.now, read)
	}
	return read
}

func noteLinksRead(t *cfn.Template, read map[string]bool) {
	if t == nil {
		return
	}
	for _, p := range t.Parameters() {
		if key, ok := strings.CutPrefix(p.Name, plan.ReadPrefix); ok {
			read[plan.LinkPrefix+key] = true
		}
	}
}

// donors are the templates that hold every parameter, condition and mapping that a draft can need.
func (r *route) donors(l *leg) []*cfn.Template {
	var donors []*cfn.Template
	for _, other := range append([]*leg{l}, r.legs...) {
		if other.final != nil && !slices.Contains(donors, other.final) {
			donors = append(donors, other.final)
		}
	}
	return donors
}

// number orders the steps by wave, and closes the gaps left by waves with nothing to do.
func (r *route) number() {
	slices.SortStableFunc(r.steps, func(a, b Step) int { return cmp.Compare(a.Wave, b.Wave) })
	wave, last := 0, 0
	for i := range r.steps {
		if r.steps[i].Wave != last {
			wave, last = wave+1, r.steps[i].Wave
		}
		r.steps[i].Number, r.steps[i].Wave = i+1, wave
	}
	r.Steps = r.steps
}
