package plan

import (
	"slices"
)

// piece is resources that change stacks together: what there is to move of one unit, and whatever is joined to that.
type piece struct {
	resources []int
	group     string
}

// pieces divides the chosen resources, and gives the piece of each, or nil.
func (m *Monolith) pieces(chosen func(i int) bool) (all []*piece, pieceOf []*piece) {
	g := m.graph()
	members := make([][]int, g.rest())
	for _, i := range g.topDown {
		if chosen(i) {
			members[g.head[i]] = append(members[g.head[i]], i)
		}
	}
	pieceOf = make([]*piece, g.rest()+1)
	for _, head := range g.byName {
		if len(members[head]) == 0 || pieceOf[members[head][0]] != nil {
			continue
		}
		p := &piece{group: m.groups()[head]}
		take := func(head int) {
			for _, i := range members[head] {
				pieceOf[i], p.resources = p, append(p.resources, i)
			}
		}
		take(head)
		for next := 0; next < len(p.resources); next++ {
			for _, t := range g.joined[p.resources[next]] {
				if other := t.other(p.resources[next]); other != g.rest() && chosen(other) && pieceOf[other] == nil {
					take(g.head[other])
				}
			}
		}
		all = append(all, p)
	}
	return all, pieceOf
}

func resourcesOf(pieces []*piece) []int {
	var resources []int
	for _, p := range pieces {
		resources = append(resources, p.resources...)
	}
	return resources
}

// byGroup gathers pieces into their groups, in the order in which those first appear.
func byGroup(pieces []*piece) [][]*piece {
	var groups [][]*piece
	index := map[string]int{}
	for _, p := range pieces {
		if _, known := index[p.group]; !known {
			index[p.group], groups = len(groups), append(groups, nil)
		}
		groups[index[p.group]] = append(groups[index[p.group]], p)
	}
	return groups
}

// fillOrder has the runs of each group. A run is as much as must be together to save links, such as a route with its function.
type fillOrder [][][]*piece

// batches gives each group as one batch if it has at most largest resources, and else each of its runs.
func (order fillOrder) batches(largest int) [][]*piece {
	var batches [][]*piece
	for _, runs := range order {
		if whole := slices.Concat(runs...); len(whole) > 0 && len(resourcesOf(whole)) <= largest {
			runs = [][]*piece{whole}
		}
		batches = append(batches, runs...)
	}
	return batches
}

// fillOrder orders the chosen resources for filling stacks one after another: each after what it reads, and close to it.
func (m *Monolith) fillOrder(chosen func(i int) bool) fillOrder {
	g := m.graph()
	all, pieceOf := m.pieces(chosen)
	isRead, seen := map[*piece]bool{}, map[*piece]bool{}
	eachProducer := func(p *piece, visit func(*piece)) {
		for _, i := range p.resources {
			for _, e := range g.producers[i] {
				if other := pieceOf[e.to]; other != nil && other != p {
					visit(other)
				}
			}
		}
	}
	for _, p := range all {
		eachProducer(p, func(other *piece) { isRead[other] = isRead[other] || other.group == p.group })
	}
	var run []*piece
	var visit func(p *piece)
	visit = func(p *piece) {
		if !seen[p] {
			seen[p] = true
			eachProducer(p, visit)
			run = append(run, p)
		}
	}
	var order fillOrder
	for _, group := range byGroup(all) {
		var runs [][]*piece
		unread := slices.DeleteFunc(slices.Clone(group), func(p *piece) bool { return isRead[p] })
		for _, p := range append(unread, group...) {
			if visit(p); len(run) > 0 {
				runs, run = append(runs, run), nil
			}
		}
		order = append(order, runs)
	}
	return order
}
