package planner

import (
	"cmp"
	"fmt"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/inventory"
	"splitter/internal/phrase"
)

func (p *Planner) layers(back *Screen) *Screen {
	s := &Screen{Title: "Layers, in deploy order", Back: back}
	for i, layer := range p.now.Layout.Layers {
		held := slices.DeleteFunc(slices.Clone(p.monolith.Template.Resources()), func(r cfn.Resource) bool {
			return p.now.Layer(r.ID) != layer.Name
		})
		var types []string
		for _, t := range inventory.ByType(held) {
			types = append(types, fmt.Sprintf("%d × %s", t.Count, t.Name))
		}
		s.Choices = append(s.Choices, Choice{
			Key: digit(i), Label: layer.Name, Note: phrase.Count(len(held), "resource"), Detail: lines(types...),
			Pick: func() *Screen { return p.layer(layer.Name, s) },
		})
	}
	s.Choices = append(s.Choices,
		Choice{Key: "n", Label: "A new layer…", Detail: lines("A layer gets a stack once something is moved to it."), Pick: func() *Screen {
			return p.nameLayer("", s, func(name string, at int, label string) Choice {
				return Choice{Label: label,
					Detail: lines("It reads from the layers before it. A read from a later layer is a back link."), Pick: func() *Screen {
						if err := p.AddLayer(name, at); err != nil {
							return p.Home(err.Error())
						}
						return p.Home("Added the layer " + name + ".")
					}}
			})
		}})
	return s
}

// digit is the key of the i-th layer, or "" past the ninth.
func digit(i int) string {
	if i >= 9 {
		return ""
	}
	return fmt.Sprint(i + 1)
}

func (p *Planner) layer(name string, back *Screen) *Screen {
	s := &Screen{Title: "The layer " + name + ", stack " + p.now.Layout.StackName(p.monolith.Name(), name), Back: back}
	rename := Choice{Key: "r", Label: "Rename it", Detail: lines("It keeps its resources and its rules."), Pick: func() *Screen {
		return &Screen{Title: "Rename " + name, Back: s, Answer: func(text string) (*Screen, error) {
			if err := p.Rename(name, text); err != nil {
				return nil, err
			}
			return p.Home("Renamed " + name + " to " + text + "."), nil
		}}
	}}
	if p.Deployed(name) {
		rename.Pick, rename.Detail = nil, lines("This cannot be done: the layer is deployed, "+
			"and a stack cannot be renamed. Add a layer and move the resources to it.")
	}
	s.Choices = []Choice{{Key: "l", Label: "List its resources", Pick: func() *Screen {
		return p.groupList("In "+name, p.singles(func(id string) bool { return p.now.Layer(id) == name }), s)
	}}, rename}
	return s
}

// nameLayer asks for a new layer's name and then for its place, latest first. place makes the choice
// for each.
func (p *Planner) nameLayer(usual string, back *Screen, place func(name string, at int, label string) Choice) *Screen {
	s := &Screen{Title: "Name the new layer", Back: back, Body: []string{"Its stack will be " + p.monolith.Name() + "-<name>."}}
	if usual != "" {
		s.Body = append(s.Body, "Enter alone calls it "+usual+".")
	}
	s.Answer = func(text string) (*Screen, error) {
		name := cmp.Or(text, usual)
		if err := p.checkName(name); err != nil {
			return nil, err
		}
		order, layers := &Screen{Title: "Where does " + name + " go in the deploy order?", Back: s}, p.now.Layout.Layers
		for at := len(layers); at > 0; at-- {
			order.Choices = append(order.Choices, place(name, at, "After "+layers[at-1].Name))
		}
		order.Choices = append(order.Choices, place(name, 0, "First"))
		return order, nil
	}
	return s
}
