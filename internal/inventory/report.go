package inventory

import (
	"fmt"
	"maps"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/plan"
)

// Report tells how a stack came by its resources.
type Report struct {
	Name string `json:"name"`
	// Resources counts the whole, without the links and the tombstone of a split.
	Resources  int  `json:"resources"`
	LowerBound bool `json:"lowerBound"`
	// Generated counts what transforms are known to add, and Absent what a false condition leaves out.
	Generated int `json:"generated"`
	Absent    int `json:"absent"`
	// Split is set when the layers are deployed stacks. Otherwise they are a proposal.
	Split      bool        `json:"split"`
	Stacks     []Size      `json:"stacks"`
	Types      []Tally     `json:"types"`
	Layers     []Tally     `json:"layers"`
	Constructs []Construct `json:"constructs"`
	Exposed    []Exposed   `json:"withoutRetain"`
	Immovable  []Immovable `json:"immovable"`
	Savings    []Saving    `json:"savings"`
	CDK        *CDK        `json:"cdk,omitempty"`
	Notes      []string    `json:"notes,omitempty"`
}

// Immovable is a resource that no layout can take out of the source by import.
type Immovable struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Why  string `json:"why"`
}

// Take makes the inventory of a monolith that the given stacks hold. current gives the layers of one
// that is split already, and is nil otherwise.
func Take(m *plan.Monolith, stacks []Stack, layout *plan.Layout, current map[string]string) Report {
	declared, whole := m.Template.Resources(), m.Transformed().Resources()
	report := Report{
		Name: stacks[0].Name, Resources: plan.Count(m.Transformed()), Generated: m.Generated(), Split: len(stacks) > 1,
		Types: ByType(whole), Constructs: []Construct{}, Exposed: []Exposed{}, Immovable: []Immovable{}, Savings: Savings(whole),
	}
	for _, s := range stacks {
		size := s.Size()
		report.LowerBound = report.LowerBound || size.LowerBound
		report.Stacks, report.Exposed = append(report.Stacks, size), append(report.Exposed, s.Exposed()...)
	}
	report.countLayers(m, whole, layout, current)
	for _, c := range Constructs(declared) {
		if c.Depth == 1 {
			report.Constructs = append(report.Constructs, c)
		}
	}
	for _, r := range declared {
		if !m.Exists(r.ID) {
			report.Absent++
		}
		if why := m.Immovable(r); why != "" {
			report.Immovable = append(report.Immovable, Immovable{r.ID, r.Type, why})
		}
		if analytics := r.Properties().Get("Analytics"); r.Type == catalog.CDKMetadata && analytics != nil {
			var err error
			if report.CDK, err = DecodeAnalytics(analytics.Scalar()); err != nil {
				report.Notes = append(report.Notes, fmt.Sprintf("The Analytics of %s cannot be read: %v.", r.ID, err))
			}
		}
	}
	return report
}

func (report *Report) countLayers(m *plan.Monolith, whole []cfn.Resource, layout *plan.Layout, current map[string]string) {
	layerOf := func(r cfn.Resource) string {
		if layer := current[r.ID]; layer != "" {
			return layer
		}
		return layout.SourceLayer()
	}
	if !report.Split {
		placement, err := plan.Propose(m, layout, nil, 0)
		if err != nil {
			report.Notes = append(report.Notes,
				"Part of the layout cannot hold, so the layers are the nearest that can. Run splitter plan to see why.")
		}
		layout, layerOf = placement.Layout, func(r cfn.Resource) string { return placement.Layer(r.ID) }
	}
	report.Layers, layout = Tallies(whole, layerOf), layout.WithFurther(slices.Collect(maps.Values(current)))
	slices.SortStableFunc(report.Layers, func(a, b Tally) int { return layout.Index(a.Name) - layout.Index(b.Name) })
}
