package planner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/inventory"
	"splitter/plan"
)

// Kind says what the resources of a group have in common.
type Kind string

// The kinds of group.
const (
	Service   Kind = "service"
	Type      Kind = "type"
	Construct Kind = "construct"
	Resource  Kind = "resource"
)

// Group is resources that can be moved as one.
type Group struct {
	Kind    Kind
	Name    string
	Members []cfn.Resource
	// rule matches just the members, and later ones of their kind. It is nil if no rule would.
	rule *plan.Rule
}

// Groups lists all that can be moved: types, services, constructs and then single resources.
func (m *Model) Groups() []Group { return m.groups }

func groupsOf(resources []cfn.Resource) []Group {
	byType, byService := map[string][]cfn.Resource{}, map[string][]cfn.Resource{}
	for _, r := range resources {
		byType[r.Type] = append(byType[r.Type], r)
		if strings.Contains(r.Type, "::") {
			byService[serviceOf(r.Type)] = append(byService[serviceOf(r.Type)], r)
		}
	}
	var types, services, constructs, singles []Group
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		types = append(types, Group{Type, name, byType[name], &plan.Rule{Type: name}})
	}
	for _, name := range slices.Sorted(maps.Keys(byService)) {
		services = append(services, Group{Service, name, byService[name], &plan.Rule{Type: name}})
	}
	for _, c := range inventory.Constructs(resources) {
		if c.Count > 1 {
			// The stack's name is left out, since it differs between environments.
			_, below, _ := strings.Cut(c.Path, "/")
			constructs = append(constructs, Group{Construct, c.Name, c.Resources, &plan.Rule{Path: below + "/*"}})
		}
	}
	for _, r := range resources {
		singles = append(singles, Group{Kind: Resource, Name: r.ID, Members: []cfn.Resource{r}})
	}
	wholes := slices.Concat(types, services, constructs)
	slices.SortStableFunc(wholes, func(a, b Group) int {
		return cmp.Or(a.Kind.rank()-b.Kind.rank(), len(b.Members)-len(a.Members))
	})
	return append(wholes, singles...)
}

func (k Kind) rank() int { return slices.Index([]Kind{Type, Service, Construct}, k) }

// serviceOf gives the glob for a type's service, such as AWS::CloudWatch::*.
func serviceOf(typeName string) string { return typeName[:strings.LastIndex(typeName, "::")] + "::*" }

// ruleFor gives the rule that sends the group to a layer, unless it would catch others too.
func (g Group) ruleFor(layer string, all []cfn.Resource) (plan.Rule, bool) {
	if g.rule == nil {
		return plan.Rule{}, false
	}
	rule := *g.rule
	rule.Layer = layer
	matched := slices.DeleteFunc(slices.Clone(all), func(r cfn.Resource) bool { return !rule.Matches(r) })
	return rule, slices.EqualFunc(matched, g.Members, func(a, b cfn.Resource) bool { return a.ID == b.ID })
}
