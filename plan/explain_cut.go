package plan

import (
	"fmt"
)

// solution is a cut with what went into it, kept to say why.
type solution struct {
	*Placement
	source int
	wishes []wish
	wanted []int
	chosen []int
	ties   []tie
	tiesOf [][]tie
}

func (s *solution) setTies(ties []tie) {
	s.ties, s.tiesOf = ties, make([][]tie, len(s.wishes))
	for _, t := range ties {
		s.tiesOf[t.reader] = append(s.tiesOf[t.reader], t)
		s.tiesOf[t.producer] = append(s.tiesOf[t.producer], t)
	}
}

func (s *solution) id(i int) string {
	if resources := s.Monolith.Template.Resources(); i < len(resources) {
		return resources[i].ID
	}
	return "a generated resource"
}

// explain says why resource i is not in the layer that it wanted.
func (s *solution) explain(i int) string {
	switch w := s.wishes[i]; {
	case w.bond != "":
		return w.bond
	case w.layer != s.wanted[i] && w.layer == s.chosen[i]:
		return "it does not exist here, because its condition is false"
	}
	later := s.chosen[i] > s.wishes[i].layer
	t, other, found := s.culprit(i, later)
	if !found {
		return "it stays with the resources that it is tied to"
	}
	where := s.Layout.Layers[s.chosen[other]].Name
	var why string
	switch {
	case t.joins():
		why = fmt.Sprintf("%s, and %s is in %s", t.why, s.id(other), where)
	case t.kind == tieOrder && later:
		why = fmt.Sprintf("it depends on %s, which is in %s", s.id(other), where)
	case t.kind == tieOrder:
		why = fmt.Sprintf("%s, in %s, depends on it", s.id(other), where)
	case later:
		why = fmt.Sprintf("it reads %s, which is in %s", s.id(other), where)
	default:
		why = fmt.Sprintf("%s, in %s, reads it", s.id(other), where)
	}
	if bond := s.wishes[other].bond; bond != "" {
		why += " (" + bond + ")"
	}
	return why
}

// culprit finds the neighbour that holds resource i later, or earlier, than it wished: of those
// that could, one with a binding tie, and then the one whose own wish is strongest.
func (s *solution) culprit(i int, later bool) (best tie, neighbour int, found bool) {
	var bestWeight int64
	for _, t := range s.tiesOf[i] {
		other := t.other(i)
		pushes := later && t.reader == i && s.chosen[other] > s.wishes[i].layer
		pulls := !later && t.producer == i && s.chosen[other] < s.wishes[i].layer && s.chosen[other] <= s.chosen[i]
		if !pushes && !pulls && !t.joins() {
			continue
		}
		weight := int64(1)
		if t.kind == tieUnlinkable && s.wishes[i].weight == weightOwner {
			// Nothing else can displace a resource that exists.
			return t, other, true
		}
		if t.kind != tieOrder {
			weight++
		}
		if t.kind != tieOrder && s.chosen[other] == s.wishes[other].layer {
			weight += s.wishes[other].weight
		}
		if weight > bestWeight {
			best, neighbour, found, bestWeight = t, other, true, weight
		}
	}
	return best, neighbour, found
}
