package plan

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
)

// units says which resources a person would call one thing. Each resource is part of at most one
// other, its whole. One that is part of none is the head of a unit, and gives it its name.
type units struct {
	whole, head []int
	// attached marks a part that names its whole, as a policy does. Any other is named by it, as a role is.
	attached []bool
	// topDown lists every resource after its whole.
	topDown []int
	// parts counts what is below each head, while the units are being found.
	parts []int
}

const (
	none = -1
	// mostParts is how many parts make a resource a hub, whose parts are then units of their own.
	mostParts = 40
	// largestUnit and deepestPart keep a chain, of which each is read by the next alone, from being one unit that no stack can take.
	largestUnit = 100
	deepestPart = 8
	appFamily   = "app"
	dataFamily  = "data"
)

func (g *graph) findUnits() {
	n := len(g.resources)
	g.whole, g.attached, g.parts = slices.Repeat([]int{none}, n), make([]bool, n), make([]int, n)
	things := g.thingsByConstruct()
	for _, i := range g.byName {
		if g.ranks[i] != catalog.Part {
			continue
		}
		enclosing := g.enclosing(i, things)
		owner := enclosing
		routed := g.resources[i].Type == "AWS::Lambda::Permission" && enclosing != none && isRoute(g.resources[enclosing].Type)
		if !routed {
			owner = g.attachedTo(i)
		}
		if g.belong(i, owner) {
			g.attached[i] = true
		} else if g.belong(i, enclosing) {
			g.attached[i] = len(g.readers[i]) == 0
		}
	}
	decided := make([]bool, n)
	for _, i := range g.byName {
		g.joinReaders(i, decided)
	}
	for _, i := range g.byName {
		g.joinProducer(i)
	}
	g.breakUpHubs()
	g.orderUnits()
}

// belong makes a resource part of another. A resource that holds no data follows what needs it into
// any layer, but otherwise a unit keeps to one family of types, so that the four layers come first.
func (g *graph) belong(part, whole int) bool {
	if whole == none || g.top(whole) == part {
		return false
	}
	isTooLarge := g.parts[part] > 0 && g.parts[part]+g.parts[g.top(whole)] > largestUnit
	if isTooLarge || g.depth(whole) > deepestPart {
		return false
	}
	needed := g.families[part] == appFamily && slices.ContainsFunc(g.readers[part], func(e edge) bool { return e.to == whole && e.reads })
	if g.families[part] != g.families[whole] && !needed {
		return false
	}
	g.whole[part] = whole
	g.parts[g.top(whole)] += g.parts[part] + 1
	return true
}

func (g *graph) top(i int) int {
	for g.whole[i] != none {
		i = g.whole[i]
	}
	return i
}

func (g *graph) depth(i int) int {
	depth := 0
	for ; g.whole[i] != none; i = g.whole[i] {
		depth++
	}
	return depth
}

// attachedTo finds what a resource names as its whole: of several, the one whose name is most like its own.
func (g *graph) attachedTo(i int) int {
	for _, property := range catalog.AttachedBy(g.resources[i].Type) {
		if named := g.named(i, property); len(named) > 0 {
			best, _ := g.closest(i, named, func(place int) int { return place })
			return best
		}
	}
	return none
}

// closest picks the candidate whose name starts most like the resource's, and the last of equals.
// It is clear if no candidate of another unit is as close.
func (g *graph) closest(i int, candidates []int, unitOf func(int) int) (best int, isClear bool) {
	best, most := none, -1
	for _, candidate := range candidates {
		switch shared := sharedStart(g.names[i], g.names[candidate]); {
		case shared > most:
			best, most, isClear = candidate, shared, true
		case shared == most:
			best, isClear = candidate, isClear && unitOf(best) == unitOf(candidate)
		}
	}
	return best, isClear
}

// constructs indexes the things of a template by the keys of their names, and by the constructs that hold them.
type constructs struct {
	byKey    map[string]int
	children map[string][]int
}

func (g *graph) thingsByConstruct() constructs {
	found := constructs{byKey: map[string]int{}, children: map[string][]int{}}
	for i, name := range g.names {
		if g.ranks[i] == catalog.Part {
			continue
		}
		found.byKey[keyOf(name)] = i
		if at := strings.LastIndex(name, "/"); at > 0 {
			sibling := name[:at] + " " + g.families[i]
			found.children[sibling] = append(found.children[sibling], i)
		}
	}
	return found
}

