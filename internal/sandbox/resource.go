package sandbox

import (
	"errors"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/sandbox/physical"
)

// resource is a physical thing. It outlives the stack that made it, if that stack lets it.
type resource struct {
	spec     physical.Spec
	identity physical.Identity
	// physicalID is what listings show, and ref what Ref gives. They can part at an import (F27).
	physicalID, ref string
	slot            string
	// live is what the service holds, which edits out of band can change.
	live *cfn.Node
	// snapshot is what an API deployment or a function version serves.
	snapshot *cfn.Node
	// revision counts the updates that made its stream, or its latest version, anew.
	revision int

	owner     *liveStack
	logicalID string
	holders   []Holder
	// taggedBy is the stack whose tags it carries, even once that stack has let it go (F22).
	taggedBy *liveStack

	deleted, emptied bool
	secret           *secret
	database         Database
	child            *liveStack
}

func (res *resource) typ() string { return res.spec.Type }

func (res *resource) property(name string) string { return res.live.Get(name).Scalar() }

func identifierKey(typ, identifier string) string { return typ + " " + identifier }

func alreadyExists(typ, name string) error {
	return statusReason("Resource of type '%s' with identifier '%s' already exists.", typ, name)
}

func (r *Region) specOf(st *liveStack, def *definition, properties *cfn.Node) physical.Spec {
	return physical.Spec{
		Type: def.typ, StackName: st.name, LogicalID: def.id,
		Account: r.account, Region: r.name, Partition: r.partition, Properties: properties,
	}
}

func slotKey(typ string, identity physical.Identity) string {
	if identity.Slot == "" {
		return ""
	}
	return typ + " " + identity.Slot
}

func (r *Region) slotOf(st *liveStack, def *definition, properties *cfn.Node) string {
	return slotKey(def.typ, physical.New(r.specOf(st, def, properties)))
}

// takenName gives a resource's custom name if something else holds it already (F48).
func (r *Region) takenName(st *liveStack, def *definition, properties *cfn.Node) string {
	facts := catalog.Lookup(def.typ)
	name := properties.Get(facts.NameProperty)
	if !facts.Importable || name == nil || !cfn.IsKnown(name) {
		return ""
	}
	isStoredAlready := def.typ == parameterType && r.parameters[name.Scalar()] != nil
	if len(r.slots[r.slotOf(st, def, properties)]) > 0 || isStoredAlready {
		return name.Scalar()
	}
	return ""
}

// provision creates a physical resource, owned by the stack.
func (r *Region) provision(st *liveStack, def *definition, properties *cfn.Node) (*resource, error) {
	res := &resource{spec: r.specOf(st, def, properties), live: properties, owner: st, taggedBy: st, logicalID: def.id}
	res.spec.Serial, res.holders = r.nextSerial(), []Holder{{st.name, def.id}}
	res.identity = physical.New(res.spec)
	res.physicalID, res.ref, res.slot = res.identity.PhysicalID, res.identity.PhysicalID, slotKey(def.typ, res.identity)
	if err := r.checkSlot(res, res.slot); err != nil {
		return nil, err
	}
	if err := r.checkPolicyWrite(res, nil, properties); err != nil {
		return nil, err
	}
	if err := r.runCreateHandler(res); err != nil {
		return nil, err
	}
	r.resources = append(r.resources, res)
	if res.identity.Identifier != nil {
		r.identified[identifierKey(def.typ, res.identity.Identifier.String())] = res
	}
	r.occupy(res)
	r.writePolicy(res, nil, properties)
	r.logEffect(Created, res)
	return res, nil
}

func (r *Region) checkSlot(res *resource, slot string) error {
	for _, holder := range r.slots[slot] {
		// A replacement takes over from its predecessor, if it can be told from it.
		succeeds := holder.owner == res.owner && holder.logicalID == res.logicalID &&
			!slices.Equal(holder.identity.Identifier, res.identity.Identifier)
		if holder != res && !succeeds {
			return alreadyExists(res.typ(), res.physicalID)
		}
	}
	return nil
}

// places are the slots that a resource holds or writes to, and the resources that it is attached to.
func (res *resource) places() []string {
	places := attachmentPoints(res)
	for _, slot := range policySlots(res.typ(), res.live) {
		places = append(places, slot.place())
	}
	if res.slot != "" {
		places = append(places, res.slot)
	}
	return places
}

