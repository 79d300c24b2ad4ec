package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// Joint gathers what many environments demand of one layout. It keeps no template, so its size
// follows the number of distinct logical ids and not of environments.
type Joint struct {
	layout       *Layout
	environments int
	resources    map[string]*jointResource
	ties         map[jointTie]string
}

type jointResource struct {
	typeName, path, bond string
	// existing counts the environments in which the resource exists.
	existing int
}

// jointTie is a tie by logical ids. The producer is "" if a transform makes it.
type jointTie struct {
	reader, producer string
	kind             tieKind
}

// NewJoint starts from a layout's layers, rules and pins.
func NewJoint(l *Layout) *Joint {
	return &Joint{layout: l, resources: map[string]*jointResource{}, ties: map[jointTie]string{}}
}

// Add takes one environment into account. The order of the calls does not change a layer.
func (j *Joint) Add(m *Monolith) {
	j.environments++
	resources := m.Template.Resources()
	// Texts are cloned, since a slice of a template keeps all of it in memory.
	ids := make([]string, len(resources)+1)
	for i, r := range resources {
		ids[i] = strings.Clone(r.ID)
		known := j.resources[r.ID]
		if known == nil {
			known = &jointResource{typeName: strings.Clone(r.Type), path: strings.Clone(r.Path())}
			j.resources[ids[i]] = known
		}
		if m.Exists(r.ID) {
			known.existing++
		}
		if !m.Recreates(j.layout, r) {
			known.bond = max(known.bond, m.Immovable(r))
		}
	}
	for _, t := range m.ties() {
		j.ties[jointTie{ids[t.reader], ids[t.producer], t.kind}] = t.why
	}
}

// Place gives a placement that holds in every environment: a resource leaves if it exists in any of
// them, and stays if it must in any. Its monolith is only an outline, good for writing the layout.
// A pin that cannot hold is left for Place to report, in the environments that it fails in.
func (j *Joint) Place() *Placement {
	l, m := j.layout, j.outline()
	s := solution{Placement: &Placement{Monolith: m, Layout: l, Spots: map[string]Spot{}}, source: l.Index(l.SourceLayer())}
	resources := m.Template.Resources()
	index := map[string]int{"": len(resources)}
	for i, r := range resources {
		index[r.ID] = i
		w := l.wishOf(r, !l.Complete)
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
		ties = append(ties, tie{reader: index[t.reader], producer: index[t.producer], kind: t.kind, why: why})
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

// outline holds each resource's type and path. Only those that every environment has count as
// existing, so that the tombstone is one of them.
func (j *Joint) outline() *Monolith {
	m := &Monolith{absent: map[string]bool{}}
	var fields []cfn.Field
	for _, id := range slices.Sorted(maps.Keys(j.resources)) {
		r := j.resources[id]
		m.absent[id] = r.existing < j.environments
		fields = append(fields, cfn.Pair(id, cfn.NewMap(
			cfn.Pair("Type", cfn.NewString(r.typeName)),
			cfn.Pair("Metadata", cfn.NewMap(cfn.Pair("aws:cdk:path", cfn.NewString(r.path)))))))
	}
	m.Template = cfn.New(cfn.NewMap(cfn.Pair("Resources", cfn.NewMap(fields...))), cfn.JSON)
	return m
}

// Held gives a copy in which what stays is pinned to the source, so that no environment tries to move it.
func (l *Layout) Held() *Layout {
	held := l.Clone()
	for id, layer := range l.Owners() {
		held.Pins[id] = Pin{Layer: layer, Line: l.Pins[id].Line}
	}
	held.Stays = nil
	return held
}
