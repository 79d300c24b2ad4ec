package sandbox

import (
	"cmp"
	"slices"

	"splitter/internal/sandbox/wire"
	"splitter/internal/stack"
)

const noUpdates = "No updates are to be performed."

func (op *operation) reply() wire.Fields {
	return wire.Fields{wire.Text("StackId", op.stack.id), wire.Text("OperationId", op.id)}
}

func (op *operation) readOptions(in wire.Form, request string) {
	op.token, op.request = in.Get("ClientRequestToken"), request
	op.noRollback = op.noRollback || in.Bool("DisableRollback") || in.Get("OnFailure") == "DO_NOTHING"
	op.deleteOnFailure = op.deleteOnFailure || in.Get("OnFailure") == "DELETE"
	op.dropOnRollback = in.Bool("RetainExceptOnCreate")
}

func (r *Region) createStack(in wire.Form) (wire.Fields, error) {
	name := in.Get("StackName")
	req, err := r.readRequest(in)
	if err != nil {
		return nil, err
	}
	if st := r.findStack(name); st != nil {
		if st.tokens[in.Get("ClientRequestToken")] == "create "+digest(req) {
			return st.last.reply(), nil
		}
		return nil, wire.Refuse("AlreadyExistsException", "Stack [%s] already exists", name)
	}
	if !namePattern().MatchString(name) {
		return nil, violates("stackName", name, namePattern())
	}
	st, err := r.newStack(name)
	if err != nil {
		return nil, err
	}
	if _, err := st.checkToken(in.Get("ClientRequestToken"), ""); err != nil {
		return nil, err
	}
	if st.policy, err = r.readPolicy(in, "StackPolicy"); err != nil {
		return nil, err
	}
	st.protected = in.Bool("EnableTerminationProtection")
	op, err := r.directOperation(st, Create, req)
	if err != nil {
		return nil, err
	}
	op.readOptions(in, "create "+digest(req))
	return op.reply(), op.start()
}

func (r *Region) updateStack(in wire.Form) (wire.Fields, error) {
	st := r.findStack(in.Get("StackName"))
	if st == nil {
		return nil, noSuchStack(in.Get("StackName"))
	}
	req, err := r.readRequest(in)
	if err != nil {
		return nil, err
	}
	request := "update " + digest(req)
	if repeated, err := st.checkToken(in.Get("ClientRequestToken"), request); err != nil {
		return nil, err
	} else if repeated {
		return st.last.reply(), nil
	}
	policy, err := r.readPolicy(in, "StackPolicy")
	if err != nil {
		return nil, err
	}
	override, err := r.readPolicy(in, "StackPolicyDuringUpdate")
	if err != nil {
		return nil, err
	}
	op, err := r.directOperation(st, Update, req)
	if err != nil {
		return nil, err
	}
	if op == nil {
		return nil, invalid(noUpdates)
	}
	op.readOptions(in, request)
	op.policy, st.policy = cmp.Or(override, st.policy), cmp.Or(policy, st.policy)
	return op.reply(), op.start()
}

// directOperation prepares an operation that has no change set. It is nil when there is nothing to do (F7).
func (r *Region) directOperation(st *liveStack, kind Kind, req request) (*operation, error) {
	if kind == Update {
		if err := st.checkUpdatable(); err != nil {
			return nil, err
		}
	}
	req.direct = true
	target, err := r.prepare(st, req)
	if err != nil {
		return nil, err
	}
	forecast, err := r.predict(st, target)
	if err != nil {
		return nil, err
	}
	if kind == Update && forecast.empty() && !target.transformed() {
		return nil, nil //nolint:nilnil // see above
	}
	return r.newOperation(st, kind, target), nil
}

func (r *Region) deleteStack(in wire.Form) (wire.Fields, error) {
	st := r.findStack(in.Get("StackName"))
	if st == nil || st.status == stack.DeleteComplete || st.status == "DELETE_IN_PROGRESS" {
		return nil, nil
	}
	if _, err := st.checkToken(in.Get("ClientRequestToken"), "delete"); err != nil {
		return nil, err
	}
	abandon := in.Strings("RetainResources")
	switch {
	case st.root().protected:
		return nil, invalid("Stack [%s] cannot be deleted while TerminationProtection is enabled", st.name)
	case st.status.InFlight():
		return nil, invalid("Stack [%s] cannot be deleted while in status %s", st.name, st.status)
	case len(abandon) > 0 && st.status != stack.DeleteFailed:
		return nil, invalid("Invalid operation on stack [%s]. When you delete a stack, specify which resources "+
			"to retain only when the stack is in the DELETE_FAILED state.", st.id)
	}
	op := r.newOperation(st, Delete, &deployment{})
	op.readOptions(in, "delete")
	op.abandon, op.instant = abandon, st.status == stack.ReviewInProgress
	return nil, op.start()
}

func (r *Region) deleteAtOnce(st *liveStack) {
	op := r.newOperation(st, Delete, &deployment{})
	op.instant = true
	_ = op.start() // only an operation that takes time can be refused
}

func (op *operation) deleteStack() {
	r, st := op.region, op.stack
	if err := r.checkExportsInUse(st, nil); err != nil {
		// The deletion is called off, and the stack goes back to where it stood.
		op.log.Failure = err.Error()
		op.finish(st.events[len(st.events)-2].status, "Delete canceled. "+err.Error())
		return
	}
	if op.planned != nil {
		op.log.Failure = op.planned.reason
		op.finish(string(stack.DeleteFailed), op.log.Failure)
		return
	}
	for _, m := range op.leaving() {
		policy := m.deletionPolicy()
		if slices.Contains(op.abandon, m.id) {
			policy = "Retain"
		}
		if !op.dispose(m, policy) {
			op.log.Failure = "The following resource(s) failed to delete: [" + m.id + "]. "
			op.finish(string(stack.DeleteFailed), op.log.Failure)
			return
		}
		delete(st.members, m.id)
	}
	r.setOutputs(st, nil)
	st.imported, st.deleted = nil, r.now
	delete(r.stackIndex, st.name)
	op.finish(string(stack.DeleteComplete), "")
}

func (r *Region) updateTerminationProtection(in wire.Form) (wire.Fields, error) {
	st, err := r.requireStack(in)
	if err != nil {
		return nil, err
	}
	if st.parent != nil {
		return nil, invalid("Termination protection cannot be updated on nested stack %s", st.id)
	}
	st.protected = in.Bool("EnableTerminationProtection")
	return wire.Fields{wire.Text("StackId", st.id)}, nil
}
