package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// Joint gathers what many environments demand of one layout. It keeps only the largest template, so
// its size follows the number of distinct logical ids and not of environments.
type Joint struct {
	layout       *Layout
	environments int
	limit        int
	largest      *Monolith
	resources    map[string]*jointResource
	ties         map[jointTie]string
}

type jointResource struct {
	typeName, bond, ruled string
	// name is what a layout calls it, whole the id of what it is part of, and listed its layer by the layout's units.
	name, whole, listed string
	// existing counts the environments in which the resource exists.
	existing int
}

// jointTie is a tie by logical ids. The producer is "" if a transform makes it.
type jointTie struct {
	reader, producer string
	kind             tieKind
	yields           bool
}

// NewJoint starts from a layout's layers, rules and lists. limit is as for Propose.
func NewJoint(l *Layout, limit int) *Joint {
	if limit > 0 || l.isBlank() {
		l = l.withMax(cmp.Or(limit, DefaultMax))
	}
	return &Joint{layout: l, limit: cmp.Or(limit, l.Max, DefaultMax), resources: map[string]*jointResource{}, ties: map[jointTie]string{}}
}

// Add takes one environment into account. The order of the calls does not change a layer.
func (j *Joint) Add(m *Monolith) {
	j.environments++
	g, resources := m.graph(), m.Template.Resources()
	if j.largest == nil ||
		cmp.Or(len(resources)-j.largest.graph().rest(), strings.Compare(j.largest.Template.Text(), m.Template.Text())) > 0 {
		j.largest = m
	}
	mentions := j.layout.mentions(m)
	listed := j.layout.listed(m, mentions)
	// Texts are cloned, since a slice of a template keeps all of it in memory.
	ids := make([]string, len(resources)+1)
	for i, r := range resources {
		ids[i] = strings.Clone(r.ID)
		known := j.resources[r.ID]
		if known == nil {
			known = &jointResource{typeName: strings.Clone(r.Type), ruled: mentions[i].rule}
			j.resources[ids[i]], known.name = known, strings.Clone(g.names[i])
			if g.whole[i] != none {
				known.whole = strings.Clone(resources[g.whole[i]].ID)
			}
			if len(j.layout.Units) > 0 && mentions[i].rule == "" && listed[i] != j.layout.SourceLayer() {
				known.listed = listed[i]
			}
		}
		if m.Exists(r.ID) {
			known.existing++
		}
		if !m.Recreates(j.layout, r) {
			known.bond = max(known.bond, m.Immovable(r))
		}
	}
	ties := m.ties()
	if j.layout.Max > 0 {
		ties = g.keepingUnits(ties)
	}
	for _, t := range ties {
		j.ties[jointTie{ids[t.reader], ids[t.producer], t.kind, t.yields}] = t.why
	}
}

// Place gives a placement that holds in every environment: a resource leaves if it exists in any of
// them, and stays if it must in any. Room is made for the largest. The placement is good only for writing
// the layout. A pin that cannot hold is left for Place to report, in the environments that it fails in.
func (j *Joint) Place() *Placement {
	all := j.placeLayers()
	if j.largest == nil {
		all.Layout = all.Layout.withMax(0)
		return all
	}
	largest := &Placement{Monolith: j.largest, Layout: j.layout, Spots: all.Spots}
	if j.layout.Max == 0 && (!j.layout.asksForRoom() || largest.Largest().Resources <= j.limit) {
		return all
	}
	s := newSearch(largest.namingUnits(j.limit))
	s.stuck = map[string]bool{}
	for id, r := range j.resources {
		s.stuck[id] = r.bond != "" && !catalog.FollowsWithNoGap(r.typeName)
	}
	s.start.Layout.Tombstone = all.Tombstone
	s.run()
	p := s.placement(s.now)
	j.nameOthers(p.Layout, all)
	return p
}

// nameOthers adds to a layout the units that only other environments than the largest have.
func (j *Joint) nameOthers(l *Layout, all *Placement) {
	known := map[string]bool{}
	for _, name := range slices.Concat(j.largest.graph().names, l.Stays, slices.Collect(maps.Keys(l.Units))) {
		known[keyOf(name)] = true
	}
	for _, id := range slices.Sorted(maps.Keys(j.resources)) {
		r, spot := j.resources[id], all.Spots[id]
		if _, pinned := l.Pins[id]; pinned || known[keyOf(r.name)] {
			continue
		}
		known[keyOf(r.name)] = true
		if !all.Leaves(id) && spot.Wanted != spot.Layer {
			l.Stays = append(slices.Clip(l.Stays), r.name)
		} else if r.whole == "" || r.bond == "" && spot.Layer != all.Layer(r.whole) {
			l.Units[r.name] = Pin{Layer: spot.Layer}
		}
	}
}

