package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"splitter/internal/catalog"
)

// ceiling is how far the parts of its units, and what the layout sends there, may take a stack past the maximum.
const ceiling = 450

// mostWhileDeploying leaves some room for the links that are on their way out too.
const mostWhileDeploying = MaxResources - 20

const withUnit = "its unit is there"

// growth places the new resources of a later version. Nothing new is imported, so the limits on
// what can move do not bind it.
type growth struct {
	*tally
	m        *Monolith
	g        *graph
	layout   *Layout
	mentions []mention
	// unplaced is the stack in which new resources wait.
	unplaced int
	exists   []bool
	whys     []string
	// homes counts the resources of each group, by stack.
	homes map[groupKey]map[int]int
	// leaving counts, by layer, the deployed resources that the version lacks. They stay until the end of its deploy.
	leaving map[string]int
}

type groupKey struct{ group, family string }

// grow is Follow for a layout that names units. It depends on nothing but the template, the layout and the owners.
func grow(m *Monolith, l *Layout, owners map[string]string, generated int) (*Placement, Problems) {
	g := m.graph()
	gr := &growth{
		tally: newTally(m, l.SourceLayer()), m: m, g: g, layout: l.WithFurther(slices.Collect(maps.Values(owners))),
		mentions: l.mentions(m), exists: make([]bool, g.rest()), whys: make([]string, g.rest()),
	}
	gr.unplaced, gr.generated = gr.add(""), generated
	for i, r := range g.resources {
		if gr.exists[i] = gr.layout.Index(owners[r.ID]) >= 0; gr.exists[i] {
			gr.move(i, gr.stackOf(owners[r.ID]))
		} else {
			gr.move(i, gr.unplaced)
		}
	}
	gr.leaving = map[string]int{l.SourceLayer(): -generated}
	for id, layer := range owners {
		if !m.Template.Has(id) {
			gr.leaving[layer]++
		}
	}
	gr.placeListed()
	gr.placeParts()
	if gr.stacks[gr.unplaced].resources > 0 {
		gr.placeUnits()
	}
	return gr.placement()
}

func (gr *growth) isUnplaced(i int) bool { return gr.at[i] == gr.unplaced }

// put places a resource, and whatever new cannot be in another stack than it.
func (gr *growth) put(i int, layer, why string) {
	if gr.isUnplaced(i) {
		gr.move(i, gr.stackOf(layer))
		gr.whys[i] = why
		gr.draw(i, tieUnlinkable)
	}
}

func (gr *growth) draw(i int, kind tieKind) {
	for _, t := range gr.g.joined[i] {
		if other := t.other(i); t.kind == kind && gr.isUnplaced(other) {
			why := t.why
			if gr.g.inseparable(t.reader) && kind == tieTogether {
				why = withUnit
			}
			gr.put(other, gr.layerOf(i), why)
			gr.draw(other, kind)
		}
	}
}

func (gr *growth) drawAll(kind tieKind) {
	for _, i := range append(slices.Clip(gr.g.topDown), gr.g.rest()) {
		if !gr.isUnplaced(i) {
			gr.draw(i, kind)
		}
	}
}

// placeListed places what has no choice, and what the layout names. A unit that is wholly new here is
// laid out as a split would have left it, so that a new environment is like the others.
func (gr *growth) placeListed() {
	g, l := gr.g, gr.layout
	for i, r := range g.resources {
		if why := cmp.Or(gr.m.confined[r.ID], gr.m.circular[r.ID]); why != "" {
			gr.put(i, l.SourceLayer(), why)
		}
	}
	gr.drawAll(tieUnlinkable)
	begun := make([]bool, g.rest())
	for i, exists := range gr.exists {
		begun[g.head[i]] = begun[g.head[i]] || exists
	}
	listed := l.listed(gr.m, gr.mentions)
	for _, i := range g.topDown {
		said, head := gr.mentions[i], gr.mentions[g.head[i]]
		isKnown := head.names() && !begun[g.head[i]]
		if listed[i] != "" && (said.names() || isKnown) {
			gr.put(i, listed[i], "the layout lists it there")
		}
	}
	gr.drawAll(tieTogether)
}

// placeParts has each new resource join what there is of its unit.
func (gr *growth) placeParts() {
	g := gr.g
	// A head that is new, as a function is under a new logical id, joins its parts.
	for _, i := range g.topDown {
		head := g.head[i]
		if gr.exists[i] && gr.isUnplaced(head) && gr.asked(head) == "" && !gr.holdsData(head) && !gr.isFamily(gr.layerOf(i)) {
			gr.put(head, gr.layerOf(i), withUnit)
		}
	}
	for _, i := range g.topDown {
		if whole := g.whole[i]; gr.isUnplaced(i) && whole != none && !gr.isUnplaced(whole) {
			layer, why := gr.layerOf(whole), withUnit
			if rule := gr.mentions[i].rule; rule != "" && gr.load(gr.stackOf(rule)) < gr.most() {
				layer, why = rule, "a rule sends it there"
			}
			if gr.load(gr.stackOf(layer)) < gr.most() || g.inseparable(i) {
				gr.put(i, layer, why)
			}
		}
	}
	gr.drawAll(tieTogether)
}

