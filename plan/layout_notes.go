package plan

import (
	"fmt"
	"maps"
	"slices"

	"splitter/internal/phrase"
)

// noteLayout points out lines of the layout that have no effect.
func (p *Placement) noteLayout() {
	l := p.Layout
	for _, id := range slices.Sorted(maps.Keys(l.Pins)) {
		if !p.Monolith.Template.Has(id) {
			p.Notes = append(p.Notes, fmt.Sprintf("%s%s is listed, but this template has no such resource.", l.at(l.Pins[id].Line), id))
		}
	}
	if l.Max > 0 {
		p.noteUnits()
	}
	if len(l.Rules) == 0 {
		return
	}
	listed := l.Named(p.Monolith.Name(), p.Monolith.Template.Resources())
	for _, rule := range l.Rules {
		overruled := 0
		for _, r := range p.Monolith.Template.Resources() {
			// A name under the source only records that the unit is not new.
			layer := listed[r.ID]
			binds := l.Pins[r.ID].Layer != "" || layer != "" && layer != l.SourceLayer()
			if binds && layer != rule.Layer && p.Monolith.Matcher(rule)(r) {
				overruled++
			}
		}
		if overruled > 0 && rule.Line > 0 {
			p.Notes = append(p.Notes, fmt.Sprintf("%sthe rule for %s also matches %d listed under another layer; the list counts.",
				l.at(rule.Line), rule.Layer, overruled))
		}
	}
}

func (p *Placement) noteUnits() {
	l := p.Layout
	idle := slices.DeleteFunc(l.idleUnits(p.Monolith, l.mentions(p.Monolith)), func(name string) bool {
		return l.Units[name].Layer == l.SourceLayer()
	})
	if len(idle) > 0 {
		p.Notes = append(p.Notes,
			fmt.Sprintf("%sthis template has no unit called %s.", l.at(l.Units[idle[0]].Line), phrase.ShortList(idle)))
	}
}
