package sandbox

import (
	"maps"
	"slices"
	"time"

	"splitter/internal/cfn"
	"splitter/internal/sandbox/wire"
	"splitter/internal/stack"
)

const stackType = "AWS::CloudFormation::Stack"

// liveStack is one stack, from its creation until after its deletion.
type liveStack struct {
	name, id string
	parent   *liveStack

	status                    stack.Status
	reason                    string
	created, updated, deleted time.Time

	// deployed has no template while the stack is a shell under review (F18).
	deployed  *deployment
	members   map[string]*member
	outputs   []output
	imported  map[string]bool // the exports that it reads
	protected bool
	policy    string

	changeSets []*changeSet
	events     []event
	tokens     map[string]string // client request token to the request that used it
	last       *operation
	drift      *detection
	nextDrift  *detection
	// before is its description from before its latest operation, which the next staleReplies readers get.
	before       wire.Fields
	staleReplies int
}

// member is a stack's record of one resource. It is replaced, never edited, so a rollback can put it back.
type member struct {
	*definition
	resource *resource
	status   string
	updated  time.Time
	// properties have their intrinsics resolved, and applied their dynamic references as well.
	properties, applied *cfn.Node
}

type event struct {
	time                                       time.Time
	operation                                  *operation
	logicalID, typ, physicalID, status, reason string
}

func (r *Region) newStack(name string) (*liveStack, error) {
	live := 0
	for _, st := range r.stacks {
		if st.status != stack.DeleteComplete {
			live++
		}
	}
	if live >= r.sandbox.options.Limits.Stacks {
		return nil, wire.Refuse("LimitExceededException", "Limit for stack has been exceeded")
	}
	return r.newShell(name), nil
}

func (r *Region) newShell(name string) *liveStack {
	return &liveStack{
		name: name, id: r.arn("cloudformation", "stack/"+name+"/"+r.newUUID()),
		status: stack.ReviewInProgress, reason: "User Initiated", created: r.now,
		deployed: &deployment{}, members: map[string]*member{}, tokens: map[string]string{},
	}
}

// register makes a new stack visible. It comes last, so that a refusal leaves none behind (F16).
func (r *Region) register(st *liveStack) {
	if r.stackIndex[st.id] == nil {
		r.stacks = append(r.stacks, st)
		r.stackIndex[st.id], r.stackIndex[st.name] = st, st
	}
}

// findStack takes a name or an id. A deleted stack answers only to its id.
func (r *Region) findStack(nameOrID string) *liveStack { return r.stackIndex[nameOrID] }

func (r *Region) requireStack(in wire.Form) (*liveStack, error) {
	if st := r.findStack(in.Get("StackName")); st != nil {
		return st, nil
	}
	return nil, invalid("Stack with id %s does not exist", in.Get("StackName"))
}

// noSuchStack is the other wording of requireStack's refusal, which some calls use (F45).
func noSuchStack(name string) error { return invalid("Stack [%s] does not exist", name) }

func (st *liveStack) checkUpdatable() error {
	if st.status.Updatable() || st.status == "CREATE_FAILED" || st.status == "UPDATE_FAILED" {
		return nil
	}
	return invalid("Stack:%s is in %s state and can not be updated.", st.id, st.status)
}

// checkToken reports whether this very request was seen before, and refuses a token that another used (F57).
func (st *liveStack) checkToken(token, request string) (repeated bool, err error) {
	earlier, used := st.tokens[token]
	if used && earlier != request {
		return false, tokenExists(token)
	}
	return used, nil
}

func tokenExists(token string) error {
	return wire.Refuse("TokenAlreadyExistsException",
		"The client request token %s has already been used for this stack. Retry the request with a different client request token", token)
}

func (st *liveStack) sortedMembers() []*member {
	members := make([]*member, 0, len(st.members))
	for _, id := range slices.Sorted(maps.Keys(st.members)) {
		members = append(members, st.members[id])
	}
	return members
}

func (st *liveStack) root() *liveStack {
	for st.parent != nil {
		st = st.parent
	}
	return st
}
