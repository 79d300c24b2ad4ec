package passes

import (
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/plan"
)

// guard gives stateful resources the policies that they need for the length of one pass.
func (c *composer) guard(t *cfn.Template) *cfn.Template {
	set := func(id, policy, value string) {
		if n := t.Root.Get("Resources", id); n.Get(policy).Scalar() != value {
			t, c.interim = t.WithEntry("Resources", id, n.With(policy, cfn.NewString(value))), true
		}
	}
	// A rewrite to an equal value should replace nothing, but that is not proven (F12).
	isEdit := func(id, property string) bool { return slices.Contains(c.pass.Changes[id].Properties, property) }
	for _, r := range impact.AtRisk(c.old, t, isEdit) {
		if _, exists := c.Impact.Before.Resource(c.s.at(r.ID)); exists && catalog.HoldsData(r.Type) && !c.pass.Changes[r.ID].Renews() {
			set(r.ID, "UpdateReplacePolicy", "Retain")
		}
	}
	// A failed operation takes away the stores that it made, where Retain is the split's doing, or
	// where their names would block the next try at a new stack.
	record, _ := plan.RecordOf(c.next)
	for _, r := range t.Resources() {
		if c.pass.Changes[r.ID].Action != impact.Create || !catalog.HoldsData(r.Type) || r.Node.Get("DeletionPolicy").Scalar() != "Retain" {
			continue
		}
		if !c.s.Permits("Update:Modify", r.ID, r.Type) {
			// Its policy could never be set back.
			continue
		}
		isNamed := r.Properties().Get(catalog.Lookup(r.Type).NameProperty) != nil
		if slices.Contains(record.Retained, r.ID) || isNamed && c.s.Deployed == nil {
			set(r.ID, "DeletionPolicy", "RetainExceptOnCreate")
		}
	}
	return t
}
