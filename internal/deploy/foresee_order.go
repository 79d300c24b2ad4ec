package deploy

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/plan"
)

// wavesOfOneEach gives an order in which each stack has one operation, if there is one.
func (d *deployment) wavesOfOneEach(p *passes.Plan) ([][]string, bool) {
	if p.TakesOnePassEach() {
		return p.Waves(), true
	}
	// A link may go before its readers have moved on, since they keep the value that they have read.
	// So may last release's function version, once its own stack has let go of it. Both are left out of the order, as if they stayed.
	world := *d.world
	world.Stacks = nil
	for _, s := range d.world.Stacks {
		world.Stacks = append(world.Stacks, withOldSnapshots(*withOutgoingLinks(p, *s)))
	}
	relaxed, err := passes.NewPlan(&world)
	if err != nil || !relaxed.TakesOnePassEach() {
		return nil, false
	}
	var onlyDrop []string
	for _, s := range world.Stacks {
		if p.HasWork(s.Name) && !relaxed.HasWork(s.Name) {
			onlyDrop = append(onlyDrop, s.Name)
		}
	}
	return append(relaxed.Waves(), onlyDrop), true
}

func whyMoreThanOne(p *passes.Plan) string {
	order := slices.Concat(p.Waves()...)
	for i, name := range order {
		if slices.Contains(order[:i], name) {
			return name + " needs more than one operation, with other stacks between them"
		}
	}
	return "a stack needs more than one operation: to keep a replaced resource for its readers, to take one back, or to mend a link"
}

// withOutgoingLinks has a stack keep each link that it would drop while the producer stays.
func withOutgoingLinks(p *passes.Plan, s passes.Stack) *passes.Stack {
	if s.Deployed == nil || s.Wanted == nil {
		return &s
	}
	wanted := *s.Wanted
	for _, r := range s.Deployed.Template.Resources() {
		if !plan.IsLink(r.ID) || wanted.Template.Has(r.ID) || !wanted.Template.Has(plan.LinkProducer(r)) {
			continue
		}
		isStillValid := p.Impact.Change(impact.Place{Stack: s.Name, LogicalID: plan.LinkProducer(r)}).Action != impact.Remove
		if isStillValid && r.Node.Get("Condition") == nil {
			wanted.Template = wanted.Template.WithEntry("Resources", r.ID, r.Node)
		}
	}
	s.Wanted = &wanted
	return &s
}

// withOldSnapshots has a stack keep each function version or API deployment that it would drop, and that no other stack reads.
func withOldSnapshots(s passes.Stack) *passes.Stack {
	if s.Deployed == nil || s.Wanted == nil {
		return &s
	}
	wanted, deployed := *s.Wanted, s.Deployed.Template
	isLinked := map[string]bool{}
	for _, r := range deployed.Resources() {
		if plan.IsLink(r.ID) {
			isLinked[plan.LinkProducer(r)] = true
		}
	}
	isGone := func(name string) bool {
		_, isParameter := wanted.Template.Parameter(name)
		return !isParameter && !wanted.Template.Has(name) && !strings.HasPrefix(name, "AWS::")
	}
	for _, r := range deployed.Resources() {
		isDropped := catalog.IsSnapshot(r.Type) && !wanted.Template.Has(r.ID) && r.Node.Get("Condition") == nil
		if isDropped && !isLinked[r.ID] && !slices.ContainsFunc(cfn.Names(r.Node), isGone) {
			wanted.Template = wanted.Template.WithEntry("Resources", r.ID, r.Node)
		}
	}
	s.Wanted = &wanted
	return &s
}

// steps keeps the layout's order, but for the stacks that the waves put otherwise.
func (d *deployment) steps(waves [][]string) []Step {
	after := map[string][]string{}
	for i, wave := range waves {
		for _, name := range wave {
			after[name] = slices.Concat(waves[:i]...)
		}
	}
	byName := map[string]Step{}
	for _, final := range d.result.Stacks {
		_, hasWork := after[final.Name]
		if s := d.world.Stack(final.Name); s != nil && s.Deployed != nil {
			final.Template = plan.WithMemoryOf(s.Deployed.Template, final.Template)
			// A record alone is not stored (F7), so it would show as a difference for good.
			if _, hasRecord := plan.RecordOf(s.Deployed.Template); !hasRecord && !hasWork {
				final.Template = final.Template.WithEntry("Metadata", plan.Reserved, nil)
			}
		}
		if s := d.world.Stack(final.Name); hasWork && d.isOursToProtect(s) {
			final.Template = final.WithOwnProtection()
		}
		byName[final.Name] = Step{Stack: final, HasWork: hasWork, After: after[final.Name]}
	}
	var steps []Step
	working := slices.Concat(waves...)
	for _, final := range d.result.Stacks {
		step := byName[final.Name]
		if step.HasWork {
			step, working = byName[working[0]], working[1:]
		}
		steps = append(steps, step)
	}
	return steps
}
