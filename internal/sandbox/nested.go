package sandbox

import (
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// childRequest is what a nested stack's properties ask of it, if its template is within reach.
func (r *Region) childRequest(properties *cfn.Node, settings stack.Settings) (req request, found bool) {
	req = request{Parameters: map[string]string{}, Settings: settings, trusted: true}
	for _, p := range properties.Get("Parameters").Entries() {
		req.Parameters[p.Key] = strings.Join(p.Value.Strings(), ",")
	}
	req.Template, found = r.sandbox.storage.Fetch(properties.Get("TemplateURL").Scalar())
	return req, found
}

// deployChild runs a nested stack. One whose template is out of reach has no child, and made-up outputs.
func (r *Region) deployChild(res *resource, properties *cfn.Node) error {
	req, found := r.childRequest(properties, res.taggedBy.deployed.settings)
	if !found {
		return nil
	}
	if res.child == nil {
		_, path, _ := strings.Cut(res.physicalID, ":stack/")
		name, _, _ := strings.Cut(path, "/")
		child, err := r.newStack(name)
		if err != nil {
			return err
		}
		child.id, child.parent, res.child = res.physicalID, res.owner, child
	}
	return r.deployAtOnce(res.child, req)
}

// childOutdated reports whether a nested stack's URL now leads to another template than the deployed one.
func (r *Region) childOutdated(res *resource) bool {
	if res.child == nil {
		return false
	}
	template, found := r.sandbox.storage.Fetch(res.live.Get("TemplateURL").Scalar())
	return found && template != res.child.deployed.text
}

// addChildChangeSets works out a change set for each nested stack that is added or modified (F102).
// It gives the reason for which the parent fails, if a child does.
func (r *Region) addChildChangeSets(parent *changeSet) (failure string) {
	for i, c := range parent.changes {
		if c.typ != stackType || c.properties == nil {
			continue
		}
		req, found := r.childRequest(r.childInputs(parent.target.definitions[c.logicalID], c.properties, parent.target),
			parent.target.settings)
		if !found {
			continue
		}
		child, reason := r.addChildChangeSet(parent, c.logicalID, req)
		parent.changes[i].child = child
		if failure == "" && reason != "" && reason != noChanges && reason != noUpdates {
			failure = "Nested change set " + child.id + " was not successfully created: Currently in FAILED."
		}
	}
	return failure
}

// childInputs plays the bad side of F102, on which a child knows nothing that comes from a resource of its parent.
func (r *Region) childInputs(def *definition, properties *cfn.Node, parent *deployment) *cfn.Node {
	if !r.unknowns.NestedInputsUnknown {
		return properties
	}
	inputs := properties.Get("Parameters")
	for _, input := range def.written().Get("Parameters").Entries() {
		if slices.ContainsFunc(cfn.References(input.Value), func(ref cfn.Reference) bool { return parent.mentions(ref.Name) }) {
			inputs = with(inputs, input.Key, cfn.Unknown(input.Key))
		}
	}
	return with(properties, "Parameters", inputs)
}

func (r *Region) addChildChangeSet(parent *changeSet, logicalID string, req request) (child *changeSet, failure string) {
	child = &changeSet{
		name: parent.name + "-" + logicalID, kind: Update, created: r.now, parent: parent, nested: true,
		status: "CREATE_IN_PROGRESS", execution: "UNAVAILABLE",
	}
	if m := parent.stack.members[logicalID]; m != nil && m.resource.child != nil {
		child.stack = m.resource.child
	} else {
		child.kind, child.stack = Create, r.newShell(parent.stack.name+"-"+logicalID+"-"+r.newUUID()[:8])
		child.stack.parent = parent.stack
	}
	req.nestedPreview = true
	failure, err := r.workOut(child, req, true)
	if err != nil {
		child.target, failure = &deployment{}, err.Error()
	}
	if r.unknowns.NestedPreviewFails {
		failure = "Template format error: duplicate Export names [{{IntrinsicFunction://Fn::Join}}] in the Outputs block"
	}
	return child, r.addChangeSet(child, failure)
}

// dropChildChangeSets goes with the deletion or the execution of their parent, and takes the shells of new children too.
func (r *Region) dropChildChangeSets(parent *changeSet) {
	for _, c := range parent.changes {
		if c.child == nil {
			continue
		}
		r.dropChangeSet(c.child)
		if shell := c.child.stack; shell.status == stack.ReviewInProgress {
			shell.status, shell.deleted = stack.DeleteComplete, r.now
			delete(r.stackIndex, shell.name)
		}
	}
}

func (set *changeSet) root() *changeSet {
	for set.parent != nil {
		set = set.parent
	}
	return set
}
