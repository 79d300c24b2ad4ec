package runbook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/plan"
)

// The waves, before those with nothing to do are left out. A first split needs five.
const (
	waveRetain = iota + 1
	wavePrepare
	waveOrphan
	waveImport
	waveSettle
	waveFinish
	waveRecreate
	// A rollback first makes anew, in their old places, the resources that were recreated.
	waveUndoRecreate = -10
)

// maxImports is the most that one change set can import (F15).
const maxImports = 200

// retain protects what will leave or be rewritten, and adds outputs for the values to be learned.
func (r *route) retain(l *leg, probes []cfn.Field) {
	if l.now == nil {
		return
	}
	var guards []string
	if l.final != nil {
		guards = guarded(l.now, l.final)
	}
	if len(l.leaving)+len(guards)+len(probes) == 0 {
		return
	}
	own := l.now.Section("Outputs").Filter(func(f cfn.Field) bool { return !strings.HasPrefix(f.Key, plan.Reserved) })
	room := max(1, plan.MaxOutputs-len(own.Entries())-1)
	purpose := "Guard the readers that will be rewritten"
	if len(l.leaving) > 0 {
		purpose = "Set Retain on " + count(r.live(l.leaving), "resource") + " that will leave"
	}
	for round := 1; round == 1 || len(probes) > 0; round++ {
		d := newDraft(l.now)
		d.retain(l.leaving, plan.Policies()...)
		d.retain(guards, "UpdateReplacePolicy")
		d.mark(fmt.Sprint(r.label("retain "), round))
		batch := probes[:min(room, len(probes))]
		for _, probe := range batch {
			d.setOutput(probe.Key, probe.Value)
		}
		if len(batch) > 0 {
			purpose += ", and learn " + count(len(batch), "value")
		}
		r.update(l, waveRetain, purpose, d.finish(r.donors(l)...))
		probes, purpose = probes[len(batch):], "Make room among the outputs"
	}
}

// label keeps the marks of a rollback apart from those of the run that it undoes.
func (r *route) label(step string) string {
	if r.Undoes != "" {
		return "rollback " + step
	}
	return step
}

// probes gives each stack the outputs for the values that only it knows. A rollback has them already.
func (r *route) probes() (map[*leg][]cfn.Field, error) {
	probes := map[*leg][]cfn.Field{}
	if r.Undoes != "" {
		return probes, nil
	}
	probed := map[string]bool{}
	for _, world := range []*World{r.Between, &r.To} {
		if world == nil {
			continue
		}
		for _, link := range world.Links {
			id := plan.LinkPrefix + link.Key()
			if r.was[id] != nil || probed[id] {
				continue
			}
			at := slices.IndexFunc(world.Stacks, func(s Stack) bool { return s.Layer == link.Layer })
			publisher, err := r.Template(world.Stacks[at].State.Template)
			if err != nil {
				return nil, err
			}
			if r.Between != nil && !slices.Contains(r.spare, publisher) {
				r.spare = append(r.spare, publisher)
			}
			// What a transform makes is declared nowhere, and is in the source.
			l := cmp.Or(r.was[link.Producer], r.legs[slices.Index(r.StackNames(), r.Source)])
			probes[l] = append(probes[l], cfn.Pair(ProbePrefix+link.Key(), publisher.Root.Get("Resources", id, "Properties", "Value")))
			probed[id] = true
		}
	}
	for _, l := range r.legs {
		probes[l] = append(probes[l], r.identifierProbes(l)...)
	}
	return probes, nil
}

func (r *route) identifierProbes(l *leg) []cfn.Field {
	var probes []cfn.Field
	for _, id := range l.leaving {
		written, _ := l.now.Resource(id)
		adoption := r.resources[id].Adoption()
		for _, key := range adoption.Identifier {
			value := written.Properties().Get(key.Property)
			if key.Attribute != "" {
				value = cfn.Reference{Name: id, Attribute: key.Attribute}.Node()
			}
			if key.Value == "" {
				probes = append(probes, cfn.Pair(ProbePrefix+adoption.ValueName(key), value))
			}
		}
	}
	return probes
}

// prepare makes each new stack, since an import can give it no tags or role (F19), and publishes
// the links of resources that are still to arrive, so that their readers can switch first.
func (r *route) prepare(l *leg) {
	if l.final == nil {
		return
	}
	seeds := r.newLinks(l, true)
	purpose := "Publish " + count(len(seeds), "link")
	if l.now == nil {
		purpose = "Create the stack, holding only " + count(len(seeds), "link")
	} else if len(seeds) == 0 {
		return
	}
	d := newDraft(l.base())
	for _, link := range seeds {
		d.seed(link)
	}
	d.mark(r.label("prepare"))
	r.update(l, wavePrepare, purpose, d.finish())
}

