package passes

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// inTheWay names what a stack must let go before originals can be taken back: the copies that have
// their ids, and the originals themselves, if they were imported in order to be deleted.
func (p *Plan) inTheWay(s *work) []string {
	var ids []string
	for _, change := range p.TakenBack {
		if change.Stack == s.Name && change.Action != impact.Create {
			ids = append(ids, change.LogicalID)
		}
		if id := (SetAside{Original: *change.TakesBack}).oldID(); s.deployedTemplate().Has(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// release lets those go, in two passes: a policy counts only once it is deployed (F3). Whatever
// reads them keeps the values that it has.
func (p *Plan) release(s *work) *Pass {
	ids := p.inTheWay(s)
	if len(ids) == 0 {
		return nil
	}
	deployed := s.Deployed.Template
	retained, released, memory := deployed, deployed, s.memory
	var unlearned []cfn.Reference
	for _, id := range ids {
		r, _ := deployed.Resource(id)
		retained, released = retained.WithEntry("Resources", id, plan.Retained(r.Node, "DeletionPolicy")), released.WithEntry("Resources",
			id, nil)
		if !IsOld(id) {
			entry, needed := p.describe(s, id, p.fateOfCopy(s, id))
			entry.Pending, unlearned = true, append(unlearned, needed...)
			memory.SetAside = append(slices.DeleteFunc(slices.Clone(memory.SetAside), func(e SetAside) bool {
				return isSameResource(e, entry)
			}), entry)
		}
	}
	released = p.withoutReadsOf(s, released, ids, &unlearned)
	if unasked := s.unasked(unlearned); retained != deployed || len(unasked) > 0 {
		pass := p.learn(s, retained, unasked)
		pass.Purpose = "get ready to take back what was set aside"
		return pass
	}
	pass := p.interlude(s, withMemory(released, memory), "let go of what stands in the place of an original")
	for _, id := range ids {
		pass.Changes[id] = impact.Change{Place: s.at(id), Action: impact.Remove, Retained: true}
	}
	return pass
}

// fateOfCopy is what becomes of the resource that gives way to an original. One that an earlier
// deploy made may have been written to since.
func (p *Plan) fateOfCopy(s *work, id string) Fate {
	if change := p.Impact.Change(s.at(id)); change.TakesBack.Pending && catalog.HoldsData(change.Type) && !p.world.WasMade(s.Stack, id) {
		return Keep
	}
	return p.fateOf(s, id)
}

func (p *Plan) withoutReadsOf(s *work, t *cfn.Template, ids []string, unlearned *[]cfn.Reference) *cfn.Template {
	goes := func(id string) bool { return slices.Contains(ids, id) }
	record, _ := plan.RecordOf(t)
	eval := p.Impact.Before.Evaluator(s.Name)
	for _, section := range []string{"Resources", "Outputs"} {
		for _, f := range t.Section(section).Entries() {
			if !slices.ContainsFunc(cfn.Names(f.Value), goes) {
				continue
			}
			if eval.IsFalse(f.Value.Get("Condition").Scalar()) {
				t = t.WithEntry(section, f.Key, nil)
				return p.withoutReadsOf(s, t, append(ids, f.Key), unlearned)
			}
			n, producers := p.withValuesOf(s, eval.Taken(f.Value), unlearned, func(read cfn.Reference) bool { return goes(read.Name) })
			if t = t.WithEntry(section, f.Key, plan.WithoutDependencies(n, goes)); section == "Resources" {
				named := slices.DeleteFunc(n.Get("DependsOn").Strings(), func(id string) bool { return !goes(id) })
				record.DependsOn[f.Key] = slices.Concat(record.DependsOn[f.Key], producers, named)
			}
		}
	}
	for _, r := range t.Resources() {
		if p.isRetainedByUs(s, r.ID) {
			record.Retained = append(record.Retained, r.ID)
		}
	}
	return plan.WithRecord(t, record)
}

// takeBack imports originals under their own ids, as they were. The passes that follow bring them up to date.
func (p *Plan) takeBack(s *work) *Pass {
	var adoptions []adoption
	for _, change := range p.TakenBack {
		isHeldElsewhere := p.deployedPlace((SetAside{Original: *change.TakesBack}).oldID()).Stack != ""
		if change.Stack == s.Name && !isHeldElsewhere {
			adoptions = append(adoptions, adoption{Original: *change.TakesBack, id: change.LogicalID, policy: "Retain"})
		}
	}
	if len(adoptions) == 0 {
		return nil
	}
	if s.Deployed == nil {
		// An import cannot give a stack its tags or its role (F19).
		pass := newPass(s)
		heading := s.Wanted.Template.Root.Filter(func(f cfn.Field) bool { return f.Value.IsScalar() && f.Key != "Transform" })
		pass.Template = s.Wanted.Template.Sibling(heading).WithEntry("Resources", runbook.Placeholder, runbook.PlaceholderResource())
		pass.Purpose = "make the stack, in order to take back what was left behind"
		pass.Mark()
		return pass
	}
	return p.adopt(s, adoptions, "take back what was set aside")
}

// adoptForDeletion imports the stack's replaced originals, once the first of them is due to be deleted.
func (p *Plan) adoptForDeletion(s *work) *Pass {
	var adoptions []adoption
	due := false
	for _, entry := range s.memory.SetAside {
		if p.awaitsImportForDeletion(s, entry) {
			adoptions = append(adoptions, adoption{
				Original: entry.Original, id: entry.oldID(), policy: string(entry.Fate), needs: entry.Needs,
			})
			due = due || p.ready(s.setAside[entry.entryKey()])
		}
	}
	if !due {
		return nil
	}
	return p.adopt(s, adoptions, "take back what was replaced, in order to delete it")
}

// OriginalsToImport lists those that the plan takes back, or imports in order to delete them.
func (p *Plan) OriginalsToImport() []impact.Original {
	var originals []impact.Original
	for _, change := range p.TakenBack {
		originals = append(originals, *change.TakesBack)
	}
	for _, s := range p.each() {
		for _, entry := range s.memory.SetAside {
			if p.awaitsImportForDeletion(s, entry) {
				originals = append(originals, entry.Original)
			}
		}
	}
	return originals
}

func (p *Plan) awaitsImportForDeletion(s *work, entry SetAside) bool {
	_, isUnsettled := s.setAside[entry.entryKey()]
	return isUnsettled && p.isToBeDeleted(s, entry) && !s.Deployed.Template.Has(entry.oldID())
}

// adoption is an original, and how it comes into a stack.
type adoption struct {
	impact.Original
	id, policy string
	needs      []string
}

func (p *Plan) adopt(s *work, adoptions []adoption, purpose string) *Pass {
	adoptions = adoptions[:min(len(adoptions), stack.MaxImports)]
	pass := p.resend(s, s.Deployed.Template, purpose)
	pass.Operation = ImportIntoStack
	for i, a := range adoptions {
		n := cfn.NewMap(cfn.Pair("Type", cfn.NewString(a.Type)), cfn.Pair("DeletionPolicy", cfn.NewString(a.policy)))
		if a.policy == "Retain" {
			n = n.With("UpdateReplacePolicy", cfn.NewString("Retain"))
		}
		var earlier []string
		for j, other := range adoptions {
			if j != i && slices.Contains(a.needs, other.LogicalID) && !slices.Contains(other.needs, a.LogicalID) {
				earlier = append(earlier, other.id)
			}
		}
		if len(earlier) > 0 {
			n = n.With("DependsOn", cfn.NewStrings(earlier...))
		}
		if properties := p.propertiesFor(pass, s, a, adoptions); len(properties) > 0 {
			n = n.With("Properties", cfn.NewMap(properties...))
		}
		pass.Template = pass.Template.WithEntry("Resources", a.id, n)
		pass.Imports = append(pass.Imports, stack.ResourceImport{LogicalID: a.id, Type: a.Type, Identifier: a.Identifier})
		pass.Originals = append(pass.Originals, a.Original)
	}
	return pass
}

// propertiesFor writes an original's properties as they were, since an import neither applies nor
// compares them (F15). One that can no longer be said takes its live value, or is left for the next pass to set.
func (p *Plan) propertiesFor(pass *Pass, s *work, a adoption, adoptions []adoption) []cfn.Field {
	var properties []cfn.Field
	for _, f := range a.Written().Entries() {
		if p.mayHaveAnotherSecret(a, f) {
			continue
		}
		worst := asBefore
		value := cfn.Rewrite(f.Value, func(read cfn.Reference) *cfn.Node {
			replacement, fidelity := p.readAsBefore(pass, s, a, read, adoptions)
			worst = max(worst, fidelity)
			return replacement
		})
		// A condition or a mapping that is still in it depends on a NoEcho value.
		if cfn.Uses(value, "Fn::If") || cfn.Uses(value, "Fn::FindInMap") {
			worst = lost
		}
		// A name that was written out could no longer be told to be the version's.
		mustMatchVersion := a.id == a.LogicalID && catalog.Lookup(a.Type).Replaces(f.Key)
		prefersLive := worst == lost || worst == perhapsChanged && !mustMatchVersion
		switch live := p.world.LiveOriginals[a.Key()].Get(f.Key); {
		case prefersLive && live != nil && !a.MayBeSecret(f.Value):
			properties = append(properties, cfn.Pair(f.Key, withoutTagsOfAWS(f.Key, live)))
		case worst != lost:
			properties = append(properties, cfn.Pair(f.Key, value))
		}
	}
	return properties
}

// withoutTagsOfAWS leaves out of a live property the tags that no template may set.
func withoutTagsOfAWS(property string, live *cfn.Node) *cfn.Node {
	switch {
	case !strings.HasSuffix(property, "Tags") || live.IsScalar():
		return live
	case live.Is(cfn.Map):
		return live.Filter(func(f cfn.Field) bool { return !catalog.SystemTag(f.Key) })
	}
	isOfAWS := func(tag *cfn.Node) bool { return catalog.SystemTag(tag.Get("Key").Scalar()) }
	return cfn.NewList(slices.DeleteFunc(slices.Clone(live.Elements()), isOfAWS)...)
}

// mayHaveAnotherSecret recognises a property that reads a NoEcho value, in an original that an earlier deploy left behind.
// The value may have been rotated since. Were the property imported as written, no update would ever give it the new one.
func (p *Plan) mayHaveAnotherSecret(a adoption, property cfn.Field) bool {
	isFromAnEarlierDeploy := a.id == a.LogicalID && !a.Pending && p.world.Undone == nil
	return isFromAnEarlierDeploy && a.ReadsSecret(property.Value) && !catalog.Lookup(a.Type).Replaces(property.Key)
}

// fidelity says how well one of an original's reads can be written now.
type fidelity int

const (
	asBefore fidelity = iota
	// perhapsChanged is a read of the same resource, which an update may have given another value.
	perhapsChanged
	lost
)

// readAsBefore gives what stands for one of an original's reads now, or nil if that is the read itself.
func (p *Plan) readAsBefore(pass *Pass, s *work, a adoption, read cfn.Reference, adoptions []adoption) (*cfn.Node, fidelity) {
	was, wasResource := a.Reads[read.Name]
	_, isDeclared := pass.Template.Parameter(read.Name)
	switch wanted, _ := s.wantedTemplate().Parameter(read.Name); {
	case cfn.IsPseudo(read.Name), !wasResource && isDeclared:
		return nil, asBefore
	case !wasResource && wanted.Node != nil:
		pass.Template = pass.Template.WithEntry("Parameters", read.Name, p.giveParameter(pass, s, read.Name, read.Name))
		return nil, asBefore
	case !wasResource:
		return nil, lost
	}
	for _, other := range adoptions {
		if other.LogicalID == read.Name && other.PhysicalID == was.PhysicalID {
			return cfn.Reference{Name: other.id, Attribute: read.Attribute}.Node(), asBefore
		}
	}
	value, known := was.Value(read.Attribute)
	lasts := !catalog.AttributeMayChange(was.Type, read.Attribute, catalog.Lookup(was.Type).Properties)
	switch isStillThere := s.physicalID(read.Name) == was.PhysicalID; {
	case isStillThere && lasts:
		return nil, asBefore
	case known:
		return value, asBefore
	case isStillThere:
		return nil, perhapsChanged
	}
	return nil, lost
}