// enclosing finds the thing whose construct a resource is in. Without paths, only a permission's id is trusted to show that.
func (g *graph) enclosing(i int, things constructs) int {
	name := g.names[i]
	byID := g.resources[i].Type == "AWS::Lambda::Permission" && !strings.Contains(name, "/")
	for end := len(name) - 1; end > 0; end-- {
		if name[end] != '/' && (!byID || !isUpper(name[end])) {
			continue
		}
		thing, found := things.byKey[keyOf(name[:end])]
		siblings := things.children[name[:end]+" "+g.families[i]]
		if !found && len(siblings) > 0 {
			thing, found = siblings[0], true
			if len(siblings) > 1 {
				return none
			}
		}
		if found && g.ranks[thing] == catalog.Hub {
			return none
		} else if found {
			return thing
		}
	}
	return none
}

// joinReaders makes a resource part of the one unit that reads it, or of the one that it is named after.
func (g *graph) joinReaders(i int, decided []bool) {
	if decided[i] || g.whole[i] != none {
		return
	}
	decided[i] = true
	var readers []int
	for _, e := range g.readers[i] {
		if e.to == g.rest() || g.ranks[i] != catalog.Part && !g.isSecretOf(i, e.to) {
			continue
		}
		if g.joinReaders(g.top(e.to), decided); g.top(e.to) == i {
			continue
		}
		// The Serverless Framework ties a function to its log group by DependsOn alone.
		if e.reads || g.resources[i].Type == "AWS::Logs::LogGroup" {
			readers = append(readers, e.to)
		}
	}
	closest, isClear := g.closest(i, readers, g.top)
	if !isClear {
		return
	}
	// A role's policy only mentions it, and may stay behind when the unit moves.
	unit := g.top(closest)
	for _, reader := range readers {
		if g.top(reader) == unit && !g.attached[reader] && g.belong(i, reader) {
			return
		}
	}
	if !g.belong(i, unit) && g.families[closest] != appFamily {
		g.belong(i, closest)
	}
}

// isSecretOf recognises a database's own secret, which CDK names after the stack.
func (g *graph) isSecretOf(secret, reader int) bool {
	return g.resources[secret].Type == "AWS::SecretsManager::Secret" && guardsDatabase(g.resources[reader], g.resources[secret])
}

// joinProducer makes a resource that nothing uses part of the one unit that it reads, or that it is named after.
func (g *graph) joinProducer(i int) {
	used := slices.ContainsFunc(g.readers[i], func(e edge) bool { return e.reads && e.to != g.rest() && g.top(e.to) != i })
	if g.whole[i] != none || g.ranks[i] != catalog.Part || used || isDeployment(g.resources[i].Type) {
		return
	}
	var producers []int
	for _, e := range g.producers[i] {
		if e.reads && e.to != g.rest() && g.ranks[e.to] != catalog.Hub && sharedStart(g.names[i], g.names[e.to]) > 0 {
			producers = append(producers, e.to)
		}
	}
	if producer, isClear := g.closest(i, producers, g.top); isClear {
		g.attached[i] = g.belong(i, producer)
	}
}

func (g *graph) breakUpHubs() {
	parts := make([]int, len(g.resources))
	for _, whole := range g.whole {
		if whole != none {
			parts[whole]++
		}
	}
	for i, whole := range g.whole {
		if g.inseparable(i) {
			g.join(g.tieToWhole(i))
		} else if whole != none && parts[whole] > mostParts {
			g.whole[i] = none
		}
	}
}

// inseparable marks a part that no proposal takes from its whole: a function's version or alias, and a stage's deployment.
func (g *graph) inseparable(i int) bool {
	typeName := g.resources[i].Type
	isReleased := typeName == "AWS::Lambda::Version" || typeName == "AWS::Lambda::Alias" || isDeployment(typeName)
	return g.whole[i] != none && isReleased
}

func (g *graph) tieToWhole(i int) tie {
	return tie{reader: i, producer: g.whole[i], kind: tieTogether, why: g.resources[i].ID + " is part of " + g.resources[g.whole[i]].ID}
}

func (g *graph) orderUnits() {
	g.head = slices.Repeat([]int{none}, len(g.resources))
	var add func(i int)
	add = func(i int) {
		if g.head[i] != none {
			return
		}
		if g.head[i] = i; g.whole[i] != none {
			add(g.whole[i])
			g.head[i] = g.head[g.whole[i]]
		}
		g.topDown = append(g.topDown, i)
	}
	for _, i := range g.byName {
		add(i)
	}
}

// Unit names the unit that a resource is part of, or is the head of.
func (m *Monolith) Unit(id string) string {
	g := m.graph()
	if i, declared := g.index[id]; declared {
		return g.names[g.head[i]]
	}
	return ""
}
