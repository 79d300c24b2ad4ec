package plan

import (
	"fmt"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/phrase"
)

// Size is how many resources CloudFormation counts in one stack: links and the tombstone too.
type Size struct {
	Stack     string `json:"stack"`
	Resources int    `json:"resources"`
}

// Largest gives the stack with the most resources.
func (p *Placement) Largest() Size {
	var largest Size
	t := p.tally()
	for stack, count := range t.stacks {
		if t.load(stack) > largest.Resources {
			largest = Size{p.Layout.StackName(p.Monolith.Name(), count.layer), t.load(stack)}
		}
	}
	return largest
}

// Before gives the size of each layer's stack before the run.
func (p *Placement) Before() map[string]int {
	t := newTally(p.Monolith, p.Layout.SourceLayer())
	for i, r := range p.Monolith.Template.Resources() {
		if layer, outside := p.current[r.ID]; outside {
			t.move(i, t.stackOf(layer))
		}
	}
	sizes := map[string]int{}
	for stack, count := range t.stacks {
		sizes[count.layer] = t.load(stack)
	}
	return sizes
}

// Crowding describes each stack that is above the maximum, with what fills it, and each that is near another quota.
func (r *Result) Crowding() []string {
	var notes []string
	limit := r.Layout.maximum()
	for _, s := range r.Stacks {
		for _, usage := range Quotas(s.Template, r.generatedIn(s)) {
			switch isResources := usage.What == "resources"; {
			case usage.Used > usage.Limit && !isResources:
			case isResources && usage.Used > limit:
				notes = append(notes,
					fmt.Sprintf("%s has %d resources, above the maximum of %d. %s", s.Name, usage.Used, limit, r.whatFills(s, limit)))
			case !isResources && 10*usage.Used >= 9*usage.Limit:
				notes = append(notes,
					fmt.Sprintf("%s is near another quota: it has %d of %d %s.", s.Name, usage.Used, usage.Limit, usage.What))
			}
		}
	}
	return notes
}

// whatFills says how to bring a stack to the maximum, or else what keeps its resources there.
func (r *Result) whatFills(s Stack, limit int) string {
	search := newSearch(r.namingUnits(limit))
	home := search.now.stackOf(s.Layer.Name)
	if best := search.relieve(home); best.load(home) < search.now.load(home) {
		return fmt.Sprintf("To bring it to %d, run plan with --max %d.", max(limit, best.load(home)), limit)
	}
	reasons := map[string]int{}
	for _, i := range search.residents(search.now.tally, home) {
		reasons[r.whyKept(search, i)]++
	}
	reasons["are links for other stacks"], reasons["are made by a transform"] = search.now.stacks[home].links, r.generatedIn(s)
	var parts []string
	for _, reason := range commonestFirst(reasons) {
		if reasons[reason] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", reasons[reason], reason))
		}
	}
	why := "No move frees more: " + phrase.ShortList(parts) + "."
	if s.Layer.Source && r.Layout.SAM == "" && len(r.current) > 0 && InSAMForm(r.Monolith.Template) {
		why += fmt.Sprintf(" To move what SAM makes, run plan with --max %d.", limit)
	}
	return why
}

// whyKept words a reason so that many resources share it.
func (r *Result) whyKept(s *search, i int) string {
	resource := s.g.resources[i]
	switch why := r.Monolith.Immovable(resource); {
	case r.Layout.keepsPin(resource.ID):
		return "are listed under resources in the layout"
	case IsServerless(resource.Type):
		return "are for the SAM transform"
	case catalog.IsCustom(resource.Type):
		return "are custom resources"
	case r.Monolith.bound[resource.ID] != "":
		return "work only in the source (splitter inspect says why)"
	case strings.HasSuffix(why, " cannot be imported"):
		return "cannot be imported (" + resource.Type + ")"
	case why != "":
		return "cannot move (" + why + ")"
	case s.parameterExcess(s.now.tally, s.now.at[i], parameterAllowance) > 0:
		return "would need more parameters than the stack has left"
	}
	return "stay with those, or would need as many links as they free"
}
