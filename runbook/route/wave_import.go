package route

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/draft"
	"splitter/internal/phrase"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// batches orders the live arrivals so that each import reads only what is there by then.
func (r *route) batches(s *stackRoute) [][]cfn.Resource {
	if len(s.arriving) == 0 {
		return nil
	}
	arriving := setOf(s.arriving)
	arrivals := s.final.Section("Resources").Filter(func(f cfn.Field) bool { return arriving[f.Key] && !r.absent[f.Key] })
	ordered, err := cfn.NewEvaluator(s.final.WithResources(arrivals), r.Environment()).Ordered()
	if err != nil {
		r.problems.Add("Keep those resources in the source.", "%s cannot be imported into: %v", s.name, err)
	}
	return slices.Collect(slices.Chunk(ordered, stack.MaxImports))
}

// withBatch adds resources for import, always retained, so that a failed import deletes nothing (F23).
func (r *route) withBatch(s *stackRoute, base *cfn.Template, batch []cfn.Resource) (*cfn.Template, []runbook.PlannedImport) {
	d, eval := draft.New(base), cfn.NewEvaluator(s.final, r.Environment())
	missing := map[string]bool{}
	for _, id := range s.arriving {
		missing[id] = r.absent[id]
	}
	var imports []runbook.PlannedImport
	for _, resource := range batch {
		d.Set(resource.ID, plan.Retained(withoutAbsent(resource.Node, missing, eval), plan.Policies()...))
		planned := r.resources[resource.ID].PlannedImport()
		if plan.IsLink(resource.ID) {
			name := runbook.Key{Name: "Name", Value: plan.LinkPath(resource)}
			planned = runbook.PlannedImport{ID: resource.ID, Type: resource.Type, Identifier: []runbook.Key{name}}
		}
		imports = append(imports, planned)
	}
	return d.Finish(s.final), imports
}

// rehearse tries a stack's first import while the resources still have their owner.
func (r *route) rehearse(s *stackRoute) {
	batches := r.batches(s)
	if len(batches) == 0 || len(r.unowned) > 0 || s.now.IsTransformed() {
		return
	}
	t, imports := r.withBatch(s, s.now, batches[0])
	for _, p := range t.Parameters() {
		// The link may not exist yet.
		if _, declared := s.now.Parameter(p.Name); !declared && strings.HasPrefix(p.Name, plan.ReadPrefix) {
			t = t.Plain(p.Name)
		}
	}
	step := r.step(s, wavePrepare, runbook.OpRehearse, "Try the import, which must be refused only because the resources have an owner", t)
	step.Imports = imports
	r.steps = append(r.steps, step)
}

func (r *route) importArrivals(s *stackRoute) {
	for _, batch := range r.batches(s) {
		t, imports := r.withBatch(s, s.now, batch)
		step := r.step(s, waveImport, runbook.OpImport, "Import "+phrase.Count(len(batch), "resource"), t)
		step.Imports = imports
		if t.IsTransformed() {
			step.After.Adopted = slices.Clone(s.state.Adopted)
			for _, resource := range batch {
				step.After.Adopted = append(step.After.Adopted, resource.ID)
			}
			step.Additions = r.Keep(additions(t.Plain(r.Held...), step.After.Adopted)).Template
		}
		r.advance(s, step, t)
	}
}

// additions is the part of a template that an import adds to the processed form.
func additions(t *cfn.Template, adopted []string) *cfn.Template {
	ids := setOf(adopted)
	d := draft.New(cfn.Empty())
	for _, resource := range t.Resources() {
		if ids[resource.ID] {
			d.Set(resource.ID, resource.Node)
		}
	}
	return d.Finish(t)
}

// withoutAbsent decides each Fn::If that names a resource which does not exist, since an import's
// template may hold only resources that do (F24).
func withoutAbsent(resource *cfn.Node, absent map[string]bool, eval *cfn.Evaluator) *cfn.Node {
	var prune func(n *cfn.Node) *cfn.Node
	prune = func(n *cfn.Node) *cfn.Node {
		name, argument := n.Call()
		if name != "Fn::If" || len(argument.Elements()) != 3 || !mentions(n, absent) {
			return n.MapChildren(prune)
		}
		condition, _ := eval.Condition(argument.Items[0].Scalar())
		// If the condition is not known, the branch that names an absent resource cannot be the one taken.
		cannotBeTrue := !condition.Is(cfn.Bool) && mentions(prune(argument.Items[1]), absent)
		if condition.Scalar() == "false" || cannotBeTrue {
			return prune(argument.Items[2])
		}
		return prune(argument.Items[1])
	}
	if !mentions(resource, absent) {
		return resource
	}
	return plan.WithoutDependencies(prune(resource), func(id string) bool { return absent[id] })
}
