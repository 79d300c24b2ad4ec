package plan

import (
	"cmp"
	"maps"
	"slices"

	"splitter/internal/cfn"
)

// unitWishes decides what each resource wishes for under a layout that names units.
type unitWishes struct {
	m        *Monolith
	layout   *Layout
	current  map[string]string
	mentions []mention
	listed   []string
	// asNew gives the layer of what a complete layout does not know, before the first split.
	asNew *Placement
	// handed is the layer that each resource hands down to its parts, or "".
	handed []string
	wishes []wish
	wanted []int
}

// placeUnits is Place for a layout that names units. What it names outside the source goes there,
// whichever way its links then point. Only the rest is left to the cut.
func placeUnits(m *Monolith, l *Layout, current map[string]string) (*Placement, Problems) {
	g := m.graph()
	u := unitWishes{m: m, layout: l.WithFurther(slices.Collect(maps.Values(current))), current: current, mentions: l.mentions(m)}
	if u.listed = l.listed(m, u.mentions); l.Complete && len(current) == 0 && slices.Contains(u.listed, "") {
		// What is wrong with it is found again below.
		u.asNew, _ = grow(m, l, nil, m.Generated())
		u.layout = u.asNew.Layout
	}
	u.handed, u.wishes, u.wanted = make([]string, g.rest()), make([]wish, g.rest()), make([]int, g.rest())
	for _, i := range g.topDown {
		u.decide(i)
	}
	p, problems := place(m, u.layout, nil, u.ties(), func(r cfn.Resource) (wish, int) {
		return u.wishes[g.index[r.ID]], u.wanted[g.index[r.ID]]
	})
	for i, said := range u.mentions {
		if spot := p.Spots[g.resources[i].ID]; p.isUnmet(said, spot) && !m.isLeftToDeploy(i) {
			problems.Add("List it under "+spot.Layer+", or remove what holds it back.",
				"%s%s cannot be in %s: %s", l.at(said.name.Line), g.names[i], spot.Wanted, spot.Why)
		}
	}
	return p, append(problems, p.partedPairs(m.tiesInForce(u.layout, current))...)
}

// isLeftToDeploy marks a part that cannot be imported. Naming it tells a deploy where to create it, and binds no run.
func (m *Monolith) isLeftToDeploy(i int) bool {
	return m.graph().whole[i] != none && m.neverImported(m.graph().resources[i])
}

// isUnmet reports whether a resource is not where the units name it.
func (p *Placement) isUnmet(said mention, spot Spot) bool {
	return said.pin.Layer == "" && said.name.Layer == spot.Wanted && spot.Wanted != p.Layout.SourceLayer() && spot.Layer != spot.Wanted
}

// WithoutUnmetNames gives a copy of the layout in which each unit that cannot be where it is named stays, to be tried again.
func (p *Placement) WithoutUnmetNames() *Layout {
	l, g := p.Layout.Clone(), p.Monolith.graph()
	for i, said := range l.mentions(p.Monolith) {
		if p.isUnmet(said, p.Spots[g.resources[i].ID]) {
			delete(l.Units, said.spelling)
			l.Stays = append(slices.Clip(l.Stays), g.names[i])
		}
	}
	return l
}

func (u *unitWishes) here(i int) string {
	if layer := u.current[u.m.graph().resources[i].ID]; u.layout.Index(layer) >= 0 {
		return layer
	}
	return u.layout.SourceLayer()
}

func (u *unitWishes) decide(i int) {
	g, l, said := u.m.graph(), u.layout, u.mentions[i]
	r, source := g.resources[i], l.SourceLayer()
	inherited := ""
	if g.whole[i] != none {
		inherited = u.handed[g.whole[i]]
	}
	w := l.wishOf(r, said.rule, !l.Complete || said.stays)
	layer, isSettled := u.settledLayer(i, inherited)
	switch {
	case isSettled:
		w = wish{layer: l.Index(layer), weight: weightPin, fixed: true}
	case said.stays && said.pin.Layer == "":
		if inherited != "" && inherited != source && said.rule == "" {
			w.layer = l.Index(inherited)
		}
		w.orSource = l.Complete
	}
	u.wanted[i] = w.layer
	if u.wishes[i] = w; !w.fixed || !u.isCreatedInPlace(i) {
		u.wishes[i] = u.m.withinImportLimits(l, r, w, l.Index(u.here(i)))
	}
	if u.handed[i] = layer; u.wishes[i].bond != "" && layer != "" {
		u.handed[i] = u.here(i)
	}
}

