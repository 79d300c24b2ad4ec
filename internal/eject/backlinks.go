package eject

import (
	"slices"
	"strings"

	"splitter/internal/phrase"
	"splitter/plan"
)

// BackLink is all that one layer needs of a later one.
type BackLink struct {
	Reader string   `json:"reader"`
	From   string   `json:"from"`
	Values []string `json:"values,omitempty"`
	// DependsOn are resources that the reader's own named in the whole template.
	DependsOn []string `json:"dependsOn,omitempty"`
}

// Text names every value, and counts the rest.
func (b BackLink) Text() string { return b.describe(strings.Join(b.Values, ", ")) }

// Summary is Text with only the first few values.
func (b BackLink) Summary() string { return b.describe(phrase.ShortList(b.Values)) }

func (b BackLink) describe(values string) string {
	if len(b.DependsOn) == 0 {
		return values
	}
	return strings.TrimPrefix(values+"; a DependsOn on "+phrase.Count(len(b.DependsOn), "resource"), "; ")
}

// needs gives what one layer needs of another, whatever their order. Its keys are the reader and the other.
type needs map[[2]string]BackLink

func (e *ejection) findNeeds() needs {
	all := needs{}
	for _, p := range e.parts {
		add := func(from string, values, dependsOn []string) {
			was := all[[2]string{p.Layer.Name, from}]
			dependsOn = slices.Compact(slices.Sorted(slices.Values(append(was.DependsOn, dependsOn...))))
			all[[2]string{p.Layer.Name, from}] = BackLink{
				Reader: p.Layer.Name, From: from, Values: append(was.Values, values...), DependsOn: dependsOn,
			}
		}
		for _, parameter := range p.Template.Parameters() {
			if link, isLink := e.names.links[parameter.Name]; isLink {
				add(link.Layer, []string{link.Reference().String()}, nil)
			} else if parameter.Name == plan.SourceIDParameter {
				add(e.Layout.SourceLayer(), []string{"the stack's id"}, nil)
			}
		}
		record, _ := plan.RecordOf(p.Template)
		for _, ids := range record.DependsOn {
			for _, id := range ids {
				add(e.Layer(id), nil, []string{id})
			}
		}
	}
	return all
}

func (all needs) backLinks(order []Step) []BackLink {
	var links []BackLink
	for i, step := range order {
		for _, later := range order[i+1:] {
			if link, isNeeded := all[[2]string{step.Layer(), later.Layer()}]; isNeeded {
				links = append(links, link)
			}
		}
	}
	return links
}

// withFewBackLinks moves one stack at a time to where the fewest values go backwards, for as long as that helps.
func (all needs) withFewBackLinks(parts []*part) []*part {
	backwards := func(earlier, later *part) int {
		return len(all[[2]string{earlier.Layer.Name, later.Layer.Name}].Values)
	}
	order := slices.Clone(parts)
	for hasMoved := true; hasMoved; {
		hasMoved = false
		for _, p := range parts {
			at := slices.Index(order, p)
			order = slices.Delete(order, at, at+1)
			// costs gives, for each place, how many more go backwards than with the stack in the first.
			costs := []int{0}
			for i, other := range order {
				costs = append(costs, costs[i]+backwards(other, p)-backwards(p, other))
			}
			if best := slices.Index(costs, slices.Min(costs)); costs[best] < costs[at] {
				at, hasMoved = best, true
			}
			order = slices.Insert(order, at, p)
		}
	}
	return order
}