// placeLayers makes one cut through the resources of all environments. Its monolith is only an outline.
func (j *Joint) placeLayers() *Placement {
	l, m := j.layout, j.outline()
	s := solution{Placement: &Placement{Monolith: m, Layout: l, Spots: map[string]Spot{}}, source: l.Index(l.SourceLayer())}
	resources := m.Template.Resources()
	index := map[string]int{"": len(resources)}
	for i, r := range resources {
		index[r.ID] = i
		w := l.wishOf(r, j.resources[r.ID].ruled, !l.Complete)
		if listed := j.resources[r.ID].listed; listed != "" {
			w = wish{layer: l.Index(listed), weight: weightPin, fixed: true}
		}
		s.wanted = append(s.wanted, w.layer)
		if known := j.resources[r.ID]; known.bond != "" {
			w = wish{layer: s.source, weight: weightBond, bond: known.bond}
		} else if known.existing == 0 && w.weight < weightPin && w.layer != s.source {
			w = wish{layer: s.source, weight: weightMember}
		}
		s.wishes = append(s.wishes, w)
	}
	s.wishes = append(s.wishes, wish{layer: s.source, weight: weightBond, bond: "a transform makes it"})
	var ties []tie
	for t, why := range j.ties {
		reader, producer := index[t.reader], index[t.producer]
		yields := t.yields || s.wishes[reader].fixed || s.wishes[producer].fixed
		ties = append(ties, tie{reader: reader, producer: producer, kind: t.kind, why: why, yields: yields})
	}
	slices.SortFunc(ties, func(a, b tie) int { return cmp.Or(a.reader-b.reader, a.producer-b.producer, int(a.kind-b.kind)) })
	s.setTies(ties)
	s.chosen = cut(s.wishes, s.ties, len(l.Layers), s.source)
	for i, r := range resources {
		spot := Spot{Layer: l.Layers[s.chosen[i]].Name, Wanted: l.Layers[s.wanted[i]].Name}
		if pin, pinned := l.Pins[r.ID]; pinned {
			spot.Layer = pin.Layer
		} else if spot.Layer != spot.Wanted {
			spot.Why = s.explain(i)
		}
		s.Spots[r.ID] = spot
	}
	s.Tombstone = s.chooseTombstone()
	return s.Placement
}

// outline holds each resource's type. Only those that every environment has count as
// existing, so that the tombstone is one of them.
func (j *Joint) outline() *Monolith {
	m := &Monolith{absent: map[string]bool{}}
	var fields []cfn.Field
	for _, id := range slices.Sorted(maps.Keys(j.resources)) {
		r := j.resources[id]
		m.absent[id] = r.existing < j.environments
		fields = append(fields, cfn.Pair(id, Outline(id, r.typeName, "").Node))
	}
	m.Template = cfn.New(cfn.NewMap(cfn.Pair("Resources", cfn.NewMap(fields...))), cfn.JSON)
	return m
}

// Outline is a resource of which only the id, the type and the construct path are known.
func Outline(id, typeName, path string) cfn.Resource {
	metadata := cfn.NewMap(cfn.Pair("aws:cdk:path", cfn.NewString(path)))
	return cfn.Resource{ID: id, Type: typeName, Node: cfn.NewMap(cfn.Pair("Type", cfn.NewString(typeName)), cfn.Pair("Metadata", metadata))}
}

// Held gives a copy in which what stays is held in the source, so that no environment tries to move it.
func (l *Layout) Held() *Layout {
	held := l.Clone()
	held.held = true
	return held
}

func (l *Layout) withStaysPinned(m *Monolith) *Layout {
	pinned := l.Clone()
	for i, said := range l.mentions(m) {
		if said.stays && said.pin.Layer == "" {
			pinned.Pins[m.graph().resources[i].ID] = Pin{Layer: l.SourceLayer()}
		}
	}
	return pinned
}
