package plan

import (
	"cmp"
	"slices"
)

// pass is one way to choose what leaves a stack.
type pass struct {
	// after sends it to stacks that deploy later than this one, and otherwise to earlier ones.
	after bool
	// forward allows no back link and no backward DependsOn.
	forward bool
	// pulls takes along whatever can move and would otherwise be read backwards.
	pulls bool
	// scraps also takes parts whose unit stays, and every parameter that is left.
	scraps bool
	// remakes takes policies by making them anew.
	remakes bool
}

// selection chooses what leaves one stack, and keeps it in a stack that stands for all those to come.
type selection struct {
	*search
	pass
	t          *tally
	home, away int
	generous   bool
	// largestStep keeps something that many use from drawing them all along, while smaller steps will do.
	largestStep int
	pieces      []*piece
	pieceOf     []*piece
	// steps are the moves made so far.
	steps [][]int
}

// strategy is one way to relieve a stack.
type strategy struct {
	passes []pass
	// shares fills up a stack that was made to relieve another.
	shares bool
}

// attempt relieves a stack by a strategy. If generous, it leaves the stack a tenth of the
// maximum to grow in, and finishes a small group that it has begun.
func (s *search) attempt(home int, way strategy, generous bool) *arrangement {
	a := &arrangement{tally: s.now.clone(), layout: s.now.layout, remade: slices.Clone(s.now.remade)}
	away := map[bool]int{false: a.add(""), true: a.add("")}
	for i, p := range way.passes {
		// A run makes anew only once the rest has moved, and the stack must be within its quota by then.
		isTooEarly := p.remakes && s.canRun() && s.parameterExcess(a.tally, home, MaxParameters-runParameters) > 0
		if s.excess(a.tally, home) > 0 && !isTooEarly {
			sel := s.newSelection(a.tally, home, away[p.after], p)
			sel.generous = generous && i == len(way.passes)-1
			sel.choose()
		}
	}
	for _, after := range []bool{false, true} {
		s.pack(a, home, away[after], after, way.shares)
	}
	for _, i := range s.g.byName {
		if s.remakable[i] && a.at[i] != s.now.at[i] {
			a.remade = append(a.remade, i)
		}
	}
	return a
}

func (s *search) newSelection(t *tally, home, away int, p pass) *selection {
	s.findMovable()
	sel := &selection{search: s, pass: p, t: t, home: home, away: away, largestStep: min(s.max, s.excess(t, home)+s.max/5)}
	free := sel.free()
	sel.pieces, sel.pieceOf = s.start.Monolith.pieces(func(i int) bool { return free[i] })
	return sel
}

// needs gives the edges along which a move draws others: the readers of what goes later, and the producers of what goes earlier.
func (sel *selection) needs() (drawn, drawing [][]edge) {
	if sel.after {
		return sel.g.readers, sel.g.producers
	}
	return sel.g.producers, sel.g.readers
}

// free marks the resources that this pass may take.
func (sel *selection) free() []bool {
	g, atHome := sel.g, func(i int) bool { return sel.t.at[i] == sel.home }
	stays := make([]bool, g.rest()+1)
	for i := range stays {
		followsOwner := sel.remakes && sel.remakable[i] && (!atHome(g.whole[i]) || !sel.canRun())
		isStuck := !sel.movable[i] && !followsOwner
		stays[i] = atHome(i) && (isStuck || sel.after && g.snapshotted[i])
	}
	_, drawing := sel.needs()
	for changed := true; changed; {
		if sel.forward {
			reach(stays, drawing, atHome)
		}
		changed = sel.keepTogether(stays)
	}
	free := make([]bool, g.rest()+1)
	for i := range g.resources {
		free[i] = atHome(i) && !stays[i]
	}
	return free
}

// keepTogether marks what stays for the sake of its unit or of what it is joined to, and reports whether it marked any.
// A unit may leave behind what cannot move, and what that needs, as a role stays with its policy.
func (sel *selection) keepTogether(stays []bool) bool {
	g, changed := sel.g, false
	hold := func(i int) {
		if sel.t.at[i] == sel.home && !stays[i] {
			stays[i], changed = true, true
		}
	}
	for _, i := range g.topDown {
		isHeld := stays[i] || sel.t.at[i] != sel.home && sel.t.at[i] != sel.away
		for _, t := range g.joined[i] {
			if other := t.other(i); stays[other] {
				hold(i)
			} else if isHeld {
				hold(other)
			}
		}
		whole := g.whole[i]
		if whole == none || sel.scraps {
			continue
		}
		if stays[whole] || sel.t.at[whole] != sel.home {
			hold(i)
		} else if stays[i] && sel.movable[i] && (g.attached[i] || !sel.after) {
			hold(g.head[i])
		}
	}
	return changed
}

