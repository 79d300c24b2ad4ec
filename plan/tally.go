package plan

import (
	"slices"

	"splitter/internal/cfn"
)

// value is something that becomes a parameter of each other stack that reads it: a resource's Ref or
// attribute, which then needs a link too, or a parameter of the template.
type value struct {
	// producer is none for a parameter.
	producer, readers int
	// shared marks a value with so many readers that its link is not held against any one of them.
	shared bool
}

const manyReaders = 4

// flow lists the values of a monolith, and those that each resource reads and gives.
type flow struct {
	values        []value
	read, given   [][]int
	ownParameters int
}

func (m *Monolith) findFlow() *flow {
	g := m.graph()
	f := &flow{
		read: make([][]int, g.rest()+1), given: make([][]int, g.rest()+1), ownParameters: len(m.Template.Section("Parameters").Entries()),
	}
	index, lastReader := map[cfn.Reference]int{}, []int{}
	note := func(reader int, reference cfn.Reference, producer int) {
		v, known := index[reference]
		if !known {
			v, index[reference] = len(f.values), len(f.values)
			f.values, lastReader = append(f.values, value{producer: producer}), append(lastReader, none)
			if producer != none {
				f.given[producer] = append(f.given[producer], v)
			}
		}
		if lastReader[v] != reader {
			lastReader[v], f.read[reader] = reader, append(f.read[reader], v)
			f.values[v].readers++
			f.values[v].shared = f.values[v].readers > manyReaders
		}
	}
	for i, r := range g.resources {
		for _, read := range m.reads[r.ID] {
			note(i, read.Reference, g.placeOf(read.Name))
		}
		if f.ownParameters == 0 {
			continue
		}
		for name := range m.Template.Needs(r.Node).Parameters {
			note(i, cfn.Reference{Name: name}, none)
		}
	}
	for _, read := range m.reads[sourceReader] {
		note(g.rest(), read.Reference, g.placeOf(read.Name))
	}
	return f
}

// tally counts what CloudFormation would count in each stack, and keeps the counts as resources move.
// Its stacks are known by number. The source is the first.
type tally struct {
	*flow
	stacks []stackCount
	// at gives the stack of each resource.
	at        []int
	generated int
}

const sourceStack = 0

type stackCount struct {
	layer                                     string
	resources, links, sharedLinks, parameters int
	// readers counts, for each value, those in this stack.
	readers []int32
}

// newTally starts with everything in the source.
func newTally(m *Monolith, sourceLayer string) *tally {
	t := &tally{flow: m.flow(), at: make([]int, m.graph().rest()+1), generated: m.Generated()}
	source := &t.stacks[t.stackOf(sourceLayer)]
	source.resources, source.parameters = m.graph().rest(), t.ownParameters
	for v, value := range t.values {
		source.readers[v] = int32(value.readers)
	}
	return t
}

// tally counts the stacks of a placement.
func (p *Placement) tally() *tally {
	t := newTally(p.Monolith, p.Layout.SourceLayer())
	for i, r := range p.Monolith.Template.Resources() {
		t.move(i, t.stackOf(p.Layer(r.ID)))
	}
	return t
}

func (t *tally) clone() *tally {
	c := *t
	c.at, c.stacks = slices.Clone(t.at), slices.Clone(t.stacks)
	for i := range c.stacks {
		c.stacks[i].readers = slices.Clone(c.stacks[i].readers)
	}
	return &c
}

// stackOf finds a layer's stack, or adds it.
func (t *tally) stackOf(layer string) int {
	for i := range t.stacks {
		if t.stacks[i].layer == layer {
			return i
		}
	}
	return t.add(layer)
}

func (t *tally) add(layer string) int {
	t.stacks = append(t.stacks, stackCount{layer: layer, readers: make([]int32, len(t.values))})
	return len(t.stacks) - 1
}

func (t *tally) layerOf(i int) string { return t.stacks[t.at[i]].layer }

// load is a stack's resources, with its links and, in the source, the tombstone and what transforms add.
func (t *tally) load(stack int) int {
	s := &t.stacks[stack]
	if stack != sourceStack {
		return s.resources + s.links
	}
	tombstone := min(1, len(t.at)-1-s.resources)
	return s.resources + s.links + tombstone + t.generated
}

func (t *tally) moveAll(resources []int, to int) {
	for _, i := range resources {
		t.move(i, to)
	}
}

func (t *tally) move(i, to int) {
	from := t.at[i]
	if from == to {
		return
	}
	for _, v := range t.read[i] {
		t.countLink(v, -1)
		t.countReader(v, from, -1)
		t.countReader(v, to, 1)
		t.countLink(v, 1)
	}
	for _, v := range t.given[i] {
		t.countLink(v, -1)
	}
	t.at[i] = to
	for _, v := range t.given[i] {
		t.countLink(v, 1)
	}
	t.stacks[from].resources--
	t.stacks[to].resources++
}

func (t *tally) countReader(v, stack, sign int) {
	s := &t.stacks[stack]
	was := s.readers[v]
	s.readers[v] += int32(sign)
	// The source keeps every parameter of the template, read or not.
	if kept := stack == sourceStack && t.values[v].producer == none; !kept && (was == 0 || s.readers[v] == 0) {
		s.parameters += sign
	}
}

// countLink adds, or takes away, what a value means for its producer's stack: a link if it is read
// elsewhere, and no parameter for the readers beside it.
func (t *tally) countLink(v, sign int) {
	value := t.values[v]
	if value.producer == none {
		return
	}
	s := &t.stacks[t.at[value.producer]]
	if s.readers[v] > 0 {
		s.parameters -= sign
	}
	if int(s.readers[v]) < value.readers {
		if s.links += sign; value.shared {
			s.sharedLinks += sign
		}
	}
}
