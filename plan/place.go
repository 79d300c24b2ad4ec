package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// Placement gives every resource of a monolith a layer.
type Placement struct {
	Monolith *Monolith
	Layout   *Layout
	Spots    map[string]Spot
	// Tombstone is the moved resource whose id the source keeps, or "" if nothing moves.
	Tombstone string
	// New lists the resources of a later version that no stack has yet, in the template's order.
	New []Arrival
	// Notes are things to know that do not stop a split.
	Notes []string

	// current is the layer of each resource that is outside the source before the run.
	current map[string]string
	// recordsAll is set while a layout is first given units, which must then name all that there is.
	recordsAll bool
}

// Spot is where one resource goes.
type Spot struct {
	Layer string `json:"layer"`
	// Wanted is the layer that its type, a rule or a pin asked for.
	Wanted string `json:"wanted"`
	// Why explains a Layer other than Wanted.
	Why string `json:"why,omitempty"`
}

// Place decides what a run moves. current gives the layer of each resource that is outside the
// source already, and is nil for a first split. If a pin cannot hold, the error is Problems, and the
// placement is the nearest one that can.
func Place(m *Monolith, l *Layout, current map[string]string) (*Placement, error) {
	if l.held {
		l = l.withStaysPinned(m)
	}
	placeBy := placePins
	if l.Max > 0 {
		placeBy = placeUnits
	}
	placement, problems := placeBy(m, l, current)
	placement.current = current
	return placement, append(problems, m.checkRecreations(l)...).Err()
}

func placePins(m *Monolith, l *Layout, current map[string]string) (*Placement, Problems) {
	return place(m, l, nil, m.tiesInForce(l, current), func(r cfn.Resource) (wish, int) {
		w := l.wishOf(r, l.ruled(m, r), !l.Complete || slices.Contains(l.Stays, r.ID))
		here := l.Index(current[r.ID])
		if here < 0 {
			here = l.Index(l.SourceLayer())
		}
		return m.withinImportLimits(l, r, w, here), w.layer
	})
}

// withinImportLimits holds a resource in the layer that it is in, here, if no run could move it.
func (m *Monolith) withinImportLimits(l *Layout, r cfn.Resource, w wish, here int) wish {
	if w.fixed && w.layer == here {
		return w
	}
	if why := m.Immovable(r); why != "" && !m.Recreates(l, r) {
		return wish{layer: here, weight: weightBond, bond: why}
	}
	if m.absent[r.ID] && w.weight < weightPin && w.layer != here {
		// A link would be needed for a value that does not exist, so only a reader can draw it out.
		return wish{layer: here, weight: weightMember}
	}
	return w
}

// Follow places a later version of a monolith that is already split. Each resource in owners keeps
// its layer, and the placement's New says where the others went.
func Follow(m *Monolith, l *Layout, owners map[string]string) (*Placement, error) {
	return follow(m, l, owners, m.Generated())
}

// follow takes the source to hold that many more resources, which transforms add.
func follow(m *Monolith, l *Layout, owners map[string]string, generated int) (*Placement, error) {
	if l.Max == 0 {
		placement, problems := followPins(m, l, owners)
		return placement, problems.Err()
	}
	if !l.Complete {
		// A pin that no run could carry out still holds for a resource that is new.
		proposal, _ := Place(m, l, nil)
		if len(owners) == 0 {
			proposal, _ = Propose(m, l, nil, 0)
		}
		settled := proposal.Settled()
		maps.Copy(settled.Pins, l.Pins)
		l = settled
	}
	placement, problems := grow(m, l, owners, generated)
	return placement, problems.Err()
}

// followPins sends a new resource where the layout says, else to the source, or elsewhere if that saves a back link.
func followPins(m *Monolith, l *Layout, owners map[string]string) (*Placement, Problems) {
	proposed := l.Owners()
	if !l.Complete {
		// A pin that no run could carry out still holds for a resource that is new.
		proposal, _ := Place(m, l, nil)
		for id, spot := range proposal.Spots {
			proposed[id] = spot.Layer
		}
	}
	placement, problems := place(m, l, owners, m.yieldingTies(), func(r cfn.Resource) (wish, int) {
		// Only a read draws a resource out of its place, never DependsOn.
		w, bond := l.wishOf(r, l.ruled(m, r), false), m.bound[r.ID]
		w.weight = max(w.weight, weightAnchor)
		if layer, ok := proposed[r.ID]; ok && w.weight < weightPin {
			w.layer = l.Index(layer)
		}
		if owner := l.Index(owners[r.ID]); owner >= 0 {
			w, bond = wish{layer: owner, weight: weightOwner}, m.confined[r.ID]
		}
		wanted := w.layer
		if bond != "" {
			w = wish{layer: l.Index(l.SourceLayer()), weight: weightBond, bond: bond}
		}
		return w, wanted
	})
	for _, r := range m.Template.Resources() {
		if spot := placement.Spots[r.ID]; owners[r.ID] == "" {
			placement.New = append(placement.New, Arrival{r.ID, r.Type, spot.Layer, spot.Why})
		}
	}
	return placement, problems
}

