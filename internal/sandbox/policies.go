package sandbox

import (
	"cmp"
	"slices"

	"splitter/internal/cfn"
)

const (
	deletionPolicy       = "DeletionPolicy"
	updateReplacePolicy  = "UpdateReplacePolicy"
	retainExceptOnCreate = "RetainExceptOnCreate"
)

// deletionPolicy fills in the default of F5.
func (m *member) deletionPolicy() string {
	standalone := m.typ == dbInstanceType && m.properties.Get("DBClusterIdentifier") == nil
	if m.policies[deletionPolicy] == "" && (standalone || m.typ == dbClusterType) {
		return "Snapshot"
	}
	return cmp.Or(m.policies[deletionPolicy], "Delete")
}

func (def *definition) replacePolicy() string {
	return cmp.Or(def.policies[updateReplacePolicy], "Delete")
}

// readPolicies evaluates both policies, which can be intrinsics (F6).
func readPolicies(def *definition, values *scope) error {
	for _, attribute := range []string{deletionPolicy, updateReplacePolicy} {
		value, err := values.Eval(def.node.Get(attribute))
		if err != nil {
			return invalid("Template error: %v", err)
		}
		if value == nil {
			continue
		}
		policy := value.Scalar()
		isExceptOnCreate := policy == retainExceptOnCreate && attribute == deletionPolicy
		if !slices.Contains([]string{"Delete", "Retain", "Snapshot"}, policy) && !isExceptOnCreate {
			return invalid("Template format error: Unrecognized %s %s for resource %s", attribute, policy, def.id)
		}
		if def.policies == nil {
			def.policies = map[string]string{}
		}
		def.policies[attribute] = policy
	}
	return nil
}

func policyEdits(before, after *definition) []string {
	return slices.DeleteFunc([]string{deletionPolicy, updateReplacePolicy}, func(attribute string) bool {
		return before.policies[attribute] == after.policies[attribute]
	})
}

// forgetPolicyEdits plays the worst side of F1: the update succeeds, yet wherever only the policies
// were edited the stack keeps the old ones, in force and in its stored template.
func (op *operation) forgetPolicyEdits() error {
	stored := *op.target
	original, processed := stored.original.Root, stored.template.Root
	for _, def := range stored.order {
		old := op.previous.definitions[def.id]
		if old == nil || len(policyEdits(old, def)) == 0 ||
			!old.written().Equal(def.written()) || !old.node.Get("Metadata").Equal(def.node.Get("Metadata")) {
			continue
		}
		def.node, def.policies = withPoliciesOf(old.node, def.node), old.policies
		original, processed = restorePolicies(original, old), restorePolicies(processed, old)
	}
	if processed == stored.template.Root {
		return nil
	}
	var err error
	if stored.text, stored.original, err = op.region.sandbox.templates.parse(compact(original)); err != nil {
		return err
	}
	if _, stored.template, err = op.region.sandbox.templates.parse(compact(processed)); err != nil {
		return err
	}
	op.stack.deployed = &stored
	return nil
}

func restorePolicies(template *cfn.Node, old *definition) *cfn.Node {
	resources := template.Get("Resources")
	if resources.Get(old.id) == nil {
		return template
	}
	return template.With("Resources", resources.With(old.id, withPoliciesOf(old.node, resources.Get(old.id))))
}

func withPoliciesOf(old, resource *cfn.Node) *cfn.Node {
	return with(with(resource, deletionPolicy, old.Get(deletionPolicy)), updateReplacePolicy, old.Get(updateReplacePolicy))
}
