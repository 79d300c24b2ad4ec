package plan

import (
	"maps"
	"slices"

	"splitter/internal/cfn"
)

// MemoryKey is the entry of a template's Metadata in which a deploy notes what later deploys must know.
const MemoryKey = Reserved + "Memory"

// Record is what a stack's template keeps of the whole, where its resources cannot say so.
// It is in the template's Metadata, which changes nothing in AWS.
type Record struct {
	// DependsOn gives, for each resource, those in other stacks that it named. A removal goes by them.
	DependsOn map[string][]string
	// Retained lists the resources whose DeletionPolicy is Retain only because the split set it.
	Retained []string
	// Own gives the policies that the template itself has for them.
	Own map[string]OwnPolicies
	// Targets are the layers of the other stacks. Only the source has them, so that a stack which is gone can be missed.
	Targets []string
}

// OwnPolicies are a resource's policies in one environment. Each is empty unless it is known to keep the data, whole or as a snapshot.
type OwnPolicies struct{ OnDelete, OnReplace string }

// dependsOnKey is not "DependsOn", since cdk diff takes a map under that key for changed, always.
const dependsOnKey = "Needs"

const ownKey = "OwnPolicies"

// NewRecord gives an empty record that can be added to.
func NewRecord() Record {
	return Record{DependsOn: map[string][]string{}, Own: map[string]OwnPolicies{}}
}

// RecordOf reads a template's record. A stack that has not been updated since its split may have none.
func RecordOf(t *cfn.Template) (Record, bool) {
	n := t.Root.Get("Metadata", Reserved)
	record := NewRecord()
	record.Retained, record.Targets = n.Get("Retained").Strings(), n.Get("Targets").Strings()
	for _, f := range n.Get(ownKey).Entries() {
		record.Own[f.Key] = OwnPolicies{f.Value.Index(0).Scalar(), f.Value.Index(1).Scalar()}
	}
	for _, f := range n.Get(dependsOnKey).Entries() {
		record.DependsOn[f.Key] = f.Value.Strings()
	}
	return record, n != nil
}

// WithRecord gives t with its record replaced.
func WithRecord(t *cfn.Template, record Record) *cfn.Template {
	sorted := func(ids []string) *cfn.Node {
		return cfn.NewStrings(slices.Compact(slices.Sorted(slices.Values(ids)))...)
	}
	var dependencies []cfn.Field
	for _, id := range slices.Sorted(maps.Keys(record.DependsOn)) {
		if len(record.DependsOn[id]) > 0 {
			dependencies = append(dependencies, cfn.Pair(id, sorted(record.DependsOn[id])))
		}
	}
	n := cfn.NewMap(cfn.Pair(dependsOnKey, cfn.NewMap(dependencies...)), cfn.Pair("Retained", sorted(record.Retained)))
	var own []cfn.Field
	for _, id := range n.Get("Retained").Strings() {
		if policies := record.Own[id]; policies != (OwnPolicies{}) {
			own = append(own, cfn.Pair(id, cfn.NewStrings(policies.OnDelete, policies.OnReplace)))
		}
	}
	if len(own) > 0 {
		n = n.With(ownKey, cfn.NewMap(own...))
	}
	if len(record.Targets) > 0 {
		n = n.With("Targets", sorted(record.Targets))
	}
	return t.WithEntry("Metadata", Reserved, n)
}

// HaveSameTargets reports whether two records name the same stacks. A template with no record has no say.
func HaveSameTargets(a, b *cfn.Template) bool {
	first, firstHasOne := RecordOf(a)
	second, secondHasOne := RecordOf(b)
	return !firstHasOne || !secondHasOne || slices.Equal(first.Targets, second.Targets)
}

// WithMemoryOf gives t with what deploys have noted in the stack's deployed template.
func WithMemoryOf(deployed, t *cfn.Template) *cfn.Template {
	for _, key := range []string{MemoryKey, protectionKey} {
		t = t.WithEntry("Metadata", key, deployed.Root.Get("Metadata", key))
	}
	return t
}

// noRecord is the record of a monolith that was merged from stacks of which some had none.
const noRecord = "unknown"

// withRecord notes in a layer's template how it differs from the monolith.
func (p *Placement) withRecord(t *cfn.Template, layer string, targets []string) *cfn.Template {
	monolith := p.Monolith.Template
	if monolith.Root.Get("Metadata", Reserved).Scalar() == noRecord {
		return t.WithEntry("Metadata", Reserved, nil)
	}
	merged, _ := RecordOf(monolith)
	record := NewRecord()
	if layer == p.Layout.SourceLayer() {
		record.Targets = targets
	}
	for _, r := range t.Resources() {
		whole, declared := monolith.Resource(r.ID)
		if !declared || IsTombstone(r) {
			continue
		}
		for _, id := range whole.Node.Get("DependsOn").Strings() {
			if p.Layer(id) != layer {
				record.DependsOn[r.ID] = append(record.DependsOn[r.ID], id)
			}
		}
		if !whole.Node.Get("DeletionPolicy").Equal(r.Node.Get("DeletionPolicy")) || slices.Contains(merged.Retained, r.ID) {
			record.Retained = append(record.Retained, r.ID)
			record.Own[r.ID] = OwnPolicies{p.Monolith.keeping(whole, "DeletionPolicy"), p.Monolith.keeping(whole, "UpdateReplacePolicy")}
		}
		if slices.Contains(merged.Retained, r.ID) {
			record.Own[r.ID] = merged.Own[r.ID]
		}
	}
	return WithRecord(t, record)
}

// keeping gives one of a resource's policies in this environment, if that is known to keep its data.
func (m *Monolith) keeping(r cfn.Resource, name string) string {
	policy := r.Node.Get(name)
	if policy.Is(cfn.Map) {
		policy, _ = cfn.NewEvaluator(m.Template, m.Env).Eval(policy)
	}
	if slices.Contains([]string{"Retain", "RetainExceptOnCreate", "Snapshot"}, policy.Scalar()) {
		return policy.Text
	}
	return ""
}

// withRecordsMerged gives a merged monolith back the DependsOn that its stacks' records hold.
func withRecordsMerged(monolith *cfn.Template, stacks []Stack) *cfn.Template {
	monolith = monolith.WithEntry("Metadata", MemoryKey, nil).WithEntry("Metadata", protectionKey, nil).WithEntry("Metadata",
		cfn.TextNote, nil)
	whole := NewRecord()
	for _, s := range stacks {
		record, found := RecordOf(s.Template)
		if !found {
			return monolith.WithEntry("Metadata", Reserved, cfn.NewString(noRecord))
		}
		maps.Copy(whole.DependsOn, record.DependsOn)
		maps.Copy(whole.Own, record.Own)
		whole.Retained = append(whole.Retained, record.Retained...)
	}
	fields := slices.Clone(monolith.Section("Resources").Entries())
	for i, f := range fields {
		crossing := slices.DeleteFunc(whole.DependsOn[f.Key], func(id string) bool { return !monolith.Has(id) })
		if len(crossing) > 0 {
			fields[i] = f.WithValue(f.Value.With("DependsOn", cfn.NewStrings(append(f.Value.Get("DependsOn").Strings(), crossing...)...)))
		}
	}
	monolith = monolith.WithResources(monolith.Section("Resources").WithFields(fields))
	return WithRecord(monolith, Record{Retained: whole.Retained, Own: whole.Own})
}
