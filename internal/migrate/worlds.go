package migrate

import (
	"fmt"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/internal/stackconfig"
	"splitter/plan"
	"splitter/runbook"
)

func (survey *Survey) worldBefore(p *runbook.Plan, layout *plan.Layout) (runbook.World, error) {
	world := runbook.World{Links: survey.Links}
	for i, deployed := range survey.Stacks {
		t, err := deployed.Template.Expand(p.Environment())
		if err != nil {
			return world, cfn.InFile("the template of "+deployed.Name, err)
		}
		if i == 0 {
			deployed.Layer = layout.SourceLayer()
		}
		world.Stacks = append(world.Stacks, runbook.Stack{
			Name: deployed.Name, Layer: deployed.Layer, ID: deployed.ID, State: p.Keep(t), Settings: deployed.Settings,
		})
	}
	return world, nil
}

// worldAfter is the world of a result. A stack that the result leaves as it is keeps its very text.
func (survey *Survey) worldAfter(p *runbook.Plan, result *plan.Result) runbook.World {
	world := runbook.World{Links: result.Links}
	for _, final := range result.Stacks {
		from, exists := p.From.Stack(final.Name)
		settings, isOursToProtect := survey.settings(final), true
		deployed, err := p.Template(from.State.Template)
		if exists = exists && err == nil; exists {
			final.Template = plan.WithMemoryOf(deployed, final.Template)
			isOursToProtect = !from.Settings.TerminationProtection || plan.Stack{Layer: final.Layer, Template: deployed}.OwnsProtection()
		}
		if settings.TerminationProtection && isOursToProtect {
			final.Template = final.WithOwnProtection()
		}
		if !exists || !runbook.SameTemplate(deployed, final.Template) || !plan.HaveSameTargets(deployed, final.Template) {
			from.State = p.Keep(final.Template)
		}
		world.Stacks = append(world.Stacks, runbook.Stack{Name: final.Name, Layer: final.Layer.Name, State: from.State, Settings: settings})
	}
	return world
}

// settings are a stack's own if it exists, and otherwise the source's.
func (survey *Survey) settings(final plan.Stack) stack.Settings {
	i := slices.IndexFunc(survey.Stacks, func(d session.Deployed) bool { return d.Name == final.Name })
	settings := survey.Stacks[max(i, 0)].Settings
	settings.Policy = stackconfig.PolicyFor(settings.Policy, survey.Monolith.Template, final.Template)
	if i < 0 {
		return session.TargetSettings(settings, final)
	}
	// Protection that someone has turned off since a stack got its data stays off.
	isFirstSplit := len(survey.Stacks) == 1
	isNewToData := isFirstSplit || !plan.HoldsDataStore(survey.Stacks[i].Template)
	if plan.HoldsDataStore(final.Template) && isNewToData {
		settings.TerminationProtection = true
	}
	return settings
}

func (survey *Survey) resources(placement *plan.Placement) ([]runbook.Resource, error) {
	m, layout := survey.Monolith, placement.Layout
	var resources []runbook.Resource
	for _, r := range m.Template.Resources() {
		resource := runbook.Resource{
			ID: r.ID, Type: r.Type, Path: r.Path(), Spot: placement.Spots[r.ID],
			From: m.Name(), To: layout.StackName(m.Name(), placement.Layer(r.ID)),
			Stateful: catalog.HoldsData(r.Type), Absent: !m.Exists(r.ID),
		}
		for _, deployed := range survey.Stacks[1:] {
			if deployed.Template.Has(r.ID) {
				resource.From = deployed.Name
			}
		}
		if resource.Moves() && m.Recreates(layout, r) {
			resource.Recreate = plan.RecreationOrder(r)
		}
		if resource.Moves() {
			if why := m.Immovable(r); why != "" {
				return nil, fmt.Errorf("%s cannot leave %s: %s\n  Keep that stack's layer in the layout", r.ID, resource.From, why)
			}
			sources, err := m.Identify(r)
			if err != nil {
				return nil, fmt.Errorf("identify %s: %w", r.ID, err)
			}
			// Only of what moves: the name of a resource that stays may be made from a secret.
			resource.PhysicalID = m.Deployed[r.ID].PhysicalID
			for _, source := range sources {
				resource.Identifier = append(resource.Identifier, runbook.Key{
					Name: source.Key, Value: source.Value, Property: source.Property, Attribute: source.Attribute,
				})
			}
		}
		resources = append(resources, resource)
	}
	return resources, nil
}