// wishOf applies the layout to one resource: its pin, else the layer that a rule gives it, else perhaps its type.
func (l *Layout) wishOf(r cfn.Resource, ruled string, byType bool) wish {
	if pin, ok := l.Pins[r.ID]; ok {
		return wish{layer: l.Index(pin.Layer), weight: weightPin}
	}
	family, role := catalog.Preference(r.Type)
	w := wish{layer: l.Index(l.SourceLayer()), weight: weightMember}
	switch role {
	case catalog.Anchor:
		w.weight = weightAnchor
	case catalog.Attachment:
		w.weight = weightAttachment
	case catalog.Helper:
		w.weight = weightHelper
	}
	if ruled != "" {
		return wish{layer: l.Index(ruled), weight: max(w.weight, weightRule)}
	}
	if !byType {
		// Only an attachment that is placed by its type follows what it reads out of the source.
		w.weight = max(w.weight, weightHelper)
	} else if i := l.Index(l.holder(family)); i >= 0 {
		w.layer = i
	}
	return w
}

const ownerRemedy = "Only a run changes an owner: move the resources concerned in the layout, then run splitter plan and apply."

// place runs the cut. decide gives a resource's wish, and the layer that it was first asked to have.
func place(m *Monolith, l *Layout, owners map[string]string, ties []tie, decide func(cfn.Resource) (wish, int)) (*Placement, Problems) {
	resources := m.Template.Resources()
	s := solution{Placement: &Placement{Monolith: m, Layout: l, Spots: make(map[string]Spot, len(resources))}}
	s.source = l.Index(l.SourceLayer())
	for _, r := range resources {
		w, wanted := decide(r)
		s.wishes, s.wanted = append(s.wishes, w), append(s.wanted, wanted)
	}
	// One more wish stands for everything that a transform makes.
	s.wishes = append(s.wishes, wish{layer: s.source, weight: weightBond, bond: "a transform makes it"})
	s.setTies(ties)
	s.chosen = cut(s.wishes, s.ties, len(l.Layers), s.source)

	var problems Problems
	for i, r := range resources {
		spot := Spot{Layer: l.Layers[s.chosen[i]].Name, Wanted: l.Layers[s.wanted[i]].Name}
		if spot.Layer != spot.Wanted {
			spot.Why = s.explain(i)
		}
		s.Spots[r.ID] = spot
		pin, pinned := l.Pins[r.ID]
		keepsItsBond := s.wishes[i].bond == "" || s.chosen[i] == s.wishes[i].layer
		switch {
		case spot.Layer == spot.Wanted && keepsItsBond:
		case owners[r.ID] != "":
			problems.Add(ownerRemedy, "%s belongs to %s, but this template needs it in %s: %s", r.ID, spot.Wanted, spot.Layer, spot.Why)
		case s.wishes[i].bond != "" && s.chosen[i] != s.wishes[i].layer:
			problems.Add("Put what it reads, and what reads it, back where it was.", "%s cannot change stacks: %s", r.ID, s.wishes[i].bond)
		case pinned:
			problems.Add(fmt.Sprintf("List it under %s or remove the line, or move what holds it back.", spot.Layer),
				"%s%s cannot be in %s: %s", l.at(pin.Line), r.ID, pin.Layer, spot.Why)
		}
	}
	s.Tombstone = s.chooseTombstone()
	s.noteLayout()
	return s.Placement, problems
}

// Layer is the layer of a resource. What a transform makes is in the source.
func (p *Placement) Layer(id string) string {
	if spot, ok := p.Spots[id]; ok {
		return spot.Layer
	}
	return p.Layout.SourceLayer()
}

// Leaves reports whether a resource ends outside the source.
func (p *Placement) Leaves(id string) bool { return p.Layer(id) != p.Layout.SourceLayer() }

// chooseTombstone keeps the layout's choice, and otherwise takes the resource least likely to be
// dropped from the template: one with no condition, and one that holds data.
func (p *Placement) chooseTombstone() string {
	if p.Leaves(p.Layout.Tombstone) {
		return p.Layout.Tombstone
	}
	best, bestRank := "", -1
	for _, r := range p.Monolith.Template.Resources() {
		if !p.Leaves(r.ID) {
			continue
		}
		rank := 0
		_, role := catalog.Preference(r.Type)
		// Each merit outweighs all those after it.
		merits := []bool{
			p.Monolith.Exists(r.ID), r.Condition == "", catalog.DataStore(r.Type),
			role == catalog.Anchor, strings.HasPrefix(r.Type, "AWS::RDS::"),
		}
		for _, merit := range merits {
			if rank *= 2; merit {
				rank++
			}
		}
		if rank > bestRank || rank == bestRank && r.ID < best {
			best, bestRank = r.ID, rank
		}
	}
	return best
}
