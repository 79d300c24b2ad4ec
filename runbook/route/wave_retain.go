package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/draft"
	"splitter/internal/phrase"
	"splitter/plan"
	"splitter/runbook"
)

// retain protects what will leave or be rewritten, and adds outputs for the values to be learned.
func (r *route) retain(s *stackRoute, probes []cfn.Field) {
	if s.now == nil {
		return
	}
	var guards []string
	if s.final != nil {
		guards = atRiskFromRewrite(s.now, s.final)
	}
	if len(s.leaving)+len(guards)+len(probes) == 0 {
		return
	}
	own := s.now.Section("Outputs").Filter(func(f cfn.Field) bool { return !strings.HasPrefix(f.Key, plan.Reserved) })
	room := max(1, plan.MaxOutputs-len(own.Entries())-1)
	purpose := "Guard the readers that will be rewritten"
	if len(s.leaving) > 0 {
		purpose = "Set Retain on " + phrase.Count(r.countLive(s.leaving), "resource") + " that will leave"
	}
	for round := 1; round == 1 || len(probes) > 0; round++ {
		d := draft.New(s.now)
		d.Retain(s.leaving, plan.Policies()...)
		d.Retain(guards, "UpdateReplacePolicy")
		d.Mark(fmt.Sprint(r.label("retain "), round))
		batch := probes[:min(room, len(probes))]
		for _, probe := range batch {
			d.SetOutput(probe.Key, probe.Value)
		}
		if len(batch) > 0 {
			purpose += ", and learn " + phrase.Count(len(batch), "value")
		}
		r.update(s, waveRetain, purpose, d.Finish(r.donors(s)...))
		probes, purpose = probes[len(batch):], "Make room among the outputs"
	}
}

// probes gives each stack the outputs for the values that only it knows. A rollback has them already.
func (r *route) probes() (map[*stackRoute][]cfn.Field, error) {
	probes := map[*stackRoute][]cfn.Field{}
	if r.Undoes != "" {
		return probes, nil
	}
	probed := map[string]bool{}
	for _, world := range []*runbook.World{r.Between, &r.To} {
		if world == nil {
			continue
		}
		for _, link := range world.Links {
			id := plan.LinkPrefix + link.Key()
			if r.holder[id] != nil || probed[id] {
				continue
			}
			at := slices.IndexFunc(world.Stacks, func(s runbook.Stack) bool { return s.Layer == link.Layer })
			publisher, err := r.Template(world.Stacks[at].State.Template)
			if err != nil {
				return nil, err
			}
			if r.Between != nil && !slices.Contains(r.spareDonors, publisher) {
				r.spareDonors = append(r.spareDonors, publisher)
			}
			// What a transform makes is declared nowhere, and is in the source.
			s := cmp.Or(r.holder[link.Producer], r.stacks[slices.Index(r.StackNames(), r.Source)])
			value := publisher.Root.Get("Resources", id, "Properties", "Value")
			probes[s] = append(probes[s], cfn.Pair(runbook.ProbePrefix+link.Key(), value))
			probed[id] = true
		}
	}
	for _, s := range r.stacks {
		probes[s] = append(probes[s], r.identifierProbes(s)...)
	}
	return probes, nil
}

func (r *route) identifierProbes(s *stackRoute) []cfn.Field {
	var probes []cfn.Field
	for _, id := range s.leaving {
		written, _ := s.now.Resource(id)
		planned := r.resources[id].PlannedImport()
		for _, key := range planned.Identifier {
			value := written.Properties().Get(key.Property)
			if key.Attribute != "" {
				value = cfn.Reference{Name: id, Attribute: key.Attribute}.Node()
			}
			if key.Value == "" {
				probes = append(probes, cfn.Pair(runbook.ProbePrefix+planned.ValueName(key), value))
			}
		}
	}
	return probes
}

// prepare makes each new stack, since an import can give it no tags or role (F19), and publishes
// the links of resources that are still to arrive, so that their readers can switch first.
func (r *route) prepare(s *stackRoute) {
	if s.final == nil {
		return
	}
	seeds := r.newLinks(s, true)
	purpose := "Publish " + phrase.Count(len(seeds), "link")
	switch {
	case s.now == nil && len(seeds) == 0:
		purpose = "Create the stack, with none of your resources in it yet"
	case s.now == nil:
		purpose = "Create the stack, holding only " + phrase.Count(len(seeds), "link")
	case len(seeds) == 0:
		return
	}
	d := draft.New(s.base())
	for _, link := range seeds {
		d.Seed(link)
	}
	d.Mark(r.label("prepare"))
	r.update(s, wavePrepare, purpose, d.Finish())
}
