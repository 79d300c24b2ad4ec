// Package schedule turns the order that one stack would follow among resources into waves of stack
// operations. It is pure, knows nothing of templates, and takes time linear in the graph.
//
// Within one operation CloudFormation keeps the order itself. So a change can share an operation with
// the changes that it waits for in its own stack, and must come a wave later where the way to them
// leads through another stack.
package schedule

import "slices"

// Kind says what a node asks of its stack.
type Kind int

// The kinds of node.
const (
	// Unchanged needs no operation, and only passes order on.
	Unchanged Kind = iota
	// Change is a creation or an update.
	Change
	// Cleanup, such as a deletion, waits for every Change.
	Cleanup
)

// Node is a resource, or anything else that has a place in the order.
type Node int

// Graph is the work of one deploy.
type Graph struct {
	stacks []string
	index  map[string]int
	nodes  []node
	// prefersLast marks the stacks that need fewer operations if theirs is the last to change anything.
	prefersLast []bool
}

type node struct {
	stack    int
	kind     Kind
	waitsFor []Node
}

// NewGraph makes an empty graph. Where there is a choice, stacks go in the order given.
func NewGraph(stacks ...string) *Graph {
	g := &Graph{stacks: stacks, index: map[string]int{}, prefersLast: make([]bool, len(stacks))}
	for i, name := range stacks {
		g.index[name] = i
	}
	return g
}

// Add gives a stack a new node.
func (g *Graph) Add(stack string, kind Kind) Node {
	g.nodes = append(g.nodes, node{stack: g.index[stack], kind: kind})
	return Node(len(g.nodes) - 1)
}

// Kind says what a node was added as.
func (g *Graph) Kind(n Node) Kind { return g.nodes[n].kind }

// Require turns a node that is Unchanged into a Cleanup, so that its stack gets an operation.
func (g *Graph) Require(n Node) {
	if g.nodes[n].kind == Unchanged {
		g.nodes[n].kind = Cleanup
	}
}

// Order makes later wait for earlier. Only a Cleanup may wait for a Cleanup.
func (g *Graph) Order(earlier, later Node) {
	g.nodes[later].waitsFor = append(g.nodes[later].waitsFor, earlier)
}

// PreferLast asks that a stack's changes come after all others, if nothing waits for them.
func (g *Graph) PreferLast(stack string) { g.prefersLast[g.index[stack]] = true }

// HasPreference reports whether any stack prefers to be last.
func (g *Graph) HasPreference() bool { return slices.Contains(g.prefersLast, true) }

// Schedule says when each stack has an operation, and what that takes in.
type Schedule struct {
	Waves []Wave
	// readyIn gives the first wave whose operation may take each node in.
	readyIn []int
}

// Wave is operations that run side by side, one for each stack.
type Wave struct {
	Stacks []string
	// Final says that no creation or update runs beside an operation of this wave, or after it.
	Final bool
}

// Ready reports whether a node's turn has come by a wave, counted from 0.
func (s *Schedule) Ready(n Node, wave int) bool { return s.readyIn[n] <= wave }

// CycleError means that changes in different stacks wait for each other.
type CycleError struct{ Nodes []Node }

func (*CycleError) Error() string { return "changes in different stacks wait for each other" }

// Schedule works the waves out. A stack goes when all of its work can go at once. Only where stacks
// wait for each other does one go ahead with a part of it.
func (g *Graph) Schedule() (*Schedule, error) {
	groups, groupOf, err := g.groups()
	if err != nil {
		return nil, err
	}
	p := newProgress(g, groups)
	s := &Schedule{readyIn: make([]int, len(g.nodes))}
	for p.left[Change]+p.left[Cleanup] > 0 {
		s.Waves = append(s.Waves, p.runWave())
	}
	for n := range g.nodes {
		s.readyIn[n] = groups[groupOf[n]].readyIn
	}
	return s, nil
}
