package plan

import (
	"math/rand/v2"
	"testing"
)

// price gives the cost of an assignment, or -1 if it breaks a tie.
func price(chosen []int, wishes []wish, ties []tie, source int) int64 {
	var total int64
	for r, w := range wishes {
		total += w.cost(chosen[r], source)
	}
	for _, t := range ties {
		switch reader, producer := chosen[t.reader], chosen[t.producer]; {
		case t.kind == tieTogether && reader != producer, t.kind == tieRead && reader < producer && reader != source:
			return -1
		case t.kind == tieOrder:
			total += weightOrder * int64(max(0, min(producer, source)-reader))
		case t.kind == tieRead && reader < producer && wishes[t.reader].weight == weightAttachment:
			total += weightBackLink
		}
	}
	return total
}

func TestCutIsAsCheapAsAnyAssignment(t *testing.T) {
	const resources, layers, source = 5, 4, 2
	weights := []int64{weightAttachment, weightHelper, weightMember, weightAnchor}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var wishes []wish
		var ties []tie
		for r := range resources {
			wishes = append(wishes, wish{layer: random.IntN(layers), weight: weights[random.IntN(len(weights))]})
			for producer := range r {
				if kind := random.IntN(8); kind < 4 {
					ties = append(ties, tie{reader: r, producer: producer, kind: tieKind(kind % 3)})
				}
			}
		}
		got := price(cut(wishes, ties, layers, source), wishes, ties, source)
		if got < 0 {
			t.Fatalf("seed %d: the cut breaks a tie", seed)
		}
		for code := range 1 << (2 * resources) {
			other := make([]int, resources)
			for r := range other {
				other[r] = code >> (2 * r) & 3
			}
			if cost := price(other, wishes, ties, source); cost >= 0 && cost < got {
				t.Fatalf("seed %d: %v costs %d, less than the cut's %d", seed, other, cost, got)
			}
		}
	}
}
