package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"splitter/internal/sandbox/wire"
	"splitter/internal/stack"
)

const noChanges = "The submitted information didn't contain changes. Submit different information to create a change set."

// changeSet is worked out when it is created, and shows its result once its latency has passed.
type changeSet struct {
	id, name, description string
	stack                 *liveStack
	kind                  Kind
	created               time.Time
	onFailure             string
	// nested is IncludeNestedStacks. Only a nested stack's change set has a parent.
	nested bool
	parent *changeSet
	// attributes are what a repeated request must match (F57).
	attributes [][2]string

	status, execution, reason string
	target                    *deployment
	changes                   []change
	conflicts                 []conflict
}

func (set *changeSet) executed() bool { return strings.HasPrefix(set.execution, "EXECUTE_") }

func (r *Region) findChangeSet(in wire.Form) *changeSet {
	name := in.Get("ChangeSetName")
	st := r.findStack(in.Get("StackName"))
	if set := r.changeSets[name]; set != nil || st == nil {
		return set
	}
	for _, set := range slices.Backward(st.changeSets) {
		keepsItsName := set.execution != "EXECUTE_COMPLETE" || !r.unknowns.ExecutedChangeSetLosesName
		if set.name == name && keepsItsName {
			return set
		}
	}
	return nil
}

func (r *Region) requireChangeSet(in wire.Form) (*changeSet, error) {
	name := in.Get("ChangeSetName")
	if set := r.findChangeSet(in); set != nil {
		return set, nil
	}
	switch {
	case strings.HasPrefix(name, "arn:"):
	case in.Get("StackName") == "":
		return nil, invalid("StackName must be specified if ChangeSetName is not specified as an ARN.")
	case r.findStack(in.Get("StackName")) == nil:
		return nil, noSuchStack(in.Get("StackName"))
	}
	return nil, &wire.Error{Status: 404, Code: "ChangeSetNotFound", Message: "ChangeSet [" + name + "] does not exist"}
}

func (r *Region) createChangeSet(in wire.Form) (wire.Fields, error) {
	set := &changeSet{
		name: in.Get("ChangeSetName"), description: in.Get("Description"), kind: Kind(cmp.Or(in.Get("ChangeSetType"), "UPDATE")),
		created: r.now, onFailure: in.Get("OnStackFailure"), status: "CREATE_IN_PROGRESS", execution: "UNAVAILABLE",
		nested: in.Bool("IncludeNestedStacks"),
	}
	if set.kind == Import && set.nested {
		return nil, invalid("IncludeNestedStacks is not supported for changeSet type: IMPORT")
	}
	req, err := r.readRequest(in)
	if err != nil {
		return nil, err
	}
	set.attributes = [][2]string{
		{"Template", digest(req.Template)},
		{"Parameters", digest(request{Parameters: req.Parameters, Previous: req.Previous, Settings: req.Settings, Imports: req.Imports})},
		{"ClientToken", in.Get("ClientToken")},
	}
	if earlier := r.findChangeSet(in); earlier != nil {
		mismatch := set.mismatch(earlier)
		if mismatch == "" && (in.Has("ClientToken") || !earlier.executed()) {
			return earlier.reply(), nil
		}
		if !earlier.executed() {
			return nil, wire.Refuse("AlreadyExistsException",
				"ChangeSet %s cannot be created due to a mismatch with existing attribute %s", set.name, mismatch)
		}
	}
	if set.stack, err = r.stackForChangeSet(in.Get("StackName"), set.kind); err != nil {
		return nil, err
	}
	reason, err := r.workOut(set, req, !in.Bool("DisableValidation"))
	if err != nil {
		return nil, err
	}
	r.addChangeSet(set, reason)
	return set.reply(), nil
}

func (set *changeSet) reply() wire.Fields {
	return wire.Fields{wire.Text("Id", set.id), wire.Text("StackId", set.stack.id)}
}

func (set *changeSet) mismatch(earlier *changeSet) string {
	for i, attribute := range set.attributes {
		if earlier.attributes[i] != attribute {
			return attribute[0]
		}
	}
	return ""
}

func (r *Region) stackForChangeSet(name string, kind Kind) (*liveStack, error) {
	st := r.findStack(name)
	switch {
	case kind != Create && kind != Update && kind != Import:
		return nil, invalid("Value '%s' at 'changeSetType' failed to satisfy constraint: Member must satisfy enum value set", kind)
	case kind == Update && (st == nil || st.status == stack.ReviewInProgress):
		return nil, noSuchStack(name)
	case st == nil && !namePattern().MatchString(name):
		return nil, violates("stackName", name, namePattern())
	case st == nil:
		return r.newStack(name)
	case st.status == stack.ReviewInProgress:
		return st, nil
	case kind == Create:
		return nil, invalid("Stack [%s] already exists and cannot be created again with the changeSet.", name)
	}
	return st, st.checkUpdatable()
}

