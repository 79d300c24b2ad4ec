package plan

import (
	"slices"

	"splitter/internal/cfn"
)

// InSAMForm reports whether a template has something for SAM's translator to expand.
func InSAMForm(t *cfn.Template) bool {
	if !t.HasTransform(cfn.Serverless) {
		return false
	}
	// A resource may be inside a loop.
	return t.Section("Resources").Contains(func(n *cfn.Node) bool {
		typeName := n.Get("Type").Scalar()
		hasConnectors := typeName != "" && n.Get("Connectors") != nil
		return hasConnectors || IsServerless(typeName) && !IsFromRepository(n)
	})
}

// IsFromRepository recognises an application that only AWS can fetch (F66). It is one resource in either form.
func IsFromRepository(resource *cfn.Node) bool {
	return resource.Get("Type").Scalar() == "AWS::Serverless::Application" && resource.Get("Properties", "Location", "ApplicationId") != nil
}

// WithSAM gives a copy of the layout that holds SAM templates in the given form.
func (l *Layout) WithSAM(form string, features []string) *Layout {
	c := l.Clone()
	c.SAM, c.SAMFeatures = form, features
	return c
}

// MayExpand reports whether a proposal may take the expanded form in place of the SAM form. asked and limit are what
// Propose was given. An environment that is split already changes its form only when a limit is given.
func (p *Placement) MayExpand(asked *Layout, limit int) bool {
	isOpen := limit > 0 || asked.asksForRoom() && len(p.current) == 0
	return isOpen && asked.SAM == "" && InSAMForm(p.Monolith.Template)
}

// IsCrowdedBySAM reports whether a proposal leaves the source above the maximum, or gets it there only by taking
// their log groups and alarms from SAM's functions, which cannot follow.
func (p *Placement) IsCrowdedBySAM(asked *Layout) bool {
	if p.tally().load(sourceStack) > p.Layout.maximum() {
		return true
	}
	g := p.Monolith.graph()
	before, _ := Place(p.Monolith, asked.withMax(p.Layout.Max), p.current)
	return slices.ContainsFunc(g.byName, func(i int) bool {
		id := g.resources[i].ID
		return IsServerless(g.resources[g.head[i]].Type) && p.Leaves(id) && !before.Leaves(id)
	})
}
