package passes

import (
	"errors"
	"fmt"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/deploy/schedule"
	"splitter/internal/impact"
	"splitter/internal/phrase"
	"splitter/plan"
)

// Plan is the work that is left, as it looks now.
type Plan struct {
	Impact *impact.Report
	// TakenBack are the changes that put an original in place of a new resource.
	TakenBack []impact.Change

	world    *World
	graph    *schedule.Graph
	schedule *schedule.Schedule
	stacks   map[string]*work
	// originals has the nodes of what is set aside, by logical id.
	originals map[string][]schedule.Node

	// deployedIn and wantedIn give the stack that declares each logical id.
	deployedIn, wantedIn map[string]string
	// dependents is made when first needed.
	dependents map[impact.Place][]impact.Place
}

// work is one stack's share of the graph.
type work struct {
	*Stack
	before impact.Stack
	memory Memory
	record plan.Record
	// hasRecord is false for a stack that has not been updated since a split which wrote none.
	hasRecord bool
	// producers holds what its deployed resources and outputs read.
	producers map[impact.Place]bool

	// resources has a node for each that exists on either side, and outputs for each output of either side.
	resources, outputs map[string]schedule.Node
	// setAside has a node for each original that this deploy is to settle, by its key.
	setAside map[string]schedule.Node
	// frame stands for all else that an operation brings: parameters, settings and spellings.
	frame   schedule.Node
	hasWork bool
	// inherited is what the source must remember for stacks that are about to go.
	inherited []SetAside
	// secretlyNamed are its new resources whose names are made from a secret.
	secretlyNamed []string
}

// NewPlan compares the world's stacks with what is wanted of them, and puts the differences in order.
// If there is no order, the error comes with a plan that is good only for asking about conditions and secrets.
func NewPlan(w *World) (*Plan, error) {
	p := &Plan{world: w, Impact: impact.Of(w.question()), stacks: map[string]*work{}, originals: map[string][]schedule.Node{}}
	for _, s := range w.Stacks {
		share := &work{Stack: s, memory: MemoryOf(s.deployedTemplate())}
		share.record, share.hasRecord = plan.RecordOf(s.deployedTemplate())
		if p.stacks[s.Name] = share; s.Deployed != nil {
			share.before = s.Deployed.Described()
		}
		if w.Ending != nil {
			w.Ending.prepare(share)
		}
	}
	for _, c := range p.Impact.Changes {
		// What a provider answers is no name, and its reason is all that there is to go by.
		if isNew := c.Action == impact.Create || c.Renews(); isNew && !catalog.IsCustom(c.Type) && p.Impact.After.IsSecret(c.Place, "") {
			p.stacks[c.Stack].secretlyNamed = append(p.stacks[c.Stack].secretlyNamed, c.LogicalID)
		}
	}
	p.TakenBack = slices.DeleteFunc(slices.Clone(p.Impact.Changes), func(c impact.Change) bool { return c.TakesBack == nil })
	p.deployedIn, p.wantedIn = w.holders((*Stack).deployedTemplate), w.holders((*Stack).wantedTemplate)
	p.buildGraph()
	var err error
	if p.schedule, err = p.graph.Schedule(); err != nil {
		return p, p.explain(err)
	}
	return p, nil
}

func (p *Plan) explain(err error) error {
	cycle, ok := errors.AsType[*schedule.CycleError](err)
	if !ok {
		return err
	}
	var ids []string
	for _, s := range p.stacks {
		for id, n := range s.resources {
			if slices.Contains(cycle.Nodes, n) && !s.IsOwn(id) {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return fmt.Errorf("%s depend on each other across stacks, with these parameters\n  Break the cycle, or put them in one stack",
		phrase.List(ids))
}

// each lists the stacks in the layout's order.
func (p *Plan) each() []*work {
	all := make([]*work, len(p.world.Stacks))
	for i, s := range p.world.Stacks {
		all[i] = p.stacks[s.Name]
	}
	return all
}

// HasWork reports whether a stack needs an operation, or may.
func (p *Plan) HasWork(stackName string) bool { return p.stacks[stackName].hasWork }

// Waves names the stacks of each wave, as far as they can be foreseen. One whose links turn out the
// same drops out, and setting a resource aside or taking one back adds waves.
func (p *Plan) Waves() [][]string {
	var waves [][]string
	for _, wave := range p.schedule.Waves {
		var names []string
		for _, s := range p.each() {
			if slices.Contains(wave.Stacks, s.Name) || slices.Contains(wave.Stacks, s.disposals()) {
				names = append(names, s.Name)
			}
		}
		waves = append(waves, names)
	}
	return waves
}

// Next gives the operations that can run now, side by side, and none once all is done.
func (p *Plan) Next() []*Pass {
	if preparations := p.preparations(); len(preparations) > 0 {
		return preparations
	}
	if len(p.schedule.Waves) == 0 {
		return nil
	}
	var wave []*Pass
	for _, name := range p.Waves()[0] {
		wave = append(wave, p.nextPass(p.stacks[name]))
	}
	return wave
}

// ready reports whether a node's turn has come.
func (p *Plan) ready(n schedule.Node) bool { return p.schedule.Ready(n, 0) }

func (p *Plan) isUnchanged(n schedule.Node) bool { return p.graph.Kind(n) == schedule.Unchanged }

// isFinal reports whether no creation or update runs beside a pass of the next wave, or after it.
func (p *Plan) isFinal() bool { return p.schedule.Waves[0].Final }