// workOut fills in the change set. An error refuses the call; a reason accepts it and then fails it.
func (r *Region) workOut(set *changeSet, req request, validate bool) (reason string, err error) {
	if set.kind != Import && len(req.Imports) > 0 {
		return "", invalid("ResourcesToImport is only supported for changeSet type: IMPORT")
	}
	if set.target, err = r.prepare(set.stack, req); err != nil {
		return "", err
	}
	forecast, err := r.predict(set.stack, set.target)
	if err != nil {
		return "", err
	}
	switch {
	case set.kind == Import:
		return r.workOutImport(set, req, forecast)
	case validate && len(forecast.conflicts) > 0:
		set.conflicts = forecast.conflicts
		return "The following hook(s)/validation failed: [AWS::EarlyValidation::ResourceExistenceCheck]. " +
			"To troubleshoot Early Validation errors, use the DescribeEvents API for detailed failure information.", nil
	case set.kind == Update && forecast.empty() && set.target.transformed():
		return noUpdates, nil
	case set.kind == Update && forecast.empty():
		return noChanges, nil
	}
	set.changes = forecast.changes
	return "", nil
}

// addChangeSet gives the reason for which the change set will fail, be it its own or a child's.
func (r *Region) addChangeSet(set *changeSet, failure string) string {
	st := set.stack
	if r.findStack(st.id) == nil {
		r.register(st)
		st.events = append(st.events, event{r.now, nil, st.name, stackType, st.id, string(st.status), st.reason})
	}
	set.id = r.arn("cloudformation", "changeSet/"+set.name+"/"+r.newUUID())
	r.changeSets[set.id] = set
	st.changeSets = append(st.changeSets, set)
	if set.nested && failure == "" {
		failure = r.addChildChangeSets(set)
	}
	takes := r.sandbox.options.Latency.ChangeSet.of(len(set.target.order))
	r.runJob(Job{Kind: ChangeSetJob, Stack: st.name, ChangeSet: set.name}, takes, func() { set.settle(failure) })
	return failure
}

func (set *changeSet) settle(failure string) {
	set.status = "CREATE_COMPLETE"
	switch {
	case failure != "":
		set.status, set.reason = "FAILED", failure
	case set.parent != nil:
		set.reason = "Only executable from the root change set."
	case set.execution == "UNAVAILABLE":
		set.execution = "AVAILABLE"
	}
}

// retireChangeSets runs as an operation starts: executing one change set deletes the stack's
// others, and an update without one leaves them obsolete (F57).
func (r *Region) retireChangeSets(st *liveStack, executing *changeSet) {
	for _, set := range slices.Clone(st.changeSets) {
		switch {
		case set == executing:
			set.execution = "EXECUTE_IN_PROGRESS"
			r.dropChildChangeSets(set)
			set.target = &deployment{text: set.target.text, parameters: set.target.parameters, settings: set.target.settings}
		case set.executed():
		case executing != nil:
			r.dropChangeSet(set)
		case set.status != "FAILED":
			set.execution = "OBSOLETE"
		}
	}
}

func (r *Region) dropChangeSet(set *changeSet) {
	r.dropChildChangeSets(set)
	set.stack.changeSets = slices.DeleteFunc(set.stack.changeSets, func(other *changeSet) bool { return other == set })
	if !set.executed() {
		delete(r.changeSets, set.id)
	}
}

func badStatus(format string, args ...any) error {
	return wire.Refuse("InvalidChangeSetStatus", format, args...)
}

func (r *Region) executeChangeSet(in wire.Form) (wire.Fields, error) {
	set, err := r.requireChangeSet(in)
	if err != nil {
		return nil, err
	}
	token := in.Get("ClientRequestToken")
	repeated, err := set.stack.checkToken(token, set.id)
	switch {
	case err != nil:
		return nil, err
	case repeated && r.unknowns.RepeatedExecuteTokenExists:
		return nil, tokenExists(token)
	case repeated && !r.unknowns.RepeatedExecuteBadStatus:
		return nil, nil
	case set.status != "CREATE_COMPLETE":
		return nil, badStatus("ChangeSet [%s] cannot be executed in its current status of [%s]", set.id, set.status)
	case set.execution != "AVAILABLE":
		return nil, badStatus("ChangeSet [%s] cannot be executed in its current execution status of [%s]", set.id, set.execution)
	case set.onFailure != "" && in.Has("DisableRollback"):
		return nil, invalid("You cannot specify both DisableRollback and OnStackFailure.")
	}
	op := r.newOperation(set.stack, set.kind, set.target)
	op.changeSet, op.noRollback, op.deleteOnFailure = set, set.onFailure == "DO_NOTHING", set.onFailure == "DELETE"
	op.readOptions(in, set.id)
	return nil, op.start()
}

func (r *Region) deleteChangeSet(in wire.Form) (wire.Fields, error) {
	set := r.findChangeSet(in)
	switch {
	case set == nil && in.Has("StackName") && r.findStack(in.Get("StackName")) == nil:
		return nil, noSuchStack(in.Get("StackName"))
	case set == nil:
		return nil, nil
	case set.parent != nil:
		return nil, invalid("A nested change set can be deleted only with its root change set, %s", set.root().id)
	case set.status == "CREATE_IN_PROGRESS":
		return nil, badStatus("Cannot delete ChangeSet in status %s", set.status)
	case set.execution == "EXECUTE_IN_PROGRESS":
		return nil, badStatus("Cannot delete ChangeSet in execution status %s", set.execution)
	}
	r.dropChangeSet(set)
	return nil, nil
}
