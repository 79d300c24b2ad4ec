package planner

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"splitter/internal/inventory"
	"splitter/internal/phrase"
	"splitter/internal/ui"
)

func (p *Planner) chooseGroup(back *Screen) *Screen {
	// A service of one type would only repeat that type.
	groups := slices.DeleteFunc(slices.Clone(p.Groups()), func(g Group) bool {
		return g.Kind == Service && len(inventory.ByType(g.Members)) == 1
	})
	return p.groupList("Move what? A type, a service, a construct, a group or a resource", groups, back)
}

func (p *Planner) groupList(title string, groups []Group, back *Screen) *Screen {
	s := &Screen{Title: title, Search: true, Back: back}
	s.All = func(filter string, matches []*Choice) *Choice {
		all := Group{Kind: Matches, Name: fmt.Sprintf("all that match %q", filter)}
		for _, match := range matches {
			if r, isResource := p.monolith.Template.Resource(match.resource); isResource {
				all.Members = append(all.Members, r)
			}
		}
		if len(all.Members) < 2 {
			return nil
		}
		return new(p.groupChoice(all, s))
	}
	for _, g := range groups {
		s.Choices = append(s.Choices, p.groupChoice(g, s))
	}
	return s
}

func (p *Planner) groupChoice(g Group, back *Screen) Choice {
	c := Choice{Label: g.Name, Detail: func() []string { return p.describeGroup(g) }, Pick: func() *Screen {
		return p.chooseLayer(g, back)
	}}
	if r := g.Members[0]; g.Kind == Resource {
		c.Note, c.Words, c.resource = ui.ShortType(r.Type)+" in "+p.now.Layer(r.ID), r.Type+" "+r.Path(), r.ID
	} else {
		c.Note = fmt.Sprintf("%s %4d", g.Kind, len(g.Members))
	}
	return c
}

func (p *Planner) describeGroup(g Group) []string {
	if r := g.Members[0]; g.Kind == Resource {
		text := []string{r.ID + ", " + r.Type + ", is in " + p.now.Layer(r.ID) + "."}
		if spot := p.now.Spots[r.ID]; spot.Why != "" {
			text = append(text, "It would be in "+spot.Wanted+", but "+spot.Why+".")
		} else if why := p.monolith.Immovable(r); why != "" {
			text = append(text, "It cannot move: "+why+".")
		}
		if r.Path() != "" {
			text = append(text, "Construct: "+r.Path())
		}
		return text
	}
	var where []string
	for _, layer := range p.now.Layout.Layers {
		if n := p.countIn(g, layer.Name); n > 0 {
			where = append(where, fmt.Sprintf("%d in %s", n, layer.Name))
		}
	}
	text := []string{phrase.Count(len(g.Members), "resource") + ": " + strings.Join(where, ", ") + "."}
	if g.Kind != Type {
		text = append(text, ui.Makeup(inventory.ByType(g.Members), 65)+".")
	}
	for _, r := range g.Members {
		text = append(text, "  "+r.ID+", in "+p.now.Layer(r.ID))
	}
	return text
}

func (p *Planner) chooseLayer(g Group, back *Screen) *Screen {
	s := &Screen{Title: "Move " + g.title() + " to which layer?", Back: back}
	most := 0
	for i, layer := range p.now.Layout.Layers {
		c := p.moveChoice(layer.Name, func() *Move { return p.Try(g, layer.Name) })
		if n := p.countIn(g, layer.Name); n > 0 {
			c.Note = fmt.Sprintf("%d here now", n)
			if n > most {
				// The cursor starts where one Enter too many does least.
				s.cursor, most = i, n
			}
		}
		s.Choices = append(s.Choices, c)
	}
	s.Choices = append(s.Choices, Choice{
		Key: "n", Label: "A new layer…", Detail: lines("Name it, then choose its place in the deploy order."),
		Pick: func() *Screen {
			return p.nameLayer(p.usualLayer(g), s, func(name string, at int, label string) Choice {
				return p.moveChoice(label, func() *Move {
					// The name has passed the same check already.
					mv, _ := p.TryNew(g, name, at)
					return mv
				})
			})
		},
	})
	return s
}

// moveChoice shows what a move would do, and makes it when picked if it can be made.
func (p *Planner) moveChoice(label string, try func() *Move) Choice {
	try = sync.OnceValue(try)
	return Choice{Label: label, Detail: func() []string { return try().describe() }, Pick: func() *Screen { return p.carryOut(try()) }}
}

func (p *Planner) carryOut(mv *Move) *Screen {
	if !mv.Possible() {
		return nil
	}
	p.Apply(mv)
	news := "Moved " + phrase.Count(len(mv.Moved), "resource") + " to " + mv.Layer
	if len(mv.Dragged) > 0 {
		news += fmt.Sprintf(", and %d more had to follow", len(mv.Dragged))
	}
	if len(mv.Blocked) > 0 {
		news += fmt.Sprintf("; %d could not go", len(mv.Blocked))
	}
	return p.Home(news + ".")
}

func (g Group) title() string {
	if g.Kind == Resource {
		return g.Name
	}
	return fmt.Sprintf("%s (%d)", g.Name, len(g.Members))
}
