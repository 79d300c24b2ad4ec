package plan

import (
	"cmp"
	"slices"
)

// Suggestion is one group of units that could leave the largest stack for a layer of its own.
type Suggestion struct {
	Group, From string
	// Layer is a name for the new layer.
	Layer string
	// Frees is how many fewer resources the stack would have, links included.
	Frees int

	search    *search
	resources []int
	after     bool
}

// Suggestions ranks the groups of the largest stack by what moving each would free. It leaves out those that free nothing.
func (p *Placement) Suggestions() []Suggestion {
	s := newSearch(p.namingUnits(p.Layout.maximum()))
	home := sourceStack
	for stack := range s.now.stacks {
		if s.now.load(stack) > s.now.load(home) {
			home = stack
		}
	}
	from := s.now.layout.Layers[s.now.layout.Index(s.now.stacks[home].layer)]
	best := map[string]Suggestion{}
	for _, way := range []pass{{after: true, forward: true}, {forward: true}, {pulls: true}} {
		t := s.now.clone()
		sel := s.newSelection(t, home, t.add(""), way)
		sel.largestStep = s.max / 3
		for _, o := range sel.offers() {
			group := o.pieces[0].group
			// A move that needs a back link must free half as much again as one that needs none.
			earlier := best[group].Frees
			if o.frees > earlier && (way.forward || 2*o.frees >= 3*earlier) {
				best[group] = Suggestion{Group: group, From: from.Name, Frees: o.frees, search: s, resources: o.resources, after: way.after}
			}
		}
	}
	var suggestions []Suggestion
	for _, suggestion := range best {
		suggestion.Layer = s.stackName(s.now.layout, from, suggestion.resources)
		suggestions = append(suggestions, suggestion)
	}
	slices.SortFunc(suggestions, func(a, b Suggestion) int { return cmp.Or(b.Frees-a.Frees, cmp.Compare(a.Group, b.Group)) })
	return suggestions
}

// IDs lists the resources that would move.
func (s Suggestion) IDs() []string {
	var ids []string
	for _, i := range s.resources {
		ids = append(ids, s.search.g.resources[i].ID)
	}
	return ids
}

// Layout gives the layout in which the suggestion is taken.
func (s Suggestion) Layout() *Layout {
	now := s.search.now
	at := now.layout.Index(s.From)
	from := now.layout.Layers[at]
	if s.after {
		at++
	}
	a := &arrangement{tally: now.clone(), layout: now.layout.withLayer(at, Layer{Name: s.Layer, Holds: from.Holds, Role: from.Role})}
	a.moveAll(s.resources, a.add(s.Layer))
	return s.search.placement(a).Settled()
}
