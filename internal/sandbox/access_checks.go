package sandbox

import (
	"slices"

	"splitter/internal/cfn"
)

// checkPolicyWrite gives the refusal, if any, to create or update a policy with these properties, or with none to delete it.
func (r *Region) checkPolicyWrite(res *resource, before, after *cfn.Node) error {
	had, wanted := policySlots(res.typ(), before), policySlots(res.typ(), after)
	for _, slot := range slices.Concat(had, wanted) {
		if err := r.checkSharing(res, slot, !slices.Contains(had, slot)); err != nil {
			return err
		}
	}
	for _, slot := range wanted {
		if err := r.checkPolicySize(slot, had, policyDocument(after)); err != nil {
			return err
		}
	}
	return nil
}

// checkSharing keeps a policy out of a slot that is another's (F70, F74).
func (r *Region) checkSharing(res *resource, slot policySlot, isNew bool) error {
	held, isHeld := r.heldIn(slot)
	switch res.typ() {
	case inlinePolicyType:
		if r.unknowns.InlinePolicyOverwrites {
			return nil
		}
	case queuePolicyType, topicPolicyType:
		if !r.unknowns.QueuePolicyChecked {
			return nil
		}
	case topicInlinePolicyType:
		if isNew && isHeld {
			return alreadyExists(res.typ(), slot.holder.id)
		}
		return nil
	default:
		return nil
	}
	for _, other := range r.sharers(res, slot) {
		stillCounts := other.owner == nil && r.unknowns.RetainedPolicyStillManaged
		isAnotherStacks := other.owner != nil && other.owner != res.owner
		if other.typ() == res.typ() && (stillCounts || isAnotherStacks) {
			return statusReason("Policy resource was already managed by another stack")
		}
	}
	isOwnStacks := isHeld && held.writer.owner == res.owner && !r.unknowns.PolicyCheckedInStack
	if isNew && isHeld && !isOwnStacks {
		return statusReason("The %s already exists on the %s.", slot.title(), slot.holder)
	}
	return nil
}

// checkPolicySize holds a role, a user or a group to its limit. had are the slots that the policy is leaving or rewriting.
func (r *Region) checkPolicySize(slot policySlot, had []policySlot, document *cfn.Node) error {
	limit, size := inlineLimits[slot.holder.kind], policySize(document)
	if limit == 0 {
		return nil
	}
	for _, policy := range slices.Concat(r.held[slot.holder], r.declaredPolicies(slot.holder)) {
		goneByThen := r.unknowns.PolicyRenameDeletesFirst && slices.Contains(had, policySlot{slot.holder, policy.name})
		if policy.name != slot.name && !goneByThen {
			size += policySize(policy.document)
		}
	}
	if size > limit {
		return statusReason("Maximum policy size of %d bytes exceeded for %s", limit, slot.holder)
	}
	return nil
}
