package plan

import (
	"maps"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// The orders in which a resource can be made anew in another stack.
const (
	CreateFirst = "create-first"
	// DeleteFirst leaves a gap, and is for copies that would share a name or a slot.
	DeleteFirst = "delete-first"
	// StandIn keeps a copy of an inline policy in force, under another name, from before the old one goes until the new one is there (F72).
	StandIn = "stand-in"
	// Overwrite creates a queue's or a topic's policy over the old one, which is then let go and not deleted (F74).
	Overwrite = "overwrite"
)

// RecreationOrder gives a resource's order. But for policies, it makes the new copy first only where the two are known not to collide.
func RecreationOrder(r cfn.Resource) string {
	switch {
	case r.Type == catalog.InlinePolicy:
		return StandIn
	case catalog.FollowsWithNoGap(r.Type):
		return Overwrite
	}
	coexists := []string{
		"AWS::ApiGateway::Deployment", "AWS::ApiGatewayV2::Deployment", "AWS::AutoScaling::LaunchConfiguration",
		"AWS::AutoScaling::ScalingPolicy", "AWS::Budgets::Budget", "AWS::CloudFormation::WaitConditionHandle",
		"AWS::Lambda::LayerVersionPermission", "AWS::RDS::EventSubscription",
	}
	named := r.Properties().Contains(func(n *cfn.Node) bool {
		return n.Get(catalog.Lookup(r.Type).NameProperty) != nil || n.Get("BudgetName") != nil
	})
	if slices.Contains(coexists, r.Type) && !named {
		return CreateFirst
	}
	return DeleteFirst
}

// unrecreatable says why a resource may not be deleted and made anew, or gives "".
func (m *Monolith) unrecreatable(r cfn.Resource) string {
	policy := r.Node.Get("DeletionPolicy")
	switch {
	case catalog.HoldsData(r.Type):
		return "it holds data"
	case catalog.IsCustom(r.Type), stack.IsNested(r.Type), !catalog.Lookup(r.Type).Known:
		return "there is no telling what deleting it would do"
	case slices.Contains([]string{"AWS::IAM::AccessKey", "AWS::AppSync::ApiKey", "AWS::SecretsManager::RotationSchedule"}, r.Type):
		return "making it anew would change a credential"
	case m.bound[r.ID] != "":
		return m.bound[r.ID]
	case policy != nil && policy.Scalar() != "Delete":
		return "its DeletionPolicy would keep the old copy"
	}
	g := m.graph()
	for _, e := range g.readers[g.index[r.ID]] {
		if e.reads && e.to == g.rest() {
			return "an output reads it, and the new copy may give another value"
		} else if e.reads {
			return g.resources[e.to].ID + " reads it, and the new copy may give another value"
		}
	}
	return m.lacksSecret(r)
}

// Recreates reports whether a resource can change stacks only by being made anew, and may be.
func (m *Monolith) Recreates(l *Layout, r cfn.Resource) bool {
	return slices.Contains(l.Recreate, r.ID) && m.Immovable(r) != "" && m.unrecreatable(r) == ""
}

// checkRecreations refuses a layout that lists for recreation what must not be recreated.
func (m *Monolith) checkRecreations(l *Layout) Problems {
	var problems Problems
	for i, id := range l.Recreate {
		if r, ok := m.Template.Resource(id); ok && m.unrecreatable(r) != "" {
			line := l.root.Get("recreate")
			if line.Index(i) != nil {
				line = line.Index(i)
			}
			at := ""
			if line != nil {
				at = l.at(line.Line)
			}
			problems.Add("Take it off the \"recreate\" list.", "%s%s cannot be recreated: %s", at, id, m.unrecreatable(r))
		}
	}
	return problems
}

// Keeping gives the placement with some resources in other layers: those that they are in before
// they are recreated. Nothing reads such a resource, so nothing else has to give way.
func (p *Placement) Keeping(layers map[string]string) *Placement {
	kept := *p
	kept.Spots = maps.Clone(p.Spots)
	for id, layer := range layers {
		kept.Spots[id] = Spot{Layer: layer, Wanted: layer}
	}
	if !kept.Leaves(kept.Tombstone) {
		kept.Tombstone = kept.chooseTombstone()
	}
	return &kept
}
