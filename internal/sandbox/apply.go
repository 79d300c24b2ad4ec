package sandbox

import (
	"maps"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// applyTemplate brings the stack's resources and outputs to the target, going by resolved values (F12).
func (op *operation) applyTemplate() error {
	r, st := op.region, op.stack
	if err := op.checkRemovals(); err != nil {
		return err
	}
	values := r.liveScope(st, op.target)
	err := op.eachResource(op.target.order, func(def *definition) error {
		properties, err := values.properties(def)
		if err != nil {
			return err
		}
		if old := st.members[def.id]; old != nil {
			return op.updateMember(old, def, properties)
		}
		return op.createMember(def, properties, "CREATE")
	})
	if err != nil {
		return err
	}
	if err := op.publishOutputs(values); err != nil {
		return err
	}
	if r.unknowns.PolicyEditNotStored {
		return op.forgetPolicyEdits()
	}
	return nil
}

// checkRemovals holds what leaves the template to the stack policy (F47).
func (op *operation) checkRemovals() error {
	for _, m := range op.leaving() {
		if err := checkPolicy(op.policy, "Update:Delete", m.definition); err != nil {
			return &failure{m.id, err.Error()}
		}
	}
	return nil
}

// leaving lists the members that the target lacks, readers before what they read.
func (op *operation) leaving() []*member {
	return readersFirst(slices.DeleteFunc(op.stack.sortedMembers(), func(m *member) bool { return op.target.definitions[m.id] != nil }))
}

func readersFirst(members []*member) []*member {
	slices.SortStableFunc(members, func(a, b *member) int { return b.rank - a.rank })
	return members
}

// createMember makes a physical resource, for a new logical id or as a replacement.
func (op *operation) createMember(def *definition, properties *cfn.Node, verb string) error {
	r := op.region
	op.record(def.id, verb+"_IN_PROGRESS", "")
	applied, err := r.resolveDynamic(properties)
	if err != nil {
		return err
	}
	res, err := r.provision(op.stack, def, applied)
	if err != nil {
		return err
	}
	m := &member{def, res, verb + "_COMPLETE", r.now, properties, applied}
	op.setMember(m)
	op.undo = append(op.undo, func() {
		policy := m.deletionPolicy()
		if policy == retainExceptOnCreate || op.dropOnRollback || verb == "UPDATE" {
			policy = "Delete"
		}
		op.dispose(m, policy)
	})
	op.recordOf(m, m.status, "")
	return nil
}

func (op *operation) updateMember(old *member, def *definition, properties *cfn.Node) error {
	r := op.region
	next := &member{def, old.resource, old.status, old.updated, old.properties, old.applied}
	var rewritten []string
	if r.unknowns.EqualRewriteReplaces {
		rewritten = differingKeys(old.written(), def.written())
	}
	edited := len(rewritten) > 0 || !old.properties.Equal(properties) || r.childOutdated(old.resource)
	policyEdit := len(policyEdits(old.definition, def)) > 0 && !r.unknowns.PolicyEditIsNoChange
	retagged := taggable(def.typ) && !maps.Equal(op.previous.settings.Tags, op.target.settings.Tags)
	handled := edited || retagged || (policyEdit && r.unknowns.PolicyEditRunsHandler)
	if !handled && !policyEdit && old.node.Get("Metadata").Equal(def.node.Get("Metadata")) {
		op.setMember(next)
		return nil
	}
	if handled {
		// Any update resolves the dynamic references anew (F31).
		applied, err := r.resolveDynamic(properties)
		if err != nil {
			return err
		}
		next.properties, next.applied = properties, applied
	}
	replacedByValue := replaces(def.typ, old.applied, next.applied) || lacksUpdatePolicy(def.typ, def.node, old.applied, next.applied)
	replacedByRewrite := len(rewritten) > 0 && replaces(def.typ, old.written(), def.written())
	if replacedByValue || replacedByRewrite {
		return op.replaceMember(old, next)
	}
	if err := checkPolicy(op.policy, "Update:Modify", def); err != nil {
		return err
	}
	op.recordOf(old, "UPDATE_IN_PROGRESS", "")
	if handled {
		if err := op.modifyMember(old, next); err != nil {
			return err
		}
	}
	next.status, next.updated = "UPDATE_COMPLETE", r.now
	op.setMember(next)
	op.recordOf(next, next.status, "")
	return nil
}

func (op *operation) modifyMember(old, next *member) error {
	r, res, revision := op.region, old.resource, old.resource.revision
	if old.typ == bucketType && slices.Contains(differingKeys(old.applied, next.applied), "NotificationConfiguration") {
		if err := r.checkNotifications(res, next.applied); err != nil {
			return err
		}
	}
	if err := r.modify(res, old.applied, next.applied); err != nil {
		return err
	}
	op.undo = append(op.undo, func() {
		if err := r.modify(res, next.applied, old.applied); err != nil {
			op.recordOf(old, "UPDATE_FAILED", err.Error())
		}
		// The readers get their old values back, so the attributes that they read go back too.
		res.revision = revision
	})
	return nil
}

func (op *operation) replaceMember(old, next *member) error {
	if catalog.IsCustom(old.typ) {
		return statusReason("Modifying service token is not allowed.")
	}
	if err := checkPolicy(op.policy, "Update:Replace", old.definition); err != nil {
		return err
	}
	if key := catalog.Lookup(old.typ).NameProperty; key != "" && next.applied.Get(key) != nil &&
		op.region.slotOf(op.stack, next.definition, next.applied) == old.resource.slot && old.resource.slot != "" {
		return statusReason("CloudFormation cannot update a stack when a custom-named resource requires replacing. "+
			"Rename %s and update the stack again.", old.resource.physicalID)
	}
	op.recordOf(old, "UPDATE_IN_PROGRESS", "Requested update requires the creation of a new physical resource; hence creating one.")
	if err := op.createMember(next.definition, next.properties, "UPDATE"); err != nil {
		return err
	}
	op.region.logEffect(Replaced, old.resource, differingKeys(old.applied, next.applied)...)
	op.replaced = append(op.replaced, old)
	return nil
}

// cleanUp disposes of what was replaced or removed. A failure here does not fail the update (F8, F9).
func (op *operation) cleanUp() {
	for _, m := range readersFirst(append(op.leaving(), op.replaced...)) {
		if successor := op.target.definitions[m.id]; successor != nil {
			op.dispose(m, successor.replacePolicy())
			continue
		}
		op.dispose(m, m.deletionPolicy()) // the policy already deployed (F3)
		delete(op.stack.members, m.id)
	}
}

// dispose takes a resource from the stack as the policy says, and reports whether that went well.
func (op *operation) dispose(m *member, policy string) bool {
	r := op.region
	if cfn.Retains(policy) {
		if r.unknowns.RetainStillSendsDelete && catalog.IsCustom(m.typ) {
			r.sendCustomDelete(m.resource)
		}
		op.recordOf(m, "DELETE_SKIPPED", "")
		r.release(m.resource)
		return true
	}
	op.recordOf(m, "DELETE_IN_PROGRESS", "")
	refusal := r.whyInUse(m.resource)
	if err := r.checkPolicyWrite(m.resource, m.resource.live, nil); err != nil {
		refusal = err.Error()
	}
	if planned := r.sandbox.takeFailure(op.stack.name, Delete, m.id); planned != nil {
		refusal = planned.reason
	}
	if refusal != "" {
		op.recordOf(m, "DELETE_FAILED", refusal)
		r.logEffect(DeleteFailed, m.resource)
		if op.log.Kind != Delete {
			r.release(m.resource)
		}
		return false
	}
	if policy == "Snapshot" {
		r.logEffect(Snapshotted, m.resource)
	}
	r.destroy(m.resource)
	op.recordOf(m, "DELETE_COMPLETE", "")
	return true
}