func (gr *growth) most() int { return max(ceiling, gr.layout.Max) }

// asked is the layer that a rule or a glob gives a resource, or "".
func (gr *growth) asked(i int) string { return cmp.Or(gr.mentions[i].rule, gr.mentions[i].glob) }

func (gr *growth) holdsData(i int) bool { return catalog.DataStore(gr.g.resources[i].Type) }

func (gr *growth) isFamily(layer string) bool {
	return gr.layout.Layers[gr.layout.Index(layer)].Holds != ""
}

// placeUnits places the units that are wholly new.
func (gr *growth) placeUnits() {
	g, l := gr.g, gr.layout
	gr.homes = map[groupKey]map[int]int{}
	for i := range g.resources {
		if !gr.isUnplaced(i) {
			gr.noteHome(i)
		}
	}
	pieces, _ := gr.m.pieces(gr.isUnplaced)
	for _, p := range pieces {
		gr.placeAsked(p)
	}
	pieces, pieceOf := gr.m.pieces(gr.isUnplaced)
	for _, p := range pieces {
		gr.placeWithReader(p, pieceOf)
	}
	// Whole groups are kept together only while that leaves little room unused.
	for _, batch := range gr.m.fillOrder(gr.isUnplaced).batches(l.Max / 3) {
		if len(resourcesOf(batch)) <= l.Max/3 {
			gr.placeBatch(batch)
			continue
		}
		for _, p := range batch {
			gr.placeBatch([]*piece{p})
		}
	}
}

// placeAsked places a unit that the layout has a place for, or that holds data, or is an API's deployment.
func (gr *growth) placeAsked(p *piece) {
	g, l, head := gr.g, gr.layout, p.resources[0]
	if layer := gr.asked(head); layer != "" && gr.try(p.resources, layer, gr.most(), "the layout sends it there") {
		return
	}
	for _, i := range p.resources[1:] {
		if rule := gr.mentions[i].rule; rule != "" && len(g.joined[i]) == 0 {
			gr.try([]int{i}, rule, gr.most(), "a rule sends it there")
		}
	}
	resources := slices.DeleteFunc(slices.Clone(p.resources), func(i int) bool { return !gr.isUnplaced(i) })
	holdsData := slices.ContainsFunc(resources, gr.holdsData) || g.families[head] == dataFamily
	switch data := l.holder(dataFamily); {
	case holdsData && data != "":
		if !gr.try(resources, data, l.Max, "it belongs with the data") {
			gr.placeFurther(resources, data)
		}
	case slices.ContainsFunc(resources, func(i int) bool { return isDeployment(g.resources[i].Type) }):
		gr.try(resources, l.SourceLayer(), gr.most(), "a deployment comes after its methods")
	}
}

// placeWithReader saves a back link: a unit that an earlier stack reads goes there, unless it would need one itself.
func (gr *growth) placeWithReader(p *piece, pieceOf []*piece) {
	g, l := gr.g, gr.layout
	if !gr.isUnplaced(p.resources[0]) {
		return
	}
	earliest, reader, latestRead := l.Index(l.SourceLayer()), none, 0
	for _, i := range p.resources {
		for _, e := range g.readers[i] {
			if at := l.Index(gr.layerOf(e.to)); e.reads && at >= 0 && at < earliest {
				earliest, reader = at, e.to
			}
		}
		for _, e := range g.producers[i] {
			if e.reads {
				latestRead = max(latestRead, l.Index(gr.layerOf(e.to)))
			}
		}
	}
	layer := l.Layers[earliest]
	if reader == none || layer.Holds != "" && latestRead > earliest {
		return
	}
	if !gr.try(p.resources, layer.Name, l.Max, g.resources[reader].ID+" reads it there") {
		return
	}
	for _, i := range p.resources {
		for _, e := range g.producers[i] {
			if other := pieceOf[e.to]; other != nil && e.reads {
				gr.placeWithReader(other, pieceOf)
			}
		}
	}
}

