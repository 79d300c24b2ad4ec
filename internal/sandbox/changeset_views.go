package sandbox

import (
	"slices"

	"splitter/internal/sandbox/wire"
)

const incompleteWarning = "[WARN] --include-property-values option can return incomplete ChangeSet data because: " +
	"some values could not be evaluated"

func summarizeChangeSet(set *changeSet, reason string) wire.Fields {
	summary := wire.Fields{
		wire.Text("ChangeSetId", set.id), wire.Text("ChangeSetName", set.name),
		wire.Text("StackId", set.stack.id), wire.Text("StackName", set.stack.name),
		wire.Text("Description", set.description), wire.Time("CreationTime", set.created),
		wire.Text("Status", set.status), wire.Text("ExecutionStatus", set.execution), wire.Text("StatusReason", reason),
		wire.Bool("IncludeNestedStacks", set.nested),
	}
	if set.parent != nil {
		summary = append(summary, wire.Text("ParentChangeSetId", set.parent.id), wire.Text("RootChangeSetId", set.root().id))
	}
	return summary
}

func (r *Region) listChangeSets(in wire.Form) (wire.Fields, error) {
	st := r.findStack(in.Get("StackName"))
	if st == nil {
		return nil, noSuchStack(in.Get("StackName"))
	}
	active := slices.DeleteFunc(slices.Clone(st.changeSets), func(set *changeSet) bool { return set.execution == "EXECUTE_COMPLETE" })
	return paged(in, "Summaries", active, func(set *changeSet) wire.Fields { return summarizeChangeSet(set, set.reason) })
}

func (r *Region) describeChangeSet(in wire.Form) (wire.Fields, error) {
	set, err := r.requireChangeSet(in)
	if err != nil {
		return nil, err
	}
	changes, reason, valued := set.changes, set.reason, in.Bool("IncludePropertyValues")
	if set.status != "CREATE_COMPLETE" {
		changes = nil
	}
	if valued {
		changes = slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.action == "Modify" && len(c.valued) == 0 })
	}
	if valued && r.unknowns.ValuedViewIncomplete && len(changes) > 0 {
		var kept []change
		for i := 1; i < len(changes); i += 2 {
			kept = append(kept, changes[i])
		}
		changes, reason = kept, incompleteWarning
	}
	page, err := paged(in, "Changes", changes, func(c change) wire.Fields {
		return wire.Fields{wire.Text("Type", "Resource"), wire.Group("ResourceChange", c.describe(valued)...)}
	})
	return slices.Concat(summarizeChangeSet(set, reason), describeInputs(set.target), page,
		wire.Fields{wire.Text("OnStackFailure", set.onFailure)}), err
}

func (c change) describe(valued bool) wire.Fields {
	details, replacement := c.details, ""
	if valued {
		details = c.valued
	}
	if c.action == "Modify" {
		replacement = replacementOf(details)
	}
	policyAction := c.policyAction
	if c.action == "Modify" && replacement == "False" {
		policyAction = ""
	}
	if valued && c.action == "Add" {
		replacement = "True" // as recorded (F13)
	}
	childID := ""
	if c.child != nil {
		childID = c.child.id
	}
	var scope []string
	for _, d := range details {
		if !slices.Contains(scope, d.attribute) {
			scope = append(scope, d.attribute)
		}
	}
	return wire.Fields{
		wire.Text("Action", c.action), wire.Text("LogicalResourceId", c.logicalID),
		wire.Text("PhysicalResourceId", c.physicalID), wire.Text("ResourceType", c.typ),
		wire.Text("Replacement", replacement), wire.Text("PolicyAction", policyAction), wire.Text("ChangeSetId", childID),
		wire.Strings("Scope", scope), wire.List("Details", details, detail.describe),
		wire.When(valued, wire.Text("BeforeContext", compact(c.before))), wire.When(valued, wire.Text("AfterContext", compact(c.after))),
	}
}

func (d detail) describe() wire.Fields {
	changeType := "Modify"
	if d.before == nil {
		changeType = "Add"
	} else if d.after == nil {
		changeType = "Remove"
	}
	return wire.Fields{
		wire.Group("Target",
			wire.Text("Attribute", d.attribute), wire.Text("Name", d.name), wire.Text("RequiresRecreation", d.recreation),
			wire.Text("Path", d.path), wire.When(d.path != "", wire.Text("AttributeChangeType", changeType)),
			wire.When(d.before != nil, wire.Value("BeforeValue", display(d.before))),
			wire.When(d.after != nil, wire.Value("AfterValue", display(d.after)))),
		wire.Text("Evaluation", d.evaluation), wire.Text("ChangeSource", d.source), wire.Text("CausingEntity", d.cause),
	}
}
