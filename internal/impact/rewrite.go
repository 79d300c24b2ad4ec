package impact

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/plan"
)

// AtRisk names the resources that a rewrite from one template to the other could replace, if
// CloudFormation went by text and not by value (F12), and the stateful ones that would go with them.
// isEdit, if not nil, tells the properties that really change, which are no rewrite. Their update
// resolves the resource's dynamic references anew (F31), and what those then give cannot be foreseen.
func AtRisk(before, after *cfn.Template, isEdit func(id, property string) bool) []cfn.Resource {
	var found []cfn.Resource
	atRisk := map[string]bool{}
	ordered, err := before.Ordered()
	if err != nil {
		ordered = before.Resources()
	}
	for _, r := range ordered {
		next, stays := after.Resource(r.ID)
		if !stays || next.Type != r.Type {
			continue
		}
		rewritten, follows := GlobalsDiffer(r, before, after), false
		isUpdated := isEdit != nil && slices.ContainsFunc(slices.Concat(r.Properties().Entries(), next.Properties().Entries()),
			func(f cfn.Field) bool { return isEdit(r.ID, f.Key) })
		for _, f := range r.Properties().Entries() {
			if !catalog.Lookup(r.Type).Replaces(f.Key) || isEdit != nil && isEdit(r.ID, f.Key) {
				continue
			}
			isResolvedAnew := isUpdated && cfn.Mentions(f.Value, "{{resolve:")
			rewritten = rewritten || isResolvedAnew || !f.Value.Equal(next.Properties().Get(f.Key))
			follows = follows || slices.ContainsFunc(cfn.References(f.Value), func(read cfn.Reference) bool { return atRisk[read.Name] })
		}
		atRisk[r.ID] = rewritten || follows
		if rewritten || follows && catalog.HoldsData(r.Type) {
			found = append(found, r)
		}
	}
	return found
}

// GlobalsDiffer reports whether SAM gives a resource Globals that differ between two templates.
func GlobalsDiffer(r cfn.Resource, before, after *cfn.Template) bool {
	return !globalsOf(r, before).Equal(globalsOf(r, after))
}

func globalsOf(r cfn.Resource, t *cfn.Template) *cfn.Node {
	if !plan.IsServerless(r.Type) {
		return nil
	}
	return t.Root.Get("Globals", r.Type[strings.LastIndex(r.Type, ":")+1:])
}

// ValueMayChange reports whether Ref, or an attribute, of a deployed resource may be another after the version.
func (r *Report) ValueMayChange(place Place, attribute string) bool {
	return !r.readBefore(place, attribute).Equal(r.readAfter(place, attribute))
}
