package planner

import (
	"fmt"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/phrase"
	"splitter/internal/ui"
	"splitter/plan"
)

// describe tells what a move would do: the sum of it first, then each resource and link.
func (mv *Move) describe() []string {
	var blocked, dragged ui.Reasons
	for _, shift := range mv.Blocked {
		blocked.Add(shift.ID, shift.Why)
	}
	switch {
	case !mv.Possible() && len(blocked) == 0:
		return []string{"Already in " + mv.Layer + "."}
	case !mv.Possible():
		return append([]string{"This cannot be done:"}, reasonLines(blocked)...)
	}
	for _, shift := range mv.Dragged {
		dragged.Add(shift.ID, "to "+shift.To+", as "+shift.Why)
	}
	text := append([]string{mv.summary(), mv.loads()}, mv.warnings()...)
	section := func(heading string, items []string) {
		if len(items) > 0 {
			text = append(append(text, heading), items...)
		}
	}
	section("Dragged along:", reasonLines(dragged))
	section("Cannot go:", reasonLines(blocked))
	section("New links:", linkLines(mv.LinksAdded))
	section("Links no longer needed:", linkLines(mv.LinksDropped))
	return text
}

func (mv *Move) summary() string {
	text := "Moves " + phrase.Count(len(mv.Moved), "resource")
	if len(mv.Blocked) > 0 {
		text += fmt.Sprintf(" (%d cannot go)", len(mv.Blocked))
	}
	if len(mv.Dragged) == 0 {
		text += ", drags nothing along"
	} else {
		text += fmt.Sprintf(", drags %d along", len(mv.Dragged))
	}
	text += ", adds " + phrase.Count(len(mv.LinksAdded), "link")
	if len(mv.LinksDropped) > 0 {
		text += fmt.Sprintf(" and drops %d", len(mv.LinksDropped))
	}
	return text + "."
}

func (mv *Move) loads() string {
	var changes []string
	for _, layer := range mv.after.Layout.Layers {
		if before, after := mv.before.load(layer.Name), mv.after.load(layer.Name); before != after || layer.Source {
			changes = append(changes, fmt.Sprintf("%s %d → %d", layer.Name, before, after))
		}
	}
	return "Quota used, links included: " + strings.Join(changes, ", ") + "."
}

func (mv *Move) warnings() []string {
	var text, stores []string
	for _, problem := range mv.after.CheckQuotas() {
		text = append(text, "Too large: "+problem.What+".")
	}
	for _, shift := range mv.Dragged {
		if r, _ := mv.after.Monolith.Template.Resource(shift.ID); catalog.DataStore(r.Type) {
			stores = append(stores, r.ID)
		}
	}
	if len(stores) > 0 {
		text = append(text, "Mind: it drags along "+phrase.Count(len(stores), "data store")+", such as "+stores[0]+".")
	}
	if mv.Rule {
		text = append(text, "A rule will send later resources of this "+string(mv.Group.Kind)+" to "+mv.Layer+" too.")
	}
	return text
}

// reasonLines gives each reason once. The resources that this leaves unnamed follow at the end.
func reasonLines(reasons ui.Reasons) []string {
	var text, unnamed []string
	for _, reason := range reasons {
		text = append(text, "  "+reason.String())
		for _, id := range reason.Unnamed() {
			unnamed = append(unnamed, "  "+id+": as "+reason.IDs[0])
		}
	}
	return append(text, unnamed...)
}

func linkLines(links []plan.Link) []string {
	var text []string
	for _, link := range links {
		line := fmt.Sprintf("  %s: %s → %s", link.Reference(), link.Layer, strings.Join(link.Readers, ", "))
		if link.Back {
			line += " (a back link)"
		}
		text = append(text, line)
	}
	return text
}
