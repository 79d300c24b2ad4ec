package plan

const unbreakable = int64(1) << 60

// network is a flow network for one minimum cut (Dinic's algorithm).
type network struct {
	first []int32
	arcs  []arc
	level []int32
}

type arc struct {
	to, next int32
	room     int64
}

// The two ends of the network. A node that ends on the side of yes has its statement hold.
const (
	yes = iota
	no
	firstFreeNode
)

func newNetwork(nodes int) *network {
	n := &network{first: make([]int32, nodes), level: make([]int32, nodes)}
	for i := range n.first {
		n.first[i] = -1
	}
	return n
}

// imply charges cost if statement a holds and statement b does not.
func (n *network) imply(a, b int, cost int64) {
	if a == b || a == no || b == yes || cost == 0 {
		return
	}
	n.arcs = append(n.arcs, arc{int32(b), n.first[a], cost}, arc{int32(a), n.first[b], 0})
	n.first[a], n.first[b] = int32(len(n.arcs)-2), int32(len(n.arcs)-1)
}

// solve finds the cheapest answers. Among equals it takes the one with the fewest statements true,
// which is unique, so ties break the same way every time. More implications may be added afterwards.
func (n *network) solve() {
	for n.measureLevels() {
		cursor := append([]int32(nil), n.first...)
		for pushed := int64(1); pushed > 0; {
			pushed = n.push(yes, unbreakable, cursor)
		}
	}
}

func (n *network) holds(node int) bool { return n.level[node] > 0 }

// measureLevels measures each node's distance from yes, and reports whether no can still be reached.
func (n *network) measureLevels() bool {
	clear(n.level)
	n.level[yes] = 1
	for queue := []int32{yes}; len(queue) > 0; queue = queue[1:] {
		for i := n.first[queue[0]]; i >= 0; i = n.arcs[i].next {
			if a := n.arcs[i]; a.room > 0 && n.level[a.to] == 0 {
				n.level[a.to] = n.level[queue[0]] + 1
				queue = append(queue, a.to)
			}
		}
	}
	return n.level[no] > 0
}

func (n *network) push(from int32, limit int64, cursor []int32) int64 {
	if from == no {
		return limit
	}
	for ; cursor[from] >= 0; cursor[from] = n.arcs[cursor[from]].next {
		i := cursor[from]
		if a := n.arcs[i]; a.room > 0 && n.level[a.to] == n.level[from]+1 {
			if pushed := n.push(a.to, min(limit, a.room), cursor); pushed > 0 {
				n.arcs[i].room -= pushed
				n.arcs[i^1].room += pushed
				return pushed
			}
		}
	}
	return 0
}
