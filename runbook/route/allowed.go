package route

import (
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/plan"
	"splitter/runbook"
)

// allowed derives a step's gate from its two templates, and refuses a step that would make or
// delete anything of the user's.
func (r *route) allowed(s *stackRoute, after *cfn.Template) runbook.Allowed {
	var allow runbook.Allowed
	before := s.now
	if before == nil {
		before = cfn.Empty()
	}
	respelled := respelledByTransform(before, after)
	const remedy = "Nothing was changed. Please report this as a bug."
	for _, old := range before.Resources() {
		next, stays := after.Resource(old.ID)
		mayBeRespelled := respelled[old.ID] || slices.Contains(s.unprocessed(), old.ID) || impact.GlobalsDiffer(old, before, after)
		switch {
		case !stays && r.resources[old.ID].Recreate == "" && slices.Contains(s.leaving, old.ID):
			allow.Orphan = append(allow.Orphan, old.ID)
		case !stays && r.resources[old.ID].Recreate == plan.Overwrite && !plan.IsTombstone(old):
			allow.HandOver = append(allow.HandOver, old.ID)
		case !stays && r.isDisposable(old):
			allow.Retire = append(allow.Retire, old.ID)
		case !stays:
			r.problems.Add(remedy, "a step would remove %s from %s with nowhere to go", old.ID, s.name)
		case mayBeRespelled, !withoutPoliciesOrOrder(old).Equal(withoutPoliciesOrOrder(next)):
			allow.Rewrite = append(allow.Rewrite, old.ID)
		case !old.Node.Equal(next.Node):
			allow.Policies = append(allow.Policies, old.ID)
		}
	}
	for _, next := range after.Resources() {
		switch {
		case before.Has(next.ID):
		case r.absent[next.ID] && !runbook.IsOurs(next):
		// Its condition is false, so only its text arrives.
		case r.isDisposable(next):
			allow.Add = append(allow.Add, next.ID)
		default:
			r.problems.Add(remedy, "a step would create %s in %s", next.ID, s.name)
		}
	}
	return allow
}

// isDisposable reports whether a step may make or delete a resource: it is ours, a stand-in, or listed for recreation.
func (r *route) isDisposable(resource cfn.Resource) bool {
	return runbook.IsOurs(resource) || runbook.IsStandIn(resource.ID) || r.resources[resource.ID].Recreate != ""
}

func withoutPoliciesOrOrder(r cfn.Resource) *cfn.Node {
	return r.Node.Without(append(plan.Policies(), "DependsOn")...)
}

// respelledByTransform names the resources that are in a loop in one template and written out in
// the other. CloudFormation's expansion may spell them differently from ours.
func respelledByTransform(before, after *cfn.Template) map[string]bool {
	if !after.HasTransform(cfn.LanguageExtensions) {
		return nil
	}
	old, oldErr := cfn.ParseDocument(before.Text())
	next, nextErr := cfn.ParseDocument(after.Text())
	ids := map[string]bool{}
	for _, r := range after.Resources() {
		path := []string{"Resources", r.ID, "Properties"}
		ids[r.ID] = oldErr == nil && nextErr == nil && !old.Get(path...).Equal(next.Get(path...))
	}
	return ids
}
