package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"splitter/internal/sandbox/wire"
	"splitter/internal/stack"
)

// Kind is the kind of a stack operation.
type Kind string

// The kinds of operation.
const (
	Create Kind = "CREATE"
	Update Kind = "UPDATE"
	Import Kind = "IMPORT"
	Delete Kind = "DELETE"
)

// operation is one run of CloudFormation on a stack. It does its work at one instant, four fifths of
// the way through, and cleans up or rolls back at the end.
type operation struct {
	log    Operation
	region *Region
	stack  *liveStack
	id     string

	// token is the ClientRequestToken, and request identifies what it was sent with.
	token, request string
	changeSet      *changeSet
	// instant takes no time: for set-up, and for nested stacks, which run inside their parent's time.
	instant         bool
	noRollback      bool
	deleteOnFailure bool
	// dropOnRollback is the API's RetainExceptOnCreate flag (F5).
	dropOnRollback bool
	policy         string
	// abandon names the resources that DeleteStack was told to leave.
	abandon []string

	previous, target *deployment
	planned          *plannedFailure
	undo             []func()
	replaced         []*member
}

// failure is the root cause of a rollback.
type failure struct {
	logicalID, reason string
}

func (f *failure) Error() string { return f.reason }

// statusReason is an error in CloudFormation's words, which are whole sentences.
func statusReason(format string, args ...any) error { return fmt.Errorf(format, args...) }

func (r *Region) newOperation(st *liveStack, kind Kind, target *deployment) *operation {
	return &operation{
		log:    Operation{Stack: st.name, Kind: kind, Template: target.text, Parameters: target.sent},
		region: r, stack: st, id: r.newUUID(), policy: st.policy, previous: st.deployed, target: target,
	}
}

// start checks the account's capacity and sets the operation going.
func (op *operation) start() error {
	r, st := op.region, op.stack
	if !op.instant && r.busyResources()+len(op.target.order) > r.sandbox.options.Limits.ConcurrentResources {
		return wire.Refuse("LimitExceededException", "Limit on the number of resources in concurrent stack operations exceeded")
	}
	r.register(st)
	r.lagBehind(st)
	r.retireChangeSets(st, op.changeSet)
	if op.token != "" {
		st.tokens[op.token] = op.request
	}
	op.log.Start, op.log.EffectsBefore = r.now, len(r.effects)
	r.operations = append(r.operations, op)
	st.last = op
	op.setStatus(string(op.log.Kind)+"_IN_PROGRESS", "User Initiated")
	op.planned = op.plannedFailure()
	if op.log.Kind == Delete {
		r.after(op.duration(), op.deleteStack)
		return nil
	}
	if op.log.Kind != Create {
		st.updated = r.now
	}
	st.deployed = op.target
	total := op.duration()
	r.after(total*4/5, func() { r.after(total-total*4/5, op.work()) })
	return nil
}

func (r *Region) busyResources() int {
	busy := 0
	for _, st := range r.stacks {
		if st.status.InFlight() && st.last.target != nil {
			busy += len(st.last.target.order)
		}
	}
	return busy
}

func (op *operation) duration() time.Duration {
	latency := op.region.sandbox.options.Latency
	switch {
	case op.instant:
		return 0
	case op.log.Kind == Import:
		return latency.Import.of(len(op.target.imports))
	}
	return latency.Update.of(max(len(op.target.order), len(op.previous.order)))
}

// work changes the resources, and returns what is left to do.
func (op *operation) work() (ending func()) {
	apply := op.applyTemplate
	if op.log.Kind == Import {
		apply = op.applyImports
	}
	if err := apply(); err != nil {
		return op.fail(err)
	}
	if op.log.Kind == Update {
		op.setStatus("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "")
	}
	return func() {
		op.cleanUp()
		op.finish(string(op.log.Kind)+"_COMPLETE", "")
	}
}

func (op *operation) fail(err error) (ending func()) {
	kind, reason := op.log.Kind, err.Error()
	op.log.Failure = reason
	if cause := new(failure); errors.As(err, &cause) {
		verb := kind
		if kind == Update && op.previous.definitions[cause.logicalID] == nil {
			verb = Create
		}
		op.record(cause.logicalID, string(verb)+"_FAILED", cause.reason)
		reason = "The following resource(s) failed to " + map[Kind]string{Create: "create", Update: "update", Import: "import"}[verb] +
			": [" + cause.logicalID + "]. "
	}
	if op.noRollback && kind != Import {
		return func() { op.finish(string(kind)+"_FAILED", reason) }
	}
	unknowns, phase := op.region.unknowns, string(kind)+"_ROLLBACK"
	endsNewStack := op.previous.template == nil && unknowns.FailedImportEndsNewStack
	if kind == Create || endsNewStack {
		phase = "ROLLBACK"
	}
	op.setStatus(phase+"_IN_PROGRESS", reason)
	if kind == Import && unknowns.ImportRollbackFails {
		return func() { op.finish("IMPORT_ROLLBACK_FAILED", reason) }
	}
	return func() { op.rollBack(phase) }
}

func (op *operation) rollBack(phase string) {
	for _, undo := range slices.Backward(op.undo) {
		undo()
	}
	if op.log.Kind != Create {
		op.stack.deployed = op.previous
	}
	if op.log.Kind == Update {
		op.setStatus("UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS", "")
	}
	op.finish(phase+"_COMPLETE", "")
	if op.deleteOnFailure {
		op.region.deleteAtOnce(op.stack)
	}
}

func (op *operation) finish(status, reason string) {
	op.setStatus(status, reason)
	op.log.End, op.log.Status = op.region.now, stack.Status(status)
	if set := op.changeSet; set != nil {
		set.execution = "EXECUTE_COMPLETE"
		if op.log.Failure != "" {
			set.execution = "EXECUTE_FAILED"
		}
	}
	// The log outlives the operation, and must not keep every past template's tree alive.
	op.previous, op.target, op.undo, op.replaced = nil, nil, nil, nil
}

func (op *operation) setStatus(status, reason string) {
	st := op.stack
	st.status, st.reason = stack.Status(status), reason
	st.events = append(st.events, event{op.region.now, op, st.name, stackType, st.id, status, reason})
}

// record logs an event of a resource, which need not exist yet.
func (op *operation) record(logicalID, status, reason string) {
	e := event{time: op.region.now, operation: op, logicalID: logicalID, status: status, reason: reason}
	if m := op.stack.members[logicalID]; m != nil {
		e.typ, e.physicalID = m.typ, m.resource.physicalID
	} else if def := op.target.definitions[logicalID]; def != nil {
		e.typ = def.typ
	}
	op.stack.events = append(op.stack.events, e)
}

func (op *operation) recordOf(m *member, status, reason string) {
	op.stack.events = append(op.stack.events, event{op.region.now, op, m.id, m.typ, m.resource.physicalID, status, reason})
}

// setMember writes the stack's record of a resource, until a rollback restores the one before.
func (op *operation) setMember(m *member) {
	members := op.stack.members
	before := members[m.id]
	members[m.id] = m
	op.undo = append(op.undo, func() {
		if before == nil {
			delete(members, m.id)
		} else {
			members[m.id] = before
		}
	})
}

// eachResource visits the resources in order, and blames the first error on the one visited.
func (op *operation) eachResource(definitions []*definition, visit func(*definition) error) error {
	for _, def := range definitions {
		if op.planned != nil && op.planned.logicalID == def.id {
			break
		}
		if err := visit(def); err != nil {
			return &failure{def.id, err.Error()}
		}
	}
	if op.planned != nil {
		return &failure{op.planned.logicalID, op.planned.reason}
	}
	return nil
}