func (r *Region) occupy(res *resource) {
	for _, place := range res.places() {
		r.slots[place] = append(r.slots[place], res)
	}
}

func (r *Region) vacate(res *resource) {
	for _, place := range res.places() {
		r.slots[place] = slices.DeleteFunc(r.slots[place], func(holder *resource) bool { return holder == res })
	}
}

// modify runs a resource's update handler, which writes the properties that differ.
func (r *Region) modify(res *resource, before, after *cfn.Node) error {
	if res.deleted {
		return errors.New(notFound(res.typ(), res.physicalID))
	}
	changed, live, slot := differingKeys(before, after), res.live, res.slot
	for _, name := range changed {
		live = with(live, name, after.Get(name))
	}
	if len(changed) > 0 {
		spec := res.spec
		spec.Properties = after
		slot = slotKey(res.typ(), physical.New(spec))
	}
	if err := r.checkSlot(res, slot); err != nil {
		return err
	}
	if err := r.checkPolicyWrite(res, res.live, live); err != nil {
		return err
	}
	if err := r.runUpdateHandler(res, after, changed); err != nil {
		return err
	}
	if revises(res.typ(), res.live, live) {
		res.revision++
	}
	r.writePolicy(res, res.live, live)
	if len(changed) > 0 {
		r.vacate(res)
		res.live, res.slot = live, slot
		r.occupy(res)
	}
	r.logEffect(Updated, res, changed...)
	r.writeWholeModel(res, after)
	return nil
}

// destroy deletes a physical resource, and whatever its deletion takes with it.
func (r *Region) destroy(res *resource) {
	if !res.deleted {
		r.runDeleteHandler(res)
		r.vacate(res)
		r.writePolicy(res, res.live, nil)
		r.dropPolicies(res.asHolder())
		if key := identifierKey(res.typ(), res.identity.Identifier.String()); r.identified[key] == res {
			delete(r.identified, key)
		}
		r.logEffect(Deleted, res)
	}
	r.closeGap(res)
	res.deleted, res.owner = true, nil
}

func (r *Region) empty(res *resource) {
	res.emptied = true
	if res.typ() == bucketType {
		r.sandbox.storage.Empty(res.physicalID)
	}
	r.logEffect(Emptied, res)
}

// release leaves a resource alive with no owner.
func (r *Region) release(res *resource) {
	if res.deleted {
		return
	}
	r.gaps = append(r.gaps, Gap{Serial: res.spec.Serial, Type: res.typ(), LogicalID: res.logicalID, From: r.now})
	res.owner = nil
	if res.child != nil {
		res.child.parent = nil
	}
	r.forgetIfSpent(res)
}

// claim gives an unowned resource to a stack.
func (r *Region) claim(res *resource, st *liveStack, logicalID string) {
	r.closeGap(res)
	res.owner, res.taggedBy, res.logicalID = st, st, logicalID
	res.holders = append(res.holders, Holder{st.name, logicalID})
	if res.child != nil {
		res.child.parent = st
		return
	}
	res.physicalID = res.identity.ImportedID
	if r.unknowns.RefChangesAfterImport {
		res.ref = res.physicalID
	}
}

func (r *Region) closeGap(res *resource) {
	if res.owner != nil {
		return
	}
	for i, gap := range r.gaps {
		if gap.Serial == res.spec.Serial && gap.To.IsZero() {
			r.gaps[i].To = r.now
		}
	}
}

// findResource gives the live resource of a type that the physical id names.
func (r *Region) findResource(typ, physicalID string) *resource {
	return r.identified[identifierKey(typ, physicalID)]
}

func (r *Region) liveOfType(typ string) []*resource {
	var found []*resource
	for _, res := range r.resources {
		if res.typ() == typ && !res.deleted {
			found = append(found, res)
		}
	}
	return found
}

// liveWith gives the live resources of a type whose property is the value, or is a list that holds it.
func (r *Region) liveWith(typ, property, value string) []*resource {
	return slices.DeleteFunc(r.liveOfType(typ), func(res *resource) bool {
		return !slices.Contains(res.live.Get(property).Strings(), value)
	})
}
