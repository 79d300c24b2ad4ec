package review

import (
	"regexp"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/phrase"
	"splitter/plan"
	"splitter/runbook"
)

// reason says why a resource ends where it does. A plan records a reason only for one that could not go where it belongs.
func reason(p *runbook.Plan, reads readIndex, r runbook.Resource) string {
	family, _ := catalog.Preference(r.Type)
	belonging := map[string]string{
		"network": "Its type belongs with the network, which seldom changes.",
		"data":    "Its type belongs with the data stores, away from the code that is deployed often.",
		"edge":    "Its type belongs with what stands in front of the application.",
	}
	switch {
	case r.Why != "":
		return "It would belong in " + stackOf(p, r.Wanted) + ", but " + withStackNames(p, r.Why) + "."
	case family == r.Layer && belonging[family] != "":
		return belonging[family]
	case r.From == r.To:
		return "The layout leaves it where it is."
	case len(reads.neighbours[r.ID]) > 0:
		return "The layout puts it there, together with what it reads or is read by: " + phrase.ShortList(reads.neighbours[r.ID]) + "."
	}
	return "The layout puts it there."
}

// stackOf gives the stack of a layer. A plan speaks of both, and a review only of stacks.
func stackOf(p *runbook.Plan, layer string) string {
	source, _ := p.To.Stack(p.Source)
	layout := plan.Layout{Layers: []plan.Layer{{Name: source.Layer, Source: true}}}
	return layout.StackName(p.Source, layer)
}

// layerInReason matches where the planner's reasons name a layer.
var layerInReason = regexp.MustCompile(`(is in |, in )([A-Za-z0-9-]+)`)

func withStackNames(p *runbook.Plan, why string) string {
	return layerInReason.ReplaceAllStringFunc(why, func(match string) string {
		parts := layerInReason.FindStringSubmatch(match)
		for _, stack := range p.To.Stacks {
			if stack.Layer == parts[2] {
				return parts[1] + stack.Name
			}
		}
		return match
	})
}

// namedLink is a link with its layers named as stacks.
type namedLink struct {
	plan.Link
	Publisher, ReadBy string
}

func nameLinks(p *runbook.Plan, links []plan.Link) []namedLink {
	var named []namedLink
	for _, link := range links {
		var readers []string
		for _, layer := range link.Readers {
			readers = append(readers, stackOf(p, layer))
		}
		named = append(named, namedLink{link, stackOf(p, link.Layer), strings.Join(readers, ", ")})
	}
	return named
}