// closure gives a piece with all that it draws along, or nil if that is too large a step.
func (sel *selection) closure(p *piece) []int {
	drawn, _ := sel.needs()
	resources, taken := slices.Clone(p.resources), map[*piece]bool{p: true}
	drawsAlong := sel.forward || sel.pulls
	for next := 0; drawsAlong && next < len(resources) && len(resources) <= sel.largestStep; next++ {
		for _, e := range drawn[resources[next]] {
			if other := sel.pieceOf[e.to]; other != nil && sel.t.at[e.to] == sel.home && !taken[other] {
				taken[other], resources = true, append(resources, other.resources...)
			}
		}
	}
	if len(resources) > sel.largestStep {
		return nil
	}
	return resources
}

// burden is what the home stack is to be relieved of. A link that many need is not held against the first to go.
func (sel *selection) burden() int {
	return sel.t.load(sel.home) - sel.t.stacks[sel.home].sharedLinks + sel.parameterExcess(sel.t, sel.home, parameterAllowance)
}

// take moves a piece and what it draws along, if that frees anything. It gives what has moved.
func (sel *selection) take(p *piece) []int {
	if sel.t.at[p.resources[0]] != sel.home {
		return nil
	}
	allowance := parameterAllowance
	if sel.scraps {
		allowance = MaxParameters - runParameters
	}
	resources, burden, excess := sel.closure(p), sel.burden(), sel.parameterExcess(sel.t, sel.home, allowance)
	load := sel.t.load(sel.home)
	sel.t.moveAll(resources, sel.away)
	frees := sel.burden() < burden || sel.scraps && sel.t.load(sel.home) < load
	if !frees || sel.parameterExcess(sel.t, sel.home, allowance) > excess {
		sel.t.moveAll(resources, sel.home)
		return nil
	}
	return resources
}

// offer is what moving one group would do.
type offer struct {
	pieces    []*piece
	resources []int
	// gain counts no link that others would share, and frees counts all.
	gain, frees       int
	backward, slowing int
}

// offers tries each group by itself, and gives the best first.
func (sel *selection) offers() []offer {
	var offers []offer
	for _, group := range byGroup(sel.pieces) {
		o, burden, load := offer{pieces: group}, sel.burden(), sel.t.load(sel.home)
		for _, p := range group {
			o.resources = append(o.resources, sel.take(p)...)
		}
		o.gain, o.frees = burden-sel.burden(), load-sel.t.load(sel.home)
		o.backward, o.slowing = sel.crossings(o.resources)
		sel.t.moveAll(o.resources, sel.home)
		offers = append(offers, o)
	}
	rank := func(o offer) []int {
		isWasteful := 0
		if 2*o.gain < len(o.resources) {
			isWasteful = 1
		}
		return []int{min(o.slowing, 1), isWasteful, -o.gain}
	}
	slices.SortStableFunc(offers, func(a, b offer) int {
		return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(a.pieces[0].group, b.pieces[0].group))
	})
	return offers
}

// crossings counts the dependencies of some resources that point backwards between the two stacks, and those that slow a release.
func (sel *selection) crossings(resources []int) (backward, slowing int) {
	earlier, later := sel.away, sel.home
	if sel.after {
		earlier, later = later, earlier
	}
	count := func(reader, producer int) {
		if sel.t.at[reader] == earlier && sel.t.at[producer] == later {
			if backward++; sel.slows(reader, producer) {
				slowing++
			}
		}
	}
	for _, i := range resources {
		for _, e := range sel.g.producers[i] {
			count(i, e.to)
		}
		for _, e := range sel.g.readers[i] {
			count(e.to, i)
		}
	}
	return backward, slowing
}

// rounds is how often a pass goes over what is left, which earlier moves may have made worth moving.
const rounds = 4

func (sel *selection) choose() {
	offers := sel.offers()
	for round := range rounds {
		if round == rounds/2 {
			sel.largestStep = sel.max
		}
		for _, o := range offers {
			finishes := sel.generous && len(o.resources) <= sel.max/5 && !sel.isRelieved()
			for _, p := range o.pieces {
				if sel.isRelieved() && !finishes {
					break
				}
				if resources := sel.take(p); resources != nil {
					sel.steps = append(sel.steps, resources)
				}
			}
		}
	}
	sel.takeBackIdle()
}

func (sel *selection) isRelieved() bool {
	hasRoomToGrow := !sel.generous || sel.t.load(sel.home) <= sel.max-sel.max/10
	return sel.excess(sel.t, sel.home) == 0 && hasRoomToGrow
}

// takeBackIdle undoes the steps that have turned out to free nothing, since few others shared their links.
func (sel *selection) takeBackIdle() {
	weight := func() int { return sel.t.load(sel.home) + sel.parameterExcess(sel.t, sel.home, parameterAllowance) }
	for _, step := range slices.Backward(sel.steps) {
		before, load := weight(), sel.t.load(sel.home)
		backward, _ := sel.crossings(step)
		sel.t.moveAll(step, sel.home)
		if now, _ := sel.crossings(step); weight() > before || sel.t.load(sel.home) > load || now > backward {
			sel.t.moveAll(step, sel.away)
		}
	}
}