// orphan takes out of each stack what leaves it, and has what stays read links in its place.
func (r *route) orphan() {
	drafts := map[*leg]*draft{}
	stillRead := map[string]bool{}
	for _, l := range r.legs {
		next := l.now
		if l.now != nil && (len(l.leaving) > 0 || len(r.newLinks(l, false)) > 0 || len(l.arriving) > 0 && r.holdsObsolete(l)) {
			drafts[l] = r.withoutLeavers(l)
			next = drafts[l].finish(r.donors(l)...)
		}
		noteLinksRead(next, stillRead)
	}
	for _, l := range r.legs {
		d := drafts[l]
		if d == nil {
			r.rehearse(l)
			continue
		}
		for _, resource := range l.now.Resources() {
			switch {
			case !r.isObsolete(l, resource):
			case !stillRead[resource.ID]:
				d.set(resource.ID, nil)
			case mentions(resource.Node, set(l.leaving)):
				d.seed(resource)
			}
		}
		purpose := "Make room for the import, and publish its links"
		if len(l.leaving) > 0 {
			purpose = "Let go of " + count(r.live(l.leaving), "retained resource")
		}
		r.update(l, waveOrphan, purpose, d.finish(r.donors(l)...))
	}
}

// isObsolete reports whether a resource is a link or a tombstone that the second world has no use for.
func (r *route) isObsolete(l *leg, resource cfn.Resource) bool {
	if plan.IsTombstone(resource) && l.final != nil {
		kept, _ := l.final.Resource(resource.ID)
		return len(l.arriving) > 0 && !plan.IsTombstone(kept)
	}
	return plan.IsLink(resource.ID) && r.goal[resource.ID] == nil
}

func (r *route) holdsObsolete(l *leg) bool {
	return slices.ContainsFunc(l.now.Resources(), func(resource cfn.Resource) bool { return r.isObsolete(l, resource) })
}

func (r *route) withoutLeavers(l *leg) *draft {
	leaving := set(l.leaving)
	links := map[cfn.Reference]plan.Link{}
	for _, link := range r.links {
		links[link.Reference()] = link
	}
	relink := func(n *cfn.Node) *cfn.Node {
		return cfn.Rewrite(n, func(read cfn.Reference) *cfn.Node {
			if link, ok := links[read]; ok && leaving[read.Name] {
				return link.Read()
			}
			return nil
		})
	}
	d := newDraft(l.now)
	for _, resource := range l.now.Resources() {
		switch {
		case leaving[resource.ID]:
			d.set(resource.ID, nil)
		case !isOurs(resource):
			d.set(resource.ID, plan.WithoutDependencies(relink(resource.Node), func(id string) bool { return leaving[id] }))
			// A custom resource that could empty a store is retained from the moment they part.
			if final, _ := l.final.Resource(resource.ID); !takesPolicyEdits(resource.Type) && final.Node.Get("DeletionPolicy").Scalar() == "Retain" && mentions(resource.Node, leaving) {
				d.retain([]string{resource.ID}, plan.Policies()...)
			}
		}
	}
	for _, link := range r.newLinks(l, false) {
		d.set(link.ID, link.Node)
	}
	d.mark(r.label("orphan"))
	for _, section := range []string{"Globals", "Outputs"} {
		d.root = cfn.WithSection(d.root, section, relink(d.root.Get(section)))
	}
	return d
}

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
		step := r.step(l, waveImport, OpImport, "Import "+count(len(batch), "resource"), t)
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

// settle ends every stack on its final template. A stack stops once on the way if it must keep a
// guard through a rewrite, or keep a link until its readers have settled.
func (r *route) settle(stillRead map[string]bool) {
	for _, l := range r.legs {
		if l.final == nil {
			r.remove(l, waveFinish)
			continue
		}
		if l.state.Template == l.want.State.Template && len(l.state.Adopted) == 0 {
			continue
		}
		wave := waveSettle
		if len(l.arriving) == 0 {
			wave = waveImport
		}
		d := newDraft(l.final)
		d.retain(guarded(l.now, l.final), "UpdateReplacePolicy")
		for _, resource := range l.now.Resources() {
			if r.isObsolete(l, resource) && stillRead[resource.ID] {
				d.set(resource.ID, resource.Node)
			}
		}
		if detour := d.finish(l.now); !l.marked() || !detour.Section("Resources").Equal(l.final.Section("Resources")) {
			d.mark(r.label("settle"))
			r.update(l, wave, "Take the final template, with the run's guards and links still in it", d.finish(l.now))
			wave = waveFinish
		}
		r.finish(l, wave)
	}
}

// marked reports whether the stack has a mark to remove, without which its last step might be no
// change to CloudFormation (F7).
func (l *leg) marked() bool { return l.now.Root.Get("Outputs", RunOutput) != nil }

func (r *route) finish(l *leg, wave int) {
	r.update(l, wave, "Settle on the final template", l.final)
	r.steps[len(r.steps)-1].Settings.Rollback = l.want.Settings.Rollback
}

func (r *route) remove(l *leg, wave int) {
	if l.now == nil && !l.husk {
		return
	}
	if l.settings.TerminationProtection {
		l.settings.TerminationProtection = false
		r.steps = append(r.steps, configuration(l, wave, "Turn termination protection off"))
	}
	r.steps = append(r.steps, Step{
		Phase: phaseOf(wave), Wave: wave, Stack: l.name, Operation: OpDelete, Before: l.state,
		Purpose: "Delete the stack, which holds only links by now",
	})
	l.now, l.state, l.husk = nil, State{}, false
}

func (r *route) live(ids []string) int {
	return len(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return r.absent[id] }))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
