package passes

import (
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/impact"
)

// TakesOnePassEach reports whether deploying each stack's final template once, wave by wave, changes
// resources as the passes would.
func (p *Plan) TakesOnePassEach() bool {
	order := slices.Concat(p.Waves()...)
	if len(p.preparations()) > 0 || len(slices.Compact(slices.Sorted(slices.Values(order)))) < len(order) {
		return false
	}
	return !slices.ContainsFunc(p.Impact.Changes, func(c impact.Change) bool {
		mustBeSetAside := c.Renews() && catalog.Lookup(c.Type).Known && p.isNeededElsewhere(c.Place)
		return p.stacks[c.Stack].Wanted == nil || mustBeSetAside
	})
}

// isNeededElsewhere reports whether a replaced original must outlive its own stack's operation, for the sake of another stack.
func (p *Plan) isNeededElsewhere(place impact.Place) bool {
	return p.isReadElsewhere(p.stacks[place.Stack], place.LogicalID) ||
		slices.ContainsFunc(p.dependentsOf(place), func(dependent impact.Place) bool {
			return dependent.Stack != place.Stack && p.Impact.Change(dependent).Action != impact.Same
		})
}

// ToRemember lists the removals that a pass would note in its stack's memory, and a final template does not.
func (p *Plan) ToRemember() []impact.Change {
	return slices.DeleteFunc(slices.Clone(p.Impact.Changes), func(c impact.Change) bool { return !p.isKept(p.stacks[c.Stack], c) })
}
