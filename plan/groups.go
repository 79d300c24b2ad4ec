package plan

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// clue is what suggests a unit's group. A stronger one spreads to the unit's neighbours.
type clue int

const (
	byNothing clue = iota
	byPrefix
	byAPIPath
	byConstruct
)

// plainWords say what is done, or to what kind of resource, and so tell no part of a system from another.
var plainWords = strings.Fields(`get list create update delete remove put post patch add set fetch search find query mutation on handle
	head options any api gateway rest http lambda function fn func handler resolver resource method route my the v1 v2 v3 aws custom
	s3 sqs sns iam bucket queue table topic role data source`)

// apiWords start the paths, or name the construct, of a whole API.
var apiWords = strings.Fields("api rest public v1 v2 v3")

// manyNeighbours is how many make a unit one that is shared, and so no clue to another's group.
const manyNeighbours = 12

// findGroups gives each resource the name of its unit's group: by construct, by API path, or by how its name starts.
func (g *graph) findGroups() []string {
	var heads []int
	for _, i := range g.byName {
		if g.head[i] == i {
			heads = append(heads, i)
		}
	}
	groups, clues := make([]string, len(g.resources)), make([]clue, len(g.resources))
	names, spelling, sizes := g.belowWrappers(heads), map[string]string{}, map[string]int{}
	for _, i := range heads {
		groups[i], clues[i] = g.ownGroup(i, names[i])
		// Order and Orders are one group, under the longer spelling.
		singular := strings.TrimSuffix(groups[i], "s")
		spelling[singular] = max(spelling[singular], groups[i])
		sizes[singular]++
	}
	for _, i := range heads {
		singular := strings.TrimSuffix(groups[i], "s")
		if groups[i] = spelling[singular]; sizes[singular] == 1 && clues[i] == byPrefix {
			clues[i] = byNothing
		}
	}
	neighbours, adopted := g.neighbours(), slices.Clone(groups)
	for _, i := range heads {
		var offered []string
		for _, other := range neighbours[i] {
			if clues[other] > clues[i] && len(neighbours[other]) <= manyNeighbours && !slices.Contains(offered, groups[other]) {
				offered = append(offered, groups[other])
			}
		}
		if len(offered) == 1 && len(neighbours[i]) <= manyNeighbours {
			adopted[i] = offered[0]
		}
	}
	for i := range groups {
		groups[i] = adopted[g.head[i]]
	}
	return groups
}

// belowWrappers gives the heads' names without a start that most of them share, such as Backend/ or Shop.
func (g *graph) belowWrappers(heads []int) map[int]string {
	names := map[int]string{}
	var rest []int
	for _, i := range heads {
		if names[i] = g.names[i]; !isRoute(g.resources[i].Type) && g.families[i] == appFamily {
			rest = append(rest, i)
		}
	}
	for again := len(rest) > manyNeighbours; again; {
		counts := map[string]int{}
		for _, i := range rest {
			counts[firstStep(names[i])]++
		}
		again = false
		for _, i := range heads {
			if step := firstStep(names[i]); step != "" && 3*counts[step] > 2*len(rest) {
				names[i], again = names[i][len(step):], true
			}
		}
	}
	return names
}

// firstStep is a name's first construct with its slash, or else its first word. It is "" if that is the whole name.
func firstStep(name string) string {
	if at := strings.Index(name, "/"); at >= 0 {
		return name[:at+1]
	}
	for end := 1; end < len(name); end++ {
		if startsWord(name, end) {
			return name[:end]
		}
	}
	return ""
}

func (g *graph) ownGroup(i int, name string) (string, clue) {
	if step := g.firstPathStep(i); step != "" {
		return step, byAPIPath
	}
	if construct, _, nested := strings.Cut(name, "/"); nested && !isRoute(g.resources[i].Type) {
		if word := tellingWord(wordsOf(construct)); word != "" && !slices.Contains(apiWords, word) {
			return word, byConstruct
		}
	}
	return tellingWord(wordsOf(name)), byPrefix
}

// tellingWord is the first word that is not plain, or else the last.
func tellingWord(words []string) string {
	for i, word := range words {
		if !slices.Contains(plainWords, word) || i == len(words)-1 {
			return word
		}
	}
	return ""
}

// firstPathStep gives the first step of a route's path that says anything: orders, for /v1/orders/{id}.
func (g *graph) firstPathStep(i int) string {
	var steps []string
	if r := g.resources[i]; r.Type == "AWS::ApiGatewayV2::Route" {
		steps = strings.Split(r.Properties().Get("RouteKey").Scalar(), "/")[1:]
	}
	const deepest = 32
	for g.resources[i].Type == "AWS::ApiGateway::Resource" && len(steps) < deepest {
		steps = slices.Insert(steps, 0, g.resources[i].Properties().Get("PathPart").Scalar())
		parents := g.named(i, "ParentId")
		if len(parents) == 0 {
			break
		}
		i = parents[0]
	}
	for _, step := range steps {
		if word := strings.ToLower(cfn.Alphanumeric(step)); word != "" && !slices.Contains(apiWords, word) && step[0] != '{' {
			return word
		}
	}
	return ""
}

// neighbours lists, for each head, the heads of the same family that its unit reads or is read by.
func (g *graph) neighbours() [][]int {
	neighbours, seen := make([][]int, len(g.resources)), map[[2]int]bool{}
	for i := range g.resources {
		for _, e := range g.producers[i] {
			if !e.reads || e.to == g.rest() {
				continue
			}
			a, b := min(g.head[i], g.head[e.to]), max(g.head[i], g.head[e.to])
			isHub := g.ranks[a] == catalog.Hub || g.ranks[b] == catalog.Hub
			if a != b && !isHub && g.families[a] == g.families[b] && !seen[[2]int{a, b}] {
				seen[[2]int{a, b}] = true
				neighbours[a], neighbours[b] = append(neighbours[a], b), append(neighbours[b], a)
			}
		}
	}
	return neighbours
}

// Group names the group that a resource's unit is in.
func (m *Monolith) Group(id string) string {
	if i, declared := m.graph().index[id]; declared {
		return m.groups()[i]
	}
	return ""
}
