package plan

import (
	"cmp"
	"slices"

	"splitter/internal/catalog"
)

const (
	// DefaultMax is the most resources, links included, that a proposal leaves in a stack.
	DefaultMax = 300
	// LeastMax is the lowest maximum that can be asked for.
	LeastMax = 10
	// parameterAllowance leaves a stack room in its parameters for the links of later versions.
	parameterAllowance = 180
	// runParameters are those that a run adds to a target beyond one for each link, read or published.
	runParameters = 2
)

// Propose is Place, with the further stacks and moves that bring each stack to a maximum. limit is the
// one asked for, or 0. Unasked, it adds nothing to a finished layout that has yet to be carried out
// here, so that one layout divides every environment alike.
func Propose(m *Monolith, l *Layout, current map[string]string, limit int) (*Placement, error) {
	isAsked := limit > 0
	limit = cmp.Or(limit, l.Max, DefaultMax)
	if l.Max > 0 || l.isBlank() {
		l = l.withMax(limit)
	}
	p, err := Place(m, l, current)
	if err != nil {
		return p, err
	}
	if !isAsked {
		isDone := len(current) > 0 && !slices.ContainsFunc(m.graph().byName, p.moves)
		fitsInFormat1 := l.Max == 0 && p.Largest().Resources <= limit
		if !l.asksForRoom() && !isDone || fitsInFormat1 {
			return p, nil
		}
	}
	if !l.Complete && l.Max == 0 {
		return Propose(m, l.withMax(limit), current, limit)
	}
	return p.withRoom(limit)
}

// asksForRoom reports whether the layout leaves the proposal open, and does not hold it to format 1.
func (l *Layout) asksForRoom() bool { return !l.Complete && (l.Max > 0 || l.root.Get("format") == nil) }

// isBlank reports whether the layout is the default one, which no file has had a say in.
func (l *Layout) isBlank() bool { return len(l.root.Entries()) == 0 && !l.Complete }

func (l *Layout) withMax(limit int) *Layout {
	c := l.Clone()
	c.Max = limit
	return c
}

// namingUnits gives the placement under a layout that has a maximum, and so names units.
func (p *Placement) namingUnits(limit int) *Placement {
	named := *p
	named.Layout, named.recordsAll = p.Layout.withMax(limit), p.Layout.Max == 0
	return &named
}

func (p *Placement) withRoom(limit int) (*Placement, error) {
	s := newSearch(p.namingUnits(limit))
	if !s.run() && p.Layout.Max > 0 {
		return p, nil
	}
	return Place(p.Monolith, s.placement(s.now).Settled(), p.current)
}

// search looks for the fewest stacks and moves that bring every stack to the maximum.
type search struct {
	start *Placement
	g     *graph
	max   int
	now   *arrangement
	// movable marks what a run can take to another stack, and remakable what only recreation can.
	movable, remakable []bool
	// stuck names what another environment cannot move.
	stuck map[string]bool
	// waits marks what a release changes and all that it waits for; awaited, that and all that waits for it.
	waits, awaited []bool
}

// arrangement is one way to lay the resources out.
type arrangement struct {
	*tally
	layout *Layout
	remade []int
}

func newSearch(p *Placement) *search {
	g := p.Monolith.graph()
	s := &search{start: p, g: g, max: p.Layout.Max, now: &arrangement{tally: p.tally(), layout: p.Layout}}
	s.waits = make([]bool, g.rest()+1)
	for i, r := range g.resources {
		s.waits[i] = catalog.Released(r.Type)
	}
	s.waits[g.rest()] = true
	s.awaited = slices.Clone(s.waits)
	reach(s.waits, g.producers, func(int) bool { return true })
	reach(s.awaited, g.readers, func(int) bool { return true })
	return s
}

// findMovable is put off until a stack needs relief, since it works out every import identifier.
func (s *search) findMovable() {
	if s.movable != nil {
		return
	}
	p, m, g := s.start, s.start.Monolith, s.g
	s.movable, s.remakable = make([]bool, g.rest()+1), make([]bool, g.rest()+1)
	obstacles := m.policyObstacles(func(id string) bool { return catalog.FollowsWithNoGap(g.resources[g.index[id]].Type) })
	for i, r := range g.resources {
		comingBack := p.current[r.ID] != "" && !p.Leaves(r.ID)
		// An API's deployment stays behind its methods by staying where it is.
		isSnapshot := isDeployment(r.Type) || isStage(r.Type) && slices.ContainsFunc(g.producers[i], func(e edge) bool {
			return e.to != g.rest() && isDeployment(g.resources[e.to].Type)
		})
		if p.Layout.keepsPin(r.ID) || comingBack || isSnapshot || s.stuck[r.ID] {
			continue
		}
		switch {
		case m.Immovable(r) == "" || m.Recreates(p.Layout, r):
			// A data store that cannot be in data is not moved to a stack of code instead.
			s.movable[i] = p.Leaves(r.ID) || !catalog.DataStore(r.Type)
		case catalog.FollowsWithNoGap(r.Type) && g.whole[i] != none:
			s.remakable[i] = m.unrecreatable(r) == "" && obstacles[r.ID] == ""
		}
	}
}

// canRun is false for a template that no one stack can have held, whose layout is only for new environments.
func (s *search) canRun() bool { return len(s.start.current) > 0 || s.g.rest() <= MaxResources }

// run relieves each stack that is too large, and reports whether anything has moved.
func (s *search) run() bool {
	first := s.now
	for _, layer := range first.layout.Layers {
		home := s.now.stackOf(layer.Name)
		// What one round has moved may let another move more.
		for round := 0; round < rounds && s.excess(s.now.tally, home) > 0; round++ {
			before := s.now
			if s.now = s.relieve(home); s.now == before || s.now.load(home) <= s.max {
				break
			}
		}
	}
	return s.now != first
}