// isCreatedInPlace marks what cannot be imported, and that a deploy puts outside the source all the same. With no
// account to ask, the layout goes on saying so, or rendered templates would take it from its stack.
func (u *unitWishes) isCreatedInPlace(i int) bool {
	r := u.m.graph().resources[i]
	isNew := u.asNew != nil && u.listed[i] == ""
	needsSource := u.m.confined[r.ID] != "" || u.m.circular[r.ID] != ""
	isNewOrNamed := isNew || u.mentions[i].name.Layer != ""
	return u.m.Deployed == nil && u.m.neverImported(r) && !needsSource && isNewOrNamed
}

// settledLayer gives the layer that a resource has by its name or its unit. It is not settled if
// a rule, its type or its readers may still choose another.
func (u *unitWishes) settledLayer(i int, inherited string) (layer string, isSettled bool) {
	g, l, said := u.m.graph(), u.layout, u.mentions[i]
	source, here, isSplit := l.SourceLayer(), u.here(i), len(u.current) > 0
	// A part that a deploy has put elsewhere is left there, until its whole moves.
	leftAlone := isSplit && inherited != "" && inherited == u.here(g.whole[i]) && !g.inseparable(i) &&
		!slices.Contains(l.Recreate, g.resources[i].ID)
	switch {
	case said.pin.Layer != "":
		return said.pin.Layer, false
	case said.name.Layer != "" && said.name.Layer != source:
		return said.name.Layer, true
	case l.Layers[l.Index(here)].Further && (inherited == "" || leftAlone):
		return here, true
	case said.stays:
		return source, false
	case said.rule != "" && said.rule != inherited:
		return cmp.Or(said.name.Layer, inherited), false
	case said.glob != "":
		return said.glob, true
	case said.name.Layer == source:
		return source, false
	case leftAlone:
		return here, here != source
	case inherited != "":
		return inherited, inherited != source
	case !l.Complete:
		return "", false
	case isSplit:
		return here, here != source
	}
	layer = u.asNew.Layer(g.resources[i].ID)
	return layer, layer != source
}

// ties leaves out those by which a settled resource would draw along what the layout has placed.
// No read is refused for its direction if the layout has placed either end.
func (u *unitWishes) ties() []tie {
	g := u.m.graph()
	isFixed := func(i int) bool { return i != g.rest() && u.wishes[i].fixed }
	isListed := func(i int) bool { return i != g.rest() && u.wishes[i].weight == weightPin }
	var ties []tie
	for _, t := range g.keepingUnits(u.m.tiesInForce(u.layout, u.current)) {
		isPlaced := t.producer == g.rest() || u.handed[t.producer] != "" || u.wishes[t.producer].bond != ""
		if t.joins() || !isFixed(t.reader) || !isPlaced {
			isEitherListed := isListed(t.reader) || isListed(t.producer)
			t.yields = t.yields || !t.joins() && isEitherListed
			ties = append(ties, t)
		}
	}
	return ties
}

// keepingUnits adds the ties that keep a function with its versions, and takes out those that would
// draw an API's deployment ahead of its methods.
func (g *graph) keepingUnits(ties []tie) []tie {
	ties = slices.DeleteFunc(slices.Clone(ties), func(t tie) bool {
		return !t.joins() && t.producer != g.rest() && (isDeployment(g.resources[t.producer].Type) || isStage(g.resources[t.producer].Type))
	})
	for i := range g.resources {
		if g.inseparable(i) {
			t := g.tieToWhole(i)
			t.yields = true
			ties = append(ties, t)
		}
	}
	return ties
}

// partedPairs names the resources that must share a stack and do not.
func (p *Placement) partedPairs(ties []tie) Problems {
	var problems Problems
	g := p.Monolith.graph()
	layerOf := func(i int) string {
		if i == g.rest() {
			return p.Layout.SourceLayer()
		}
		return p.Layer(g.resources[i].ID)
	}
	for _, t := range ties {
		if t.joins() && layerOf(t.reader) != layerOf(t.producer) {
			problems.Add("List both under one layer in the layout. If they exist, then run splitter plan and apply.",
				"%s is in %s and needs %s, which is in %s: %s", g.resources[t.reader].ID, layerOf(t.reader),
				cmp.Or(g.name(t.producer), "a generated resource"), layerOf(t.producer), t.why)
		}
	}
	return problems
}
