package plan

import (
	"cmp"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// graph is a monolith's resources by their places in the template, with what joins them. The place
// after the last stands for the rest of the source: its outputs, and whatever a transform makes.
type graph struct {
	resources []cfn.Resource
	index     map[string]int
	names     []string
	families  []string
	ranks     []catalog.UnitRank
	// byName lists the resources in the order of their names, which no environment or release changes.
	byName []int
	// producers are what a resource reads or depends on, and readers the reverse.
	producers, readers [][]edge
	// joined lists the ties by which a resource must share a stack with another.
	joined [][]tie
	// snapshotted marks the methods and routes of an API that has a deployment (F79).
	snapshotted []bool
	units
}

type edge struct {
	to int
	// reads is false for a mere DependsOn.
	reads bool
}

func (m *Monolith) newGraph() *graph {
	resources := m.Template.Resources()
	n := len(resources)
	g := &graph{
		resources: resources, index: make(map[string]int, n), names: nameAll(resources, m.Name()),
		producers: make([][]edge, n+1), readers: make([][]edge, n+1), joined: make([][]tie, n+1), snapshotted: make([]bool, n+1),
	}
	for i, r := range resources {
		family, _ := catalog.Preference(r.Type)
		g.index[r.ID], g.byName = i, append(g.byName, i)
		g.families, g.ranks = append(g.families, family), append(g.ranks, catalog.UnitRankOf(r.Type))
	}
	slices.SortFunc(g.byName, func(a, b int) int { return cmp.Compare(g.names[a], g.names[b]) })
	lastReader := slices.Repeat([]int{-1}, n+1)
	connect := func(reader, producer int, reads bool) {
		if lastReader[producer] != reader && reader != producer {
			lastReader[producer] = reader
			g.producers[reader] = append(g.producers[reader], edge{producer, reads})
		}
	}
	for _, t := range m.ties() {
		if connect(t.reader, t.producer, t.kind != tieOrder); t.joins() {
			g.join(t)
		}
	}
	for _, read := range m.reads[sourceReader] {
		connect(n, g.placeOf(read.Name), true)
	}
	for _, reader := range append(slices.Clip(g.byName), n) {
		slices.SortFunc(g.producers[reader], func(a, b edge) int { return cmp.Compare(g.name(a.to), g.name(b.to)) })
		for _, e := range g.producers[reader] {
			g.readers[e.to] = append(g.readers[e.to], edge{reader, e.reads})
		}
	}
	g.findSnapshots()
	g.findUnits()
	return g
}

// rest is the place that stands for the rest of the source.
func (g *graph) rest() int { return len(g.resources) }

func (g *graph) placeOf(id string) int {
	if i, declared := g.index[id]; declared {
		return i
	}
	return g.rest()
}

func (g *graph) name(i int) string {
	if i == g.rest() {
		return ""
	}
	return g.names[i]
}

func (g *graph) join(t tie) {
	g.joined[t.reader], g.joined[t.producer] = append(g.joined[t.reader], t), append(g.joined[t.producer], t)
}

// named lists the resources that a property reads.
func (g *graph) named(i int, property string) []int {
	var places []int
	for _, reference := range cfn.References(g.resources[i].Properties().Get(property)) {
		if place, declared := g.index[reference.Name]; declared && place != i {
			places = append(places, place)
		}
	}
	return places
}

// findSnapshots goes by the API, since a template written by hand may leave out the DependsOn.
func (g *graph) findSnapshots() {
	api := func(i int) string {
		return cmp.Or(g.resources[i].Properties().Get("RestApiId"), g.resources[i].Properties().Get("ApiId"), cfn.NewString("")).JSON()
	}
	deployed := map[string]bool{}
	for i, r := range g.resources {
		if isDeployment(r.Type) {
			deployed[api(i)] = true
		}
	}
	for i, r := range g.resources {
		isMethod := r.Type == "AWS::ApiGateway::Method" || r.Type == "AWS::ApiGatewayV2::Route"
		g.snapshotted[i] = isMethod && deployed[api(i)]
	}
}

func isDeployment(typeName string) bool {
	return typeName == "AWS::ApiGateway::Deployment" || typeName == "AWS::ApiGatewayV2::Deployment"
}

func isStage(typeName string) bool {
	return typeName == "AWS::ApiGateway::Stage" || typeName == "AWS::ApiGatewayV2::Stage"
}

func isRoute(typeName string) bool {
	return typeName == "AWS::ApiGateway::Resource" || typeName == "AWS::ApiGatewayV2::Route"
}

// reach marks everything that the edges lead to from what is marked already, through what passes.
func reach(marked []bool, edges [][]edge, passes func(int) bool) {
	var pending []int
	for i, is := range marked {
		if is {
			pending = append(pending, i)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, e := range edges[pending[0]] {
			if !marked[e.to] && passes(e.to) {
				marked[e.to], pending = true, append(pending, e.to)
			}
		}
	}
}