// excess is how far a stack is above the maximum, and above its allowance of parameters.
func (s *search) excess(t *tally, stack int) int {
	return max(0, t.load(stack)-s.max) + s.parameterExcess(t, stack, parameterAllowance)
}

func (s *search) parameterExcess(t *tally, stack, allowance int) int {
	count := &t.stacks[stack]
	if stack == sourceStack {
		return max(0, count.parameters-max(allowance, t.ownParameters))
	}
	// While a run fills a stack, each link that it publishes takes a parameter too.
	inRun := count.parameters + count.links + runParameters
	if isNew := len(s.start.current) == 0 || s.start.Layout.Index(count.layer) < 0; !isNew {
		inRun = 0
	}
	return max(0, count.parameters-allowance, inRun-MaxParameters)
}

func (s *search) totalExcess(a *arrangement) int {
	total := 0
	for stack := range a.stacks {
		total += s.excess(a.tally, stack)
	}
	return total
}

// strategies lists the ways to relieve a stack, in tiers. A later tier is tried only if no earlier one suffices.
func (s *search) strategies(home int) [][]strategy {
	after, before := pass{after: true, forward: true}, pass{forward: true}
	pulling, alone, anyAfter := pass{pulls: true}, pass{}, pass{after: true}
	scraps, remaking := pass{scraps: true}, pass{scraps: true, remakes: true}
	var tiers [][]strategy
	for _, tier := range [][][]pass{
		{{after}, {before}, {after, before}},
		{{pulling}, {alone}, {after, pulling}, {after, alone}},
		{{alone, scraps}, {after, alone, scraps}, {anyAfter, alone, scraps}},
		{{alone, scraps, remaking}, {after, alone, scraps, remaking}, {anyAfter, alone, scraps, remaking}},
	} {
		var ways []strategy
		for _, passes := range tier {
			if ways = append(ways, strategy{passes: passes}); s.lastMade(s.now, home) != none {
				ways = append(ways, strategy{passes: passes, shares: true})
			}
		}
		tiers = append(tiers, ways)
	}
	return tiers
}

// relieve gives the best arrangement that it finds for one stack.
func (s *search) relieve(home int) *arrangement {
	best, bestScore := s.now, s.score(s.now)
	var winner *strategy
	s.findMovable()
	for _, tier := range s.strategies(home) {
		for i, tried := range sideBySide(tier, func(way strategy) *arrangement { return s.attempt(home, way, false) }) {
			// Nothing is remade for a gain that falls short anyway, unless the stack would not deploy at all.
			futile := len(tried.remade) > len(s.now.remade) && tried.load(home) > s.max && best.load(home) <= MaxResources
			if score := s.score(tried); !futile && slices.Compare(score, bestScore) < 0 {
				best, bestScore, winner = tried, score, &tier[i]
			}
		}
		if best.load(home) <= s.max && s.parameterExcess(best.tally, home, MaxParameters) == 0 && winner != nil {
			break
		}
	}
	if winner == nil || best.load(home) > s.max {
		return best
	}
	if tried := s.attempt(home, *winner, true); slices.Compare(s.score(tried)[:essentials], bestScore[:essentials]) <= 0 {
		return tried
	}
	return best
}

// essentials is how many entries of a score are worth more than room to grow in.
const essentials = 7

// score ranks arrangements, the least first.
func (s *search) score(a *arrangement) []int {
	overLimit, overMax, moved := 0, 0, 0
	for stack := range a.stacks {
		overLimit += s.parameterExcess(a.tally, stack, MaxParameters)
		overMax += max(0, a.load(stack)-s.max)
	}
	order := make([]int, len(a.stacks))
	for stack, count := range a.stacks {
		order[stack] = a.layout.Index(count.layer)
	}
	backward, slowing := map[int]bool{}, 0
	for reader := range a.at {
		if a.at[reader] != s.now.at[reader] {
			moved++
		}
		for _, e := range s.g.producers[reader] {
			eitherMoves := a.at[reader] != s.now.at[reader] || a.at[e.to] != s.now.at[e.to]
			if order[a.at[reader]] < order[a.at[e.to]] && eitherMoves {
				if backward[e.to] = true; s.slows(reader, e.to) {
					slowing++
				}
			}
		}
	}
	return []int{
		overLimit, overMax, len(a.remade), s.totalExcess(a), min(slowing, 1), min(len(backward), 1), len(a.layout.Layers),
		slowing, len(backward), moved,
	}
}

// slows reports whether a dependency that points backwards can make a daily release take two passes over a stack.
func (s *search) slows(reader, producer int) bool { return s.waits[reader] && s.awaited[producer] }

// placement gives an arrangement as a placement that is good for settling.
func (s *search) placement(a *arrangement) *Placement {
	p := *s.start
	p.Layout, p.Spots = a.layout.Clone(), make(map[string]Spot, s.g.rest())
	for i, r := range s.g.resources {
		if p.Spots[r.ID] = s.start.Spots[r.ID]; a.layerOf(i) != s.start.Layer(r.ID) {
			p.Spots[r.ID] = Spot{Layer: a.layerOf(i), Wanted: a.layerOf(i)}
		}
	}
	p.Layout.Recreate = slices.Clone(p.Layout.Recreate)
	for _, i := range a.remade {
		p.Layout.Recreate = append(p.Layout.Recreate, s.g.resources[i].ID)
	}
	p.Tombstone = p.chooseTombstone()
	return &p
}
