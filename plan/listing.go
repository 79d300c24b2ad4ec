package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// mention is all that a layout says of one resource by itself, not counting its unit.
type mention struct {
	pin, name Pin
	// spelling is the entry under units that gave name.
	spelling string
	stays    bool
	// rule and glob are the layers of the first rule, and the first glob under units, that match.
	rule, glob string
}

// names reports whether the layout names the resource itself.
func (said mention) names() bool { return said.pin.Layer != "" || said.name.Layer != "" || said.stays }

// mentions reads a layout for each resource of a monolith.
func (l *Layout) mentions(m *Monolith) []mention {
	g := m.graph()
	spellings, stays := l.spellings(), map[string]bool{}
	globs := slices.DeleteFunc(slices.Collect(maps.Keys(l.Units)), func(name string) bool { return !isGlob(name) })
	// The longest glob says the most.
	slices.SortFunc(globs, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, name := range l.Stays {
		stays[keyOf(name)] = true
	}
	mentions := make([]mention, len(g.resources))
	for i, r := range g.resources {
		key := keyOf(g.names[i])
		said := mention{pin: l.Pins[r.ID], spelling: cmp.Or(spellings[r.ID], spellings[key]), stays: stays[r.ID] || stays[key]}
		said.name, said.rule = l.Units[said.spelling], l.ruled(m, r)
		if at := slices.IndexFunc(globs, func(glob string) bool { return g.head[i] == i && g.matches(glob, i) }); at >= 0 {
			said.glob = l.Units[globs[at]].Layer
		}
		mentions[i] = said
	}
	return mentions
}

// spellings gives the entries under units that are no globs, by their keys.
func (l *Layout) spellings() map[string]string {
	spellings := map[string]string{}
	for name := range l.Units {
		if !isGlob(name) {
			spellings[keyOf(name)] = name
		}
	}
	return spellings
}

func (g *graph) matches(glob string, i int) bool {
	return Glob(glob, g.names[i]) || Glob(glob, g.resources[i].ID)
}

// listing works out where a run under a layout has left each resource, with no account to ask.
type listing struct {
	m      *Monolith
	layout *Layout
	// layers holds "" for a resource whose unit the layout does not know.
	layers []string
	// handed is the layer that each resource hands down to its parts. A rule speaks only of what it matches.
	handed []string
}

func newListing(m *Monolith, l *Layout) *listing {
	return &listing{m: m, layout: l, layers: make([]string, m.graph().rest()), handed: make([]string, m.graph().rest())}
}

// listed gives the layer of each resource by the layout alone, or "".
func (l *Layout) listed(m *Monolith, mentions []mention) []string {
	listing := newListing(m, l)
	for _, i := range m.graph().topDown {
		listing.read(i, mentions[i])
	}
	return listing.layers
}

// read places one resource, after its whole.
func (s *listing) read(i int, said mention) string {
	g, source := s.m.graph(), s.layout.SourceLayer()
	layer := cmp.Or(said.pin.Layer, said.name.Layer)
	if layer == "" && said.stays {
		layer = source
	}
	if layer != "" {
		s.layers[i], s.handed[i] = layer, layer
		return layer
	}
	if layer = said.glob; g.whole[i] != none {
		layer = s.handed[g.whole[i]]
	}
	stuck := layer != "" && layer != source && s.m.neverImported(g.resources[i]) && !slices.Contains(s.layout.Recreate, g.resources[i].ID)
	if stuck {
		layer = source
	}
	if s.layers[i], s.handed[i] = layer, layer; layer != "" && said.rule != "" && !stuck {
		s.layers[i] = said.rule
	}
	return s.layers[i]
}

// neverImported reports whether a resource stays in the source in every environment, whatever is given or asked.
func (m *Monolith) neverImported(r cfn.Resource) bool {
	return m.bound[r.ID] != "" || catalog.IsCustom(r.Type) || stack.IsNested(r.Type) || !catalog.Lookup(r.Type).Importable
}

// idleUnits lists the entries under units that name nothing in a monolith.
func (l *Layout) idleUnits(m *Monolith, mentions []mention) []string {
	g, idle := m.graph(), maps.Clone(l.Units)
	for _, said := range mentions {
		delete(idle, said.spelling)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(idle)), func(name string) bool {
		return isGlob(name) && slices.ContainsFunc(g.byName, func(i int) bool { return g.head[i] == i && g.matches(name, i) })
	})
}

// Coverage counts the resources and units that the layout names, and those of them that a template has.
// It shows whether the layout was written for that template.
func (l *Layout) Coverage(stackName string, t *cfn.Template) (named, present int) {
	resources := t.Resources()
	names, keys := nameAll(resources, stackName), map[string]bool{}
	for i, r := range resources {
		keys[r.ID], keys[keyOf(names[i])] = true, true
	}
	for id := range l.Pins {
		if named++; t.Has(id) {
			present++
		}
	}
	for name, unit := range l.Units {
		// What stays in the source is listed only to tell it from what is new.
		if unit.Layer == l.SourceLayer() {
			continue
		}
		matchesAny := isGlob(name) && slices.ContainsFunc(names, func(other string) bool { return Glob(name, other) })
		if named++; keys[keyOf(name)] || matchesAny {
			present++
		}
	}
	return named, present
}

// Named gives the layer of each resource that the layout names itself. Of a resource it needs only the id, the type and the path.
func (l *Layout) Named(stackName string, resources []cfn.Resource) map[string]string {
	spellings, layers := l.spellings(), map[string]string{}
	for i, name := range nameAll(resources, stackName) {
		id := resources[i].ID
		layers[id] = cmp.Or(l.Pins[id].Layer, l.Units[cmp.Or(spellings[id], spellings[keyOf(name)])].Layer)
	}
	return layers
}

// Unlisted names the units that a complete layout does not know. Only AWS can say whether they exist, and where.
func (l *Layout) Unlisted(m *Monolith) []string {
	if l.Max == 0 || !l.Complete {
		return nil
	}
	g, listed := m.graph(), l.listed(m, l.mentions(m))
	var names []string
	for _, i := range g.byName {
		if g.head[i] == i && listed[i] == "" {
			names = append(names, g.names[i])
		}
	}
	return names
}

// Listed gives, by logical id, the layer of each resource that the layout names or whose unit it names.
func (l *Layout) Listed(m *Monolith) map[string]string {
	if l.Max == 0 {
		return l.Owners()
	}
	layers := map[string]string{}
	for i, layer := range l.listed(m, l.mentions(m)) {
		layers[m.graph().resources[i].ID] = layer
	}
	return layers
}
