package sandbox

import (
	"maps"
	"slices"
	"time"

	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// Resource is a physical resource, alive or not.
type Resource struct {
	// Serial is the resource's identity. It is never reused, and survives an import, which PhysicalID may not (F27).
	Serial     uint64
	Type       string
	PhysicalID string
	Identifier stack.Identifier
	// Properties are what the service holds, secrets included.
	Properties *cfn.Node
	// Owner is the name of the stack that holds it, or "". LogicalID is its last one.
	Owner     string
	LogicalID string
	// Holders are the stack and logical id under which it was created, and then those of each import.
	Holders []Holder
	Deleted bool
	// Emptied says that it exists but has lost its contents: a bucket its objects, or a policy its slot.
	Emptied bool
	// SecretVersion and SecretValue are a secret's current ones.
	SecretVersion, SecretValue string
	// Serves is the snapshot that a deployment or a function version holds, or that a stage or an alias points at.
	// An API's maps each route, such as "GET /cart", to its properties. A function's is its properties.
	Serves *cfn.Node
}

// Holder is a place that a physical resource has had.
type Holder struct{ Stack, LogicalID string }

// EffectKind says what happened to a physical resource.
type EffectKind string

// The kinds of effect.
const (
	Created EffectKind = "created"
	// Updated is any run of the update handler. It names no properties when none changed.
	Updated EffectKind = "updated"
	// Replaced is logged on the old resource, beside the new one's Created.
	Replaced      EffectKind = "replaced"
	Deleted       EffectKind = "deleted"
	DeleteFailed  EffectKind = "not deleted"
	Imported      EffectKind = "imported"
	Snapshotted   EffectKind = "snapshotted"
	Emptied       EffectKind = "emptied"
	Overwritten   EffectKind = "overwritten"
	SecretWritten EffectKind = "given a new secret version"
	Rotated       EffectKind = "rotated"
	Rebooted      EffectKind = "given its pending changes"
	CustomCreate  EffectKind = "sent Create"
	CustomUpdate  EffectKind = "sent Update"
	CustomDelete  EffectKind = "sent Delete"
)

// Effect is one thing done to a physical resource.
type Effect struct {
	Time       time.Time
	Kind       EffectKind
	Serial     uint64
	Type       string
	PhysicalID string
	// Stack owned the resource at the time.
	Stack     string
	LogicalID string
	// Properties are the top-level ones that changed.
	Properties []string
	// After is all that the service held of the resource afterwards.
	After *cfn.Node
}

// Operation is one stack operation. End and Status are zero while it runs.
type Operation struct {
	Stack      string
	Kind       Kind
	Start, End time.Time
	Status     stack.Status
	// Failure is the root cause, if it failed.
	Failure  string
	Template string
	// Parameters are the values sent, NoEcho ones in clear. Those sent with UsePreviousValue are absent.
	Parameters map[string]string
	// EffectsBefore is how many effects there were when it started.
	EffectsBefore int
}

// Gap is a time in which a live resource had no owner. To is zero while that lasts.
type Gap struct {
	Serial    uint64
	Type      string
	LogicalID string
	From, To  time.Time
}

// Calls counts requests by "service:Action". Served holds all that were not throttled, refusals and faults too.
type Calls struct{ Served, Throttled map[string]int }

// Stack is a stack as it truly is: nothing is masked or mangled.
type Stack struct {
	stack.Description
	Template  string
	Resources []stack.Resource
	// ChangeSets names those not yet executed.
	ChangeSets []string
}

func (r *Region) logEffect(kind EffectKind, res *resource, properties ...string) {
	r.effects = append(r.effects, Effect{
		Time: r.now, Kind: kind, Serial: res.spec.Serial, Type: res.typ(), PhysicalID: res.physicalID,
		Stack: res.ownerName(), LogicalID: res.logicalID, Properties: properties, After: res.live,
	})
}

func (res *resource) ownerName() string {
	if res.owner == nil {
		return ""
	}
	return res.owner.name
}

func (r *Region) public(res *resource) Resource {
	view := Resource{
		Serial: res.spec.Serial, Type: res.typ(), PhysicalID: res.physicalID, Identifier: res.identity.Identifier,
		Properties: res.live, Owner: res.ownerName(), LogicalID: res.logicalID, Deleted: res.deleted, Emptied: res.emptied,
		Holders: slices.Clone(res.holders), Serves: r.serves(res),
	}
	if res.secret != nil {
		view.SecretVersion, view.SecretValue = res.secret.current, res.secret.value
	}
	return view
}

// Resources returns every physical resource that ever existed, oldest first.
func (r *Region) Resources() []Resource {
	defer r.enter()()
	all := make([]Resource, len(r.resources))
	for i, res := range r.resources {
		all[i] = r.public(res)
	}
	return all
}

// Resource returns what a stack holds under a logical id.
func (r *Region) Resource(stackName, logicalID string) (Resource, bool) {
	defer r.enter()()
	res, err := r.memberResource(stackName, logicalID)
	if err != nil {
		return Resource{}, false
	}
	return r.public(res), true
}

// Value gives what Ref (for the attribute "") or Fn::GetAtt of a stack's resource would give now.
func (r *Region) Value(stackName, logicalID, attribute string) (*cfn.Node, error) {
	defer r.enter()()
	if _, err := r.memberResource(stackName, logicalID); err != nil {
		return nil, err
	}
	st := r.findStack(stackName)
	return r.readMember(st, st.deployed, logicalID, attribute)
}

// Effects returns all that was done to physical resources, in order.
func (r *Region) Effects() []Effect {
	defer r.enter()()
	return slices.Clone(r.effects)
}

// Operations returns the stack operations in the order they started, those of Deploy and of nested stacks too.
func (r *Region) Operations() []Operation {
	defer r.enter()()
	all := make([]Operation, len(r.operations))
	for i, op := range r.operations {
		all[i] = op.log
	}
	return all
}

// Gaps returns every interval in which a live resource had no owner.
func (r *Region) Gaps() []Gap {
	defer r.enter()()
	return slices.Clone(r.gaps)
}

// Calls returns the requests received so far.
func (r *Region) Calls() Calls {
	defer r.enter()()
	return Calls{maps.Clone(r.calls.Served), maps.Clone(r.calls.Throttled)}
}

// Parameters returns what Parameter Store holds.
func (r *Region) Parameters() map[string]string {
	defer r.enter()()
	values := map[string]string{}
	for name, p := range r.parameters {
		values[name] = p.value()
	}
	return values
}

// Stacks returns the stacks that are not deleted, by name.
func (r *Region) Stacks() map[string]Stack {
	defer r.enter()()
	all := map[string]Stack{}
	for _, st := range r.stacks {
		if st.status != stack.DeleteComplete {
			all[st.name] = st.public()
		}
	}
	return all
}

func (st *liveStack) public() Stack {
	view := Stack{Template: st.deployed.text, Description: stack.Description{
		Name: st.name, ID: st.id, Status: st.status, StatusReason: st.reason, Updated: st.updated,
		Parameters: map[string]stack.Parameter{}, Outputs: map[string]stack.Output{}, Settings: st.deployed.settings,
	}}
	view.Settings.TerminationProtection, view.Settings.Policy = st.protected, st.policy
	if st.parent != nil {
		view.ParentID = st.parent.id
	}
	for key, p := range st.deployed.parameters {
		view.Parameters[key] = p.Parameter
	}
	for _, o := range st.outputs {
		view.Outputs[o.key] = stack.Output{Value: o.value, Export: o.export}
	}
	for _, m := range st.sortedMembers() {
		view.Resources = append(view.Resources, stack.Resource{
			LogicalID: m.id, Type: m.typ, PhysicalID: m.resource.physicalID, Status: m.status,
		})
	}
	for _, set := range st.changeSets {
		if !set.executed() {
			view.ChangeSets = append(view.ChangeSets, set.name)
		}
	}
	return view
}
