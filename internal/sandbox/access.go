package sandbox

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// A policy resource is no thing of its own. It writes a document into a role, a user, a group, a queue
// or a topic, which then holds it, whatever becomes of the resource (F70 to F74).

const (
	inlinePolicyType      = "AWS::IAM::Policy"
	queuePolicyType       = "AWS::SQS::QueuePolicy"
	queueInlinePolicyType = "AWS::SQS::QueueInlinePolicy"
	topicPolicyType       = "AWS::SNS::TopicPolicy"
	topicInlinePolicyType = "AWS::SNS::TopicInlinePolicy"
)

// holderProperty is a property in which a policy names holders of one kind.
type holderProperty struct{ name, kind string }

var holderProperties = map[string][]holderProperty{
	inlinePolicyType:        {{"Roles", "role"}, {"Users", "user"}, {"Groups", "group"}},
	"AWS::IAM::RolePolicy":  {{"RoleName", "role"}},
	"AWS::IAM::UserPolicy":  {{"UserName", "user"}},
	"AWS::IAM::GroupPolicy": {{"GroupName", "group"}},
	queuePolicyType:         {{"Queues", "queue"}},
	queueInlinePolicyType:   {{"Queue", "queue"}},
	topicPolicyType:         {{"Topics", "topic"}},
	topicInlinePolicyType:   {{"TopicArn", "topic"}},
}

var holderKinds = map[string]string{
	"AWS::IAM::Role": "role", "AWS::IAM::User": "user", "AWS::IAM::Group": "group", queueType: "queue", topicType: "topic",
}

// inlineLimits are the most characters, white space aside, that a holder's inline policies may have together (F72).
var inlineLimits = map[string]int{"role": 10240, "user": 2048, "group": 5120}

type policyHolder struct{ kind, id string }

func (h policyHolder) String() string { return h.kind + " " + h.id }

func (res *resource) asHolder() policyHolder { return policyHolder{holderKinds[res.typ()], res.ref} }

// policySlot is a place for one document. A queue or a topic has one, with no name.
type policySlot struct {
	holder policyHolder
	name   string
}

func (s policySlot) title() string { return strings.TrimSpace("policy " + s.name) }
func (s policySlot) place() string { return s.title() + " of " + s.holder.String() }

type heldPolicy struct {
	name     string
	document *cfn.Node
	writer   *resource
}

// Lapse is a moment at which a role, a user, a group, a queue or a topic stopped holding a policy
// document, under whatever name.
type Lapse struct {
	// Holder is a kind and an id, such as "role shop-Worker".
	Holder   string
	Document *cfn.Node
	// LogicalID is that of the resource which removed the document, or wrote another over it.
	LogicalID string
}

// Lapses returns every lapse so far, in order.
func (r *Region) Lapses() []Lapse {
	defer r.enter()()
	return slices.Clone(r.lapses)
}

// Policies returns the document in each slot, by words such as "policy logs of role shop-Worker".
// Those that a role declares itself are among its properties instead.
func (r *Region) Policies() map[string]*cfn.Node {
	defer r.enter()()
	documents := map[string]*cfn.Node{}
	for holder, policies := range r.held {
		for _, policy := range policies {
			documents[policySlot{holder, policy.name}.place()] = policy.document
		}
	}
	return documents
}

func policySlots(typ string, properties *cfn.Node) []policySlot {
	var slots []policySlot
	for _, named := range holderProperties[typ] {
		for _, id := range properties.Get(named.name).Strings() {
			slots = append(slots, policySlot{policyHolder{named.kind, id}, properties.Get("PolicyName").Scalar()})
		}
	}
	return slots
}

func policyDocument(properties *cfn.Node) *cfn.Node {
	document := properties.Get("PolicyDocument")
	if parsed, err := cfn.ParseDocument(document.Scalar()); document.IsScalar() && err == nil {
		return parsed
	}
	return document
}

func (r *Region) heldIn(slot policySlot) (heldPolicy, bool) {
	policies := r.held[slot.holder]
	if i := slices.IndexFunc(policies, func(p heldPolicy) bool { return p.name == slot.name }); i >= 0 {
		return policies[i], true
	}
	return heldPolicy{}, false
}

// writePolicy takes a policy's holders from what one set of its properties gives them to what another does.
// Either may be nil.
func (r *Region) writePolicy(res *resource, before, after *cfn.Node) {
	wanted := policySlots(res.typ(), after)
	dropped := slices.DeleteFunc(policySlots(res.typ(), before), func(slot policySlot) bool { return slices.Contains(wanted, slot) })
	deletesFirst := r.unknowns.PolicyRenameDeletesFirst && res.typ() == inlinePolicyType
	if deletesFirst {
		r.emptySlots(res, dropped)
	}
	for _, slot := range wanted {
		r.setSlot(res, slot, policyDocument(after))
	}
	if !deletesFirst {
		r.emptySlots(res, dropped)
	}
}