// placeBatch puts units beside their group, else in the source, else in a further stack.
func (gr *growth) placeBatch(batch []*piece) {
	l, resources := gr.layout, resourcesOf(batch)
	last := batch[len(batch)-1].resources[0]
	group, family := gr.m.groups()[last], gr.g.families[last]
	if slices.ContainsFunc(resources, func(i int) bool { return gr.g.families[i] == appFamily }) {
		family = appFamily
	}
	holdsMethods := slices.ContainsFunc(resources, func(i int) bool { return gr.g.snapshotted[i] })
	counts := gr.homes[groupKey{group, family}]
	homes := slices.SortedFunc(maps.Keys(counts), func(a, b int) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(gr.stacks[a].layer, gr.stacks[b].layer))
	})
	for _, home := range homes {
		layer := gr.stacks[home].layer
		afterDeployment := holdsMethods && l.Index(layer) > l.Index(l.SourceLayer())
		if !afterDeployment && gr.try(resources, layer, l.Max, "its group, "+group+", is there") {
			return
		}
	}
	if !gr.try(resources, l.SourceLayer(), l.Max, "the source has room") {
		gr.placeFurther(resources, l.SourceLayer())
	}
}

// placeFurther takes the first further stack of a layer that has room, or makes one.
func (gr *growth) placeFurther(resources []int, base string) {
	why := fmt.Sprintf("%s has no room under the maximum of %d", base, gr.layout.Max)
	holdsMethods := slices.ContainsFunc(resources, func(i int) bool { return gr.g.snapshotted[i] })
	for _, layer := range gr.layout.furtherOf(base) {
		afterDeployment := holdsMethods && gr.layout.Index(layer) > gr.layout.Index(gr.layout.SourceLayer())
		if !afterDeployment && gr.try(resources, layer, gr.layout.Max, why) {
			return
		}
	}
	layer := gr.layout.nextFurther(base)
	gr.layout = gr.layout.WithFurther([]string{layer})
	gr.moveAll(resources, gr.stackOf(layer))
	gr.notePlaced(resources, why)
}

// try puts resources in a layer if its stack then has at most limit, and room left in its parameters.
func (gr *growth) try(resources []int, layer string, limit int, why string) bool {
	stack := gr.stackOf(layer)
	allowed := max(parameterAllowance, gr.stacks[stack].parameters)
	gr.moveAll(resources, stack)
	overflowsMeanwhile := gr.leaving[layer] > 0 && gr.load(stack)+gr.leaving[layer] > mostWhileDeploying
	if gr.load(stack) > limit || overflowsMeanwhile || gr.stacks[stack].parameters > allowed {
		gr.moveAll(resources, gr.unplaced)
		return false
	}
	gr.notePlaced(resources, why)
	return true
}

func (gr *growth) notePlaced(resources []int, why string) {
	for _, i := range resources {
		gr.whys[i] = why
		gr.noteHome(i)
	}
}

// noteHome leaves out a resource that was only drawn into a layer of another family, and one that was left behind by its unit.
func (gr *growth) noteHome(i int) {
	family, holds := gr.g.families[i], gr.layout.Layers[gr.layout.Index(gr.layerOf(i))].Holds
	if holds != "" && holds != family || gr.at[i] != gr.at[gr.g.head[i]] {
		return
	}
	key := groupKey{gr.m.groups()[i], cmp.Or(holds, appFamily)}
	if gr.homes[key] == nil {
		gr.homes[key] = map[int]int{}
	}
	gr.homes[key][gr.at[i]]++
}

func (gr *growth) placement() (*Placement, Problems) {
	p := &Placement{Monolith: gr.m, Layout: gr.layout, Spots: make(map[string]Spot, gr.g.rest())}
	var problems Problems
	for i, r := range gr.g.resources {
		layer := gr.layerOf(i)
		p.Spots[r.ID] = Spot{Layer: layer, Wanted: layer}
		if !gr.exists[i] {
			p.New = append(p.New, Arrival{r.ID, r.Type, layer, gr.whys[i]})
		}
		pin := gr.mentions[i].pin
		if why := gr.m.confined[r.ID]; why != "" && gr.at[i] != sourceStack {
			problems.Add(ownerRemedy, "%s belongs to %s, but this template needs it in %s: %s", r.ID, layer, gr.layout.SourceLayer(), why)
		} else if !gr.exists[i] && pin.Layer != "" && pin.Layer != layer {
			problems.Add("List it under "+layer+" or remove the line.",
				"%s%s cannot be in %s: %s", gr.layout.at(pin.Line), r.ID, pin.Layer, gr.whys[i])
		}
	}
	unlinkable := slices.DeleteFunc(slices.Clone(gr.m.ties()), func(t tie) bool { return t.kind != tieUnlinkable })
	p.furtherLast()
	p.Tombstone = p.chooseTombstone()
	p.noteLayout()
	return p, append(problems, p.partedPairs(unlinkable)...)
}
