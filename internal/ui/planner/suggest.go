package planner

import (
	"cmp"
	"fmt"

	"splitter/plan"
)

// Max is the most resources that a stack is to have.
func (m *Model) Max() int { return cmp.Or(m.now.Layout.Max, plan.DefaultMax) }

// TrySuggestion works out the move of a suggested group to a new layer.
func (m *Model) TrySuggestion(s plan.Suggestion) *Move {
	g := Group{Kind: Units, Name: s.Group}
	for _, id := range s.IDs() {
		r, _ := m.monolith.Template.Resource(id)
		g.Members = append(g.Members, r)
	}
	mv := &Move{Group: g, Layer: s.Layer, before: m.now, after: m.work(s.Layout())}
	mv.compare(nil)
	return mv
}

// MakeRoom takes the further stacks and moves that bring every stack to the maximum, or as near as can be.
func (m *Model) MakeRoom() {
	m.adopt(fmt.Sprintf("bring every stack to %d", m.Max()), m.finish(plan.Propose(m.monolith, m.now.Layout, m.current, m.Max())))
}

func (p *Planner) offerRoom(s *Screen) {
	if len(p.now.broken) > 0 {
		return
	}
	largest := p.now.Largest()
	if largest.Resources > p.Max() {
		s.Body = append(s.Body,
			fmt.Sprintf("%s would have %d resources, above the maximum of %d.", largest.Stack, largest.Resources, p.Max()))
		s.Choices = append(s.Choices, Choice{
			Key: "r", Label: fmt.Sprintf("Bring every stack to %d", p.Max()), Detail: p.now.Crowding,
			Pick: func() *Screen { p.MakeRoom(); return p.Home("Made what room there is.") },
		})
	}
	s.Choices = append(s.Choices, Choice{
		Key: "n", Label: "Suggestions for more room in " + largest.Stack, Pick: func() *Screen { return p.suggestions(largest, s) },
		Detail: lines("Groups that could have a stack of their own, by what each would free."),
	})
}

func (p *Planner) suggestions(largest plan.Size, back *Screen) *Screen {
	s := &Screen{Title: "Which group of " + largest.Stack + " gets a stack of its own?", Search: true, Back: back}
	for _, suggestion := range p.now.Suggestions() {
		c := p.moveChoice(suggestion.Group, func() *Move { return p.TrySuggestion(suggestion) })
		c.Note = fmt.Sprintf("frees %d: %d → %d", suggestion.Frees, largest.Resources, largest.Resources-suggestion.Frees)
		s.Choices = append(s.Choices, c)
	}
	if len(s.Choices) == 0 {
		return p.Home("No group would free anything in " + largest.Stack + ": each needs as many links as it takes away, or cannot move.")
	}
	return s
}

func (m *Model) countIn(g Group, layer string) int {
	n := 0
	for _, r := range g.Members {
		if m.now.Layer(r.ID) == layer {
			n++
		}
	}
	return n
}

// usualLayer is the name that a new layer for this group commonly has, or "".
func (m *Model) usualLayer(g Group) string {
	name := plan.KindOf(g.Members[0].Type)
	if g.Kind == Units {
		name = g.Name
	}
	if g.Kind == Construct || m.checkName(name) != nil {
		return ""
	}
	return name
}
