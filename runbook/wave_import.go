package runbook

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/plan"
)

// maxImports is the most that one change set can import (F15).
const maxImports = 200

// batches orders the live arrivals so that each import reads only what is there by then.
func (r *route) batches(l *leg) [][]cfn.Resource {
	if len(l.arriving) == 0 {
		return nil
	}
	arriving := set(l.arriving)
	ordered, err := l.final.WithRoot(cfn.NewMap(cfn.Pair("Resources", l.final.Section("Resources").Filter(
		func(f cfn.Field) bool { return arriving[f.Key] && !r.absent[f.Key] })))).Ordered()
	if err != nil {
		r.problems.Add("Keep those resources in the source.", "%s cannot be imported into: %v", l.name, err)
	}
	return slices.Collect(slices.Chunk(ordered, maxImports))
}

// withBatch adds resources for import, always retained, so that a failed import deletes nothing (F23).
func (r *route) withBatch(l *leg, base *cfn.Template, batch []cfn.Resource) (*cfn.Template, []Adoption) {
	d, eval := newDraft(base), cfn.NewEvaluator(l.final, r.Environment())
	missing := map[string]bool{}
	for _, id := range l.arriving {
		missing[id] = r.absent[id]
	}
	var imports []Adoption
	for _, resource := range batch {
		d.set(resource.ID, plan.Retained(withoutAbsent(resource.Node, missing, eval), plan.Policies()...))
		adoption := r.resources[resource.ID].Adoption()
		if plan.IsLink(resource.ID) {
			adoption = Adoption{resource.ID, resource.Type, []Key{{Name: "Name", Value: resource.Properties().Get("Name").Scalar()}}}
		}
		imports = append(imports, adoption)
	}
	return d.finish(l.final), imports
}

// rehearse tries a stack's first import while the resources still have their owner.
func (r *route) rehearse(l *leg) {
	batches := r.batches(l)
	if len(batches) == 0 || len(r.unowned) > 0 || l.now.IsTransformed() {
		return
	}
	t, imports := r.withBatch(l, l.now, batches[0])
	for _, p := range t.Parameters() {
		// The link may not exist yet.
		if _, declared := l.now.Parameter(p.Name); !declared && strings.HasPrefix(p.Name, plan.ReadPrefix) {
			t = t.Plain(p.Name)
		}
	}
	step := r.step(l, wavePrepare, OpRehearse, "Try the import, which must be refused only because the resources have an owner", t)
	step.Imports = imports
	r.steps = append(r.steps, step)
}

func (r *route) adopt(l *leg) {
	for _, batch := range r.batches(l) {
		t, imports := r.withBatch(l, l.now, batch)
		step := r.step(l, waveImport, OpImport, "Import "+phrase.Count(len(batch), "resource"), t)
		step.Imports = imports
		if t.IsTransformed() {
			step.After.Adopted = slices.Clone(l.state.Adopted)
			for _, resource := range batch {
				step.After.Adopted = append(step.After.Adopted, resource.ID)
			}
			step.Additions = r.Keep(additions(t.Plain(r.Held...), step.After.Adopted)).Template
		}
		r.advance(l, step, t)
	}
}

// additions is the part of a template that an import adds to the processed form.
func additions(t *cfn.Template, adopted []string) *cfn.Template {
	ids := set(adopted)
	d := newDraft(cfn.New(cfn.NewMap(), cfn.JSON))
	for _, resource := range t.Resources() {
		if ids[resource.ID] {
			d.set(resource.ID, resource.Node)
		}
	}
	return d.finish(t)
}
