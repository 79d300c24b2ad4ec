package plan

import (
	"slices"
)

// packing is one way to share out what has left a stack.
type packing struct {
	// limit is the most that a stack takes, and largest the largest group that is kept whole.
	limit, largest int
}

// pack shares out the resources in away among as few stacks as will hold them, next to home in the
// deploy order. Where it takes no more stacks, groups stay whole and each stack is left some room.
// With shares it first fills up the stack that was made for the last home.
func (s *search) pack(a *arrangement, home, away int, after, shares bool) {
	total := a.load(away)
	if a.stacks[away].resources == 0 {
		return
	}
	neighbour := s.neighbour(a, home, after)
	if shares && !after {
		neighbour = s.lastMade(a, home)
	}
	order := s.start.Monolith.fillOrder(func(i int) bool { return a.at[i] == away })
	best, bins := s.fill(a.tally, order, away, neighbour, packing{s.max, 0})
	if len(bins) > 1 {
		even := min(s.max, total/len(bins)*5/4)
		for _, p := range []packing{{even, even}, {s.max, s.max}, {s.max, s.max / 4}} {
			if t, tried := s.fill(a.tally, order, away, neighbour, p); len(tried) <= len(bins) {
				best, bins = t, tried
				break
			}
		}
	}
	a.tally = best
	at := a.layout.Index(a.stacks[home].layer)
	if after {
		at++
	}
	for _, bin := range bins {
		resources := s.residents(a.tally, bin)
		switch {
		case bin == neighbour && after:
			at++
		case bin == neighbour:
		case len(a.layout.Layers) == maxLayers:
			a.moveAll(resources, home)
		default:
			homeLayer := a.layout.Layers[a.layout.Index(a.stacks[home].layer)]
			a.stacks[bin].layer = s.stackName(a.layout, homeLayer, resources)
			added := Layer{Name: a.stacks[bin].layer, Holds: homeLayer.Holds, Role: homeLayer.Role}
			a.layout, at = a.layout.withLayer(at, added), at+1
		}
	}
}

// neighbour finds a stack of units next to home, which an earlier proposal has made and may have left room in.
func (s *search) neighbour(a *arrangement, home int, after bool) int {
	l := a.layout
	at := l.Index(a.stacks[home].layer) - 1
	if after {
		at += 2
	}
	if at < 0 || at == len(l.Layers) || home != sourceStack {
		return none
	}
	layer := l.Layers[at]
	isRuled := slices.ContainsFunc(l.Rules, func(rule Rule) bool { return rule.Layer == layer.Name })
	if layer.Holds != "" || layer.Role != "" || layer.Further || isRuled || s.start.Layout.Index(layer.Name) < 0 {
		return none
	}
	for _, unit := range l.Units {
		if unit.Layer == layer.Name {
			return a.stackOf(layer.Name)
		}
	}
	return none
}

// lastMade finds the latest stack before home that this search has made for resources of the same kind, or gives none.
func (s *search) lastMade(a *arrangement, home int) int {
	at := a.layout.Index(a.stacks[home].layer)
	for _, layer := range slices.Backward(a.layout.Layers[:at]) {
		isAlike := layer.Holds == a.layout.Layers[at].Holds && layer.Role == a.layout.Layers[at].Role
		if isAlike && s.start.Layout.Index(layer.Name) < 0 {
			return a.stackOf(layer.Name)
		}
	}
	return none
}

// fill fills one stack after another, starting with first if there is one, and gives those that it used.
func (s *search) fill(from *tally, order fillOrder, away, first int, p packing) (*tally, []int) {
	t := from.clone()
	var bins []int
	if first != none {
		bins = append(bins, first)
	}
	fits := func(resources []int) bool {
		if len(bins) == 0 {
			return false
		}
		bin := bins[len(bins)-1]
		t.moveAll(resources, bin)
		inRun := t.stacks[bin].parameters + t.stacks[bin].links + runParameters
		if t.load(bin) <= p.limit && s.excess(t, bin) == 0 && inRun <= MaxParameters {
			return true
		}
		t.moveAll(resources, away)
		return false
	}
	open := func() {
		if len(bins) == 0 || t.stacks[bins[len(bins)-1]].resources > 0 {
			bins = append(bins, t.add(""))
		}
	}
	for _, batch := range order.batches(p.largest) {
		resources := resourcesOf(batch)
		if fits(resources) {
			continue
		}
		if isSmall := len(resources) <= max(p.largest, p.limit/10); isSmall {
			if open(); fits(resources) {
				continue
			}
		}
		for _, piece := range batch {
			if !fits(piece.resources) {
				open()
				t.moveAll(piece.resources, bins[len(bins)-1])
			}
		}
	}
	return t, bins
}

func (s *search) residents(t *tally, stack int) []int {
	var resources []int
	for i := range s.g.resources {
		if t.at[i] == stack {
			resources = append(resources, i)
		}
	}
	return resources
}
