package plan

import (
	"maps"
	"slices"
	"strings"
)

// Settled gives the layout that records a placement, so that every later use repeats it.
func (p *Placement) Settled() *Layout {
	l := p.Layout.Clone()
	l.Complete, l.Stays, l.Tombstone = true, nil, p.Tombstone
	if l.Max > 0 {
		p.settleUnits(l)
	} else {
		p.settlePins(l)
	}
	slices.Sort(l.Stays)
	return l
}

func (p *Placement) settlePins(l *Layout) {
	for _, r := range p.Monolith.Template.Resources() {
		spot := p.Spots[r.ID]
		if _, pinned := l.Pins[r.ID]; pinned || spot.Layer != l.SourceLayer() {
			l.Pins[r.ID] = Pin{Layer: spot.Layer, Line: l.Pins[r.ID].Line}
		} else if spot.Wanted != spot.Layer {
			l.Stays = append(l.Stays, r.ID)
		}
	}
	// Another environment's version of the template may have resources that this one lacks.
	for _, id := range p.Layout.Stays {
		if !p.Monolith.Template.Has(id) {
			l.Stays = append(l.Stays, id)
		}
	}
}

// settleUnits names each unit, and each part that is not where its unit would take it. What a deploy
// has placed, and this run leaves there, is not named: another environment may have it elsewhere.
func (p *Placement) settleUnits(l *Layout) {
	m, g, source := p.Monolith, p.Monolith.graph(), l.SourceLayer()
	mentions, listing := p.Layout.mentions(m), newListing(m, l)
	known := map[string]bool{}
	for _, i := range g.topDown {
		r, said := g.resources[i], mentions[i]
		spot, name := p.Spots[r.ID], g.names[i]
		known[r.ID], known[keyOf(name)] = true, true
		if said.spelling != "" {
			name = said.spelling
		}
		if l.keepsPin(r.ID) {
			l.Pins[r.ID] = Pin{Layer: spot.Layer, Line: said.pin.Line}
			delete(l.Units, said.spelling)
			listing.read(i, mention{pin: l.Pins[r.ID]})
			continue
		}
		delete(l.Pins, r.ID)
		implied := listing.read(i, mention{rule: said.rule, glob: said.glob})
		// A rule gives way where a name does not, so what only a rule has placed is named.
		followsAnyway := implied == spot.Layer && listing.handed[i] == implied && said.spelling == ""
		leftBehind := spot.Layer == source && spot.Wanted != source
		staysWithUnit := g.whole[i] != none && implied == source && said.spelling == "" && !p.wantsOwnLayer(i, said)
		switch {
		case leftBehind && staysWithUnit:
		case leftBehind:
			delete(l.Units, said.spelling)
			l.Stays = append(l.Stays, g.names[i])
			listing.read(i, mention{stays: true})
		case followsAnyway:
		case !said.names() && !p.records(i), p.inFurtherStack(i) && said.name.Layer != spot.Layer:
			listing.read(i, mention{name: said.name, rule: said.rule, glob: said.glob})
		default:
			l.Units[name] = Pin{Layer: spot.Layer, Line: said.name.Line}
			listing.read(i, mention{name: l.Units[name]})
		}
	}
	for _, name := range p.Layout.Stays {
		if !known[keyOf(name)] {
			l.Stays = append(l.Stays, name)
		}
	}
	l.declareFurther()
}

// wantsOwnLayer reports whether a part asks for a layer by its type or by a rule, and not only to be with its unit.
func (p *Placement) wantsOwnLayer(i int, said mention) bool {
	g := p.Monolith.graph()
	wanted, whole := p.Spots[g.resources[i].ID].Wanted, p.Spots[g.resources[g.whole[i]].ID]
	return said.rule != "" || wanted != whole.Layer && wanted != whole.Wanted
}

// records reports whether a resource's place is this placement's doing, and so belongs in the layout.
func (p *Placement) records(i int) bool {
	g := p.Monolith.graph()
	if len(p.current) == 0 || p.recordsAll {
		return true
	}
	// What cannot move stays where a deploy made it, with no word in the layout.
	followsItsWhole := g.whole[i] != none && p.moves(g.whole[i]) && !p.Monolith.neverImported(g.resources[i])
	return p.moves(i) || followsItsWhole
}

func (p *Placement) moves(i int) bool {
	id := p.Monolith.graph().resources[i].ID
	if layer, outside := p.current[id]; outside {
		return layer != p.Layer(id)
	}
	return p.Leaves(id)
}

func (p *Placement) inFurtherStack(i int) bool {
	layer := p.Layout.Layers[p.Layout.Index(p.Layer(p.Monolith.graph().resources[i].ID))]
	return layer.Further && len(p.current) > 0 && !p.moves(i)
}

// keepsPin reports whether a pin says more than its unit's name would: it holds a resource in the
// source, or its line has a comment of the user's.
func (l *Layout) keepsPin(id string) bool {
	pin, pinned := l.Pins[id]
	if !pinned || pin.Layer == l.SourceLayer() {
		return pinned
	}
	if pin.Line == 0 || pin.Line > len(l.lines) {
		return false
	}
	_, comment, _ := strings.Cut(l.lines[pin.Line-1], " #")
	// Format 1 has the resource's type there.
	typeName, _, _ := strings.Cut(strings.TrimSpace(comment), " ")
	isOwnComment := comment != "" && !strings.Contains(typeName, "::")
	return isOwnComment || len(commentsBefore(l.lines, pin.Line-1)) > 0
}

// declareFurther makes layers of the further stacks that the layout names anything in, and drops the others.
func (l *Layout) declareFurther() {
	used := map[string]bool{}
	for _, pin := range slices.Concat(slices.Collect(maps.Values(l.Units)), slices.Collect(maps.Values(l.Pins))) {
		used[pin.Layer] = true
	}
	for _, rule := range l.Rules {
		used[rule.Layer] = true
	}
	l.Layers = slices.DeleteFunc(l.Layers, func(layer Layer) bool { return layer.Further && !used[layer.Name] })
	for i := range l.Layers {
		l.Layers[i].Further = false
	}
}
