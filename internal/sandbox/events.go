package sandbox

import (
	"slices"
	"strconv"
	"strings"

	"splitter/internal/sandbox/wire"
)

// newestEvents gives the positions of the wanted events, the latest first.
func (st *liveStack) newestEvents(wanted func(event) bool) []int {
	var positions []int
	for i, e := range slices.Backward(st.events) {
		if wanted(e) {
			positions = append(positions, i)
		}
	}
	return positions
}

func (st *liveStack) describeEvent(position int) wire.Fields {
	e := st.events[position]
	description := wire.Fields{
		wire.Text("EventId", st.id[strings.LastIndex(st.id, "/")+1:]+"-"+strconv.Itoa(position)),
		wire.Text("StackId", st.id), wire.Time("Timestamp", e.time),
		wire.Text("LogicalResourceId", e.logicalID), wire.Value("PhysicalResourceId", e.physicalID),
		wire.Text("ResourceType", e.typ), wire.Text("ResourceStatus", e.status), wire.Text("ResourceStatusReason", e.reason),
	}
	if op := e.operation; op != nil {
		description = append(description, wire.Text("OperationId", op.id), wire.Text("ClientRequestToken", op.token))
	}
	return description
}

func (r *Region) describeStackEvents(in wire.Form) (wire.Fields, error) {
	st := r.findStack(in.Get("StackName"))
	if st == nil {
		return nil, noSuchStack(in.Get("StackName"))
	}
	return paged(in, "StackEvents", st.newestEvents(func(event) bool { return true }), func(position int) wire.Fields {
		return append(st.describeEvent(position), wire.Text("StackName", st.name))
	})
}

func (r *Region) describeEvents(in wire.Form) (wire.Fields, error) {
	if in.Has("ChangeSetName") {
		return r.describeValidation(in)
	}
	st, err := r.requireStack(in)
	operationID := in.Get("OperationId")
	if at := slices.IndexFunc(r.operations, func(op *operation) bool { return op.id == operationID }); at >= 0 {
		st, err = r.operations[at].stack, nil
	}
	if err != nil {
		return nil, err
	}
	failed := func(e event) bool { return strings.HasSuffix(e.status, "_FAILED") }
	positions := st.newestEvents(func(e event) bool {
		passesFilter := failed(e) || !in.Bool("Filters.FailedEvents")
		return e.operation != nil && (operationID == "" || e.operation.id == operationID) && passesFilter
	})
	return paged(in, "OperationEvents", positions, func(position int) wire.Fields {
		e, eventType := st.events[position], "PROGRESS_EVENT"
		if e.physicalID == st.id {
			eventType = "STACK_EVENT"
		} else if failed(e) {
			eventType = "PROVISIONING_ERROR"
		}
		return append(st.describeEvent(position), wire.Text("EventType", eventType),
			wire.Text("OperationType", e.operation.apiType()), wire.Text("OperationStatus", e.operation.apiStatus()))
	})
}

// describeValidation gives the details that a change set's status leaves out (F48).
func (r *Region) describeValidation(in wire.Form) (wire.Fields, error) {
	set, err := r.requireChangeSet(in)
	if err != nil {
		return nil, err
	}
	return paged(in, "OperationEvents", set.conflicts, func(c conflict) wire.Fields {
		return wire.Fields{
			wire.Text("EventId", set.name+"-"+c.logicalID), wire.Text("StackId", set.stack.id), wire.Time("Timestamp", set.created),
			wire.Text("OperationType", "CREATE_CHANGESET"), wire.Text("EventType", "VALIDATION_ERROR"),
			wire.Text("LogicalResourceId", c.logicalID), wire.Text("ResourceType", c.typ),
			wire.Text("ValidationName", "NAME_CONFLICT_VALIDATION"), wire.Text("ValidationPath", "/Resources/"+c.logicalID),
			wire.Text("ValidationFailureMode", "FAIL"), wire.Text("ValidationStatus", "FAILED"),
			wire.Text("ValidationStatusReason", c.reason),
		}
	})
}

func (op *operation) apiType() string {
	if op.log.Kind == Import {
		return "UPDATE_STACK" // the API has no type for imports
	}
	return string(op.log.Kind) + "_STACK"
}

func (op *operation) apiStatus() string {
	switch {
	case op.log.Status == "":
		return "IN_PROGRESS"
	case op.log.Failure != "":
		return "FAILED"
	}
	return "SUCCEEDED"
}
