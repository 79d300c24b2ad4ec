package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// The lengths that a policy's references are taken to have, since only AWS knows their values.
const (
	usualNameLength = 60
	usualARNLength  = 100
)

// PolicySize counts a policy document as IAM does, without white space (F72).
func PolicySize(document *cfn.Node) int {
	if document == nil {
		return 0
	}
	text := document.Scalar()
	if !document.IsScalar() {
		text = document.JSON()
	}
	return len(strings.Join(strings.Fields(text), ""))
}

// policyHolder is one role, user, group, queue or topic.
type policyHolder struct {
	catalog.PolicyHolder
	id string
}

// heldPolicy is a document that a resource gives a holder.
type heldPolicy struct {
	writer, name string
	size         int
}

// heldPolicies gives all that the template puts into each holder.
func (m *Monolith) heldPolicies() map[policyHolder][]heldPolicy {
	env := m.Env
	env.Resolve = func(id, attribute string) (*cfn.Node, error) { return cfn.NewString(m.likelyValue(id, attribute)), nil }
	eval := cfn.NewEvaluator(m.Template, env)
	value := func(n *cfn.Node) *cfn.Node {
		if evaluated, err := eval.Eval(n); err == nil {
			return evaluated
		}
		return n
	}
	held := map[policyHolder][]heldPolicy{}
	add := func(holder policyHolder, writer string, policy *cfn.Node) {
		name, size := value(policy.Get("PolicyName")).Canonical(), PolicySize(value(policy.Get("PolicyDocument")))
		held[holder] = append(held[holder], heldPolicy{writer, name, size})
	}
	for _, r := range m.Template.Resources() {
		if !m.Exists(r.ID) {
			continue
		}
		if kind, isHolder := catalog.AsHolder(r.Type); isHolder {
			for _, policy := range value(r.Properties().Get("Policies")).Elements() {
				add(policyHolder{kind, m.likelyValue(r.ID, "")}, r.ID, policy)
			}
		}
		for _, f := range r.Properties().Entries() {
			if kind, namesHolders := catalog.HolderIn(r.Type, f.Key); namesHolders {
				for _, id := range value(f.Value).Strings() {
					add(policyHolder{kind, id}, r.ID, r.Properties())
				}
			}
		}
	}
	return held
}

// likelyValue is as long as a reference's value is likely to be, and is the same for two that name one holder.
func (m *Monolith) likelyValue(id, attribute string) string {
	r, _ := m.Template.Resource(id)
	isRef := attribute == "" || catalog.NamesHolder(r.Type, attribute)
	switch physical := m.Deployed[id].PhysicalID; {
	case isRef && physical != "":
		return physical
	case isRef:
		return id + strings.Repeat("-", max(0, usualNameLength-len(id)))
	}
	return strings.Repeat("-", usualARNLength)
}

// policyObstacles says of each policy that cannot be made anew with no gap why not, if all those that remade picks are.
func (m *Monolith) policyObstacles(remade func(id string) bool) map[string]string {
	obstacles := map[string]string{}
	// A policy with several holders gets the same reason every time.
	note := func(id, why string) { obstacles[id] = max(obstacles[id], why) }
	for holder, policies := range m.heldPolicies() {
		moving := slices.DeleteFunc(slices.Clone(policies), func(p heldPolicy) bool { return !remade(p.writer) })
		size := 0
		for _, policy := range slices.Concat(policies, moving) {
			size += policy.size
		}
		for _, policy := range moving {
			rival := slices.IndexFunc(policies, func(other heldPolicy) bool {
				return other.name == policy.name && other.writer != policy.writer
			})
			if rival >= 0 {
				note(policy.writer, fmt.Sprintf("%s writes the same policy of its %s, and the last to be written is the one in force",
					policies[rival].writer, holder.Kind))
			} else if holder.Limit > 0 && size > holder.Limit {
				note(policy.writer,
					fmt.Sprintf("with a stand-in, its %s would have about %d characters of inline policy, and IAM allows %d",
						holder.Kind, size, holder.Limit))
			}
		}
	}
	return obstacles
}

// CheckPolicyMoves refuses those policies, among the resources that a run is to make anew, which cannot move with no gap.
func (m *Monolith) CheckPolicyMoves(remade []string) Problems {
	var problems Problems
	obstacles := m.policyObstacles(func(id string) bool {
		r, _ := m.Template.Resource(id)
		return catalog.FollowsWithNoGap(r.Type) && slices.Contains(remade, id)
	})
	for _, id := range slices.Sorted(maps.Keys(obstacles)) {
		problems.Add("Leave it where it is: take it off the \"recreate\" list. It works from any stack.",
			"%s cannot change stacks safely: %s", id, obstacles[id])
	}
	return problems
}