func (r *Region) emptySlots(res *resource, slots []policySlot) {
	for _, slot := range slots {
		r.setSlot(res, slot, nil)
	}
}

// setSlot writes a document, or removes it, whoever wrote the one that is there.
func (r *Region) setSlot(writer *resource, slot policySlot, document *cfn.Node) {
	old, wasHeld := r.heldIn(slot)
	policies := slices.DeleteFunc(r.held[slot.holder], func(p heldPolicy) bool { return p.name == slot.name })
	if document != nil {
		policies = append(policies, heldPolicy{slot.name, document, writer})
	}
	r.held[slot.holder] = policies
	if wasHeld && !slices.ContainsFunc(policies, func(p heldPolicy) bool { return p.document.Equal(old.document) }) {
		r.lapses = append(r.lapses, Lapse{slot.holder.String(), old.document, writer.logicalID})
	}
	writer.emptied = writer.emptied && document == nil
	for _, other := range r.sharers(writer, slot) {
		if document == nil {
			r.empty(other)
		} else {
			r.logEffect(Overwritten, other)
		}
		r.forgetIfSpent(other)
	}
}

// sharers are the other resources that name a slot.
func (r *Region) sharers(res *resource, slot policySlot) []*resource {
	return slices.DeleteFunc(slices.Clone(r.slots[slot.place()]), func(other *resource) bool { return other == res })
}

// forgetIfSpent drops a retained policy of which nothing is left: each of its slots is empty, or some stack's.
func (r *Region) forgetIfSpent(res *resource) {
	if res.owner != nil || res.deleted || holderProperties[res.typ()] == nil || catalog.Lookup(res.typ()).Importable {
		return
	}
	for _, slot := range policySlots(res.typ(), res.live) {
		_, isHeld := r.heldIn(slot)
		if isHeld && !slices.ContainsFunc(r.sharers(res, slot), func(other *resource) bool { return other.owner != nil }) {
			return
		}
	}
	r.vacate(res)
	r.closeGap(res)
	res.deleted = true
}

// dropPolicies lets a holder's policies go with it.
func (r *Region) dropPolicies(holder policyHolder) {
	policies := r.held[holder]
	delete(r.held, holder)
	for _, policy := range policies {
		for _, res := range r.sharers(nil, policySlot{holder, policy.name}) {
			r.forgetIfSpent(res)
		}
	}
}

// withPolicies adds to the Policies of a role, a user or a group those that other resources put there.
func (r *Region) withPolicies(host *resource, properties *cfn.Node, counts func(writer *resource) bool) *cfn.Node {
	entries := slices.Clone(properties.Get("Policies").Elements())
	for _, policy := range r.held[host.asHolder()] {
		if policy.name != "" && counts(policy.writer) {
			entries = append(entries,
				cfn.NewMap(cfn.Pair("PolicyName", cfn.NewString(policy.name)), cfn.Pair("PolicyDocument", policy.document)))
			properties = with(properties, "Policies", cfn.NewList(entries...))
		}
	}
	return properties
}

// readInlinePolicy gives a queue's or a topic's policy as its inline type, whichever resource wrote it (F74).
func (r *Region) readInlinePolicy(typ, id string) *cfn.Node {
	if typ != queueInlinePolicyType && typ != topicInlinePolicyType {
		return nil
	}
	named := holderProperties[typ][0]
	policy, isHeld := r.heldIn(policySlot{holder: policyHolder{named.kind, id}})
	if !isHeld {
		return nil
	}
	return cfn.NewMap(cfn.Pair(named.name, cfn.NewString(id)), cfn.Pair("PolicyDocument", policy.document))
}

// declaredPolicies are those in the properties of the role, user or group itself.
func (r *Region) declaredPolicies(holder policyHolder) []heldPolicy {
	var policies []heldPolicy
	for typ, kind := range holderKinds {
		if host := r.findResource(typ, holder.id); kind == holder.kind && host != nil {
			for _, entry := range host.live.Get("Policies").Elements() {
				policies = append(policies, heldPolicy{entry.Get("PolicyName").Scalar(), policyDocument(entry), host})
			}
		}
	}
	return policies
}

func policySize(document *cfn.Node) int {
	if document == nil {
		return 0
	}
	return len(strings.Join(strings.Fields(document.JSON()), ""))
}
