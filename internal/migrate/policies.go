package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// A policy that is made anew cannot be read itself, so these checks read what holds it. They name a holder only
// by its policy, since its own name may be made from a secret.

// policyDocument is the property under which a layout accepts that a live policy goes back to the template's.
const policyDocument = "PolicyDocument"

// heldPolicy is one policy resource, as one of its holders has it.
type heldPolicy struct {
	id       string
	holder   catalog.PolicyHolder
	holderID string
	// properties are the resource's, evaluated, and model is the holder's, or nil if that could not be read.
	properties, model *cfn.Node
	// isGone is set if AWS says that there is no such holder, or that a queue or a topic has no policy.
	isGone bool
}

func (h heldPolicy) String() string { return "the " + h.holder.Kind + " of " + h.id }

func (h heldPolicy) documentNamed(name string) *cfn.Node {
	for _, policy := range h.model.Get("Policies").Elements() {
		if policy.Get("PolicyName").Scalar() == name {
			return policy.Get(policyDocument)
		}
	}
	return nil
}

// live is the document in force, or nil.
func (h heldPolicy) live() *cfn.Node {
	if h.holder.Limit == 0 {
		return h.model.Get(policyDocument)
	}
	return h.documentNamed(h.properties.Get("PolicyName").Scalar())
}

func (r *run) hashOfPolicy(h heldPolicy) string {
	return r.hash(cfn.NewList(statementsOf(h.live())...).Canonical())
}

// policyRisks says which policies are made anew, and what an operator will see of it.
func policyRisks(p *runbook.Plan) []string {
	ids := map[string][]string{}
	for _, r := range p.Recreated() {
		ids[r.Recreate] = append(ids[r.Recreate], r.ID)
	}
	var risks []string
	if standIns := ids[plan.StandIn]; len(standIns) > 0 {
		risks = append(risks, fmt.Sprintf("IAM policies cannot be imported, so these are made anew, with no gap: %s. "+
			"Meanwhile their roles hold a second copy, with a name such as %s.", phrase.ShortList(standIns), p.StandInName(standIns[0])))
	}
	if overwritten := ids[plan.Overwrite]; len(overwritten) > 0 {
		risks = append(risks, fmt.Sprintf("Queue and topic policies cannot be imported, so these are written again, with no gap: %s.",
			phrase.ShortList(overwritten)))
	}
	return risks
}

// checkPolicies takes the baseline of the policies that are to be made anew. It refuses one that has been edited
// by hand, since the new copy would undo that, and one whose stand-in would not fit (F72).
func (r *run) checkPolicies(ctx context.Context, observed runbook.Observation, f *checkResults) error {
	held, err := r.readPolicies(ctx, observed)
	if err != nil {
		return err
	}
	for _, h := range held {
		if h.live() == nil {
			r.Note(runbook.Preflight, "%s was not seen in its %s, so edits by hand were not looked for", h.id, h.holder.Kind)
			continue
		}
		if wasEdited(h.properties.Get(policyDocument), h.live()) && !r.acknowledges(h.id, policyDocument) {
			f.add("Make the template and the policy agree, or accept the loss "+acknowledgement(h.id, policyDocument),
				"%s holds other statements than the template gives it, and making the policy anew would undo that", h)
		}
		if size := sizeWithStandIns(h, held); size > h.holder.Limit {
			f.add("Leave it where it is: take it off the \"recreate\" list. Or make room, by turning an inline policy into a managed one.",
				"%s has no room for a stand-in: it would have %d characters of inline policy, and IAM allows %d", h, size, h.holder.Limit)
		}
		f.Lock()
		if f.baseline.Properties[h.id] == nil {
			f.baseline.Properties[h.id] = map[string]string{}
		}
		f.baseline.Properties[h.id][r.hash(h.holderID)] = r.hashOfPolicy(h)
		f.Unlock()
	}
	return nil
}

// sizeWithStandIns is the most inline policy that a holder has during the run.
func sizeWithStandIns(h heldPolicy, all []heldPolicy) int {
	size := 0
	for _, policy := range h.model.Get("Policies").Elements() {
		size += plan.PolicySize(policy.Get(policyDocument))
	}
	for _, other := range all {
		if other.holder == h.holder && other.holderID == h.holderID && h.holder.Limit > 0 {
			size += plan.PolicySize(other.live())
		}
	}
	return size
}

// comparePolicies requires that each holder has the statements that it had, and no stand-in.
func (v *verifier) comparePolicies(ctx context.Context, observed runbook.Observation) error {
	held, err := v.readPolicies(ctx, observed)
	for _, h := range held {
		before, wasSeen := v.Journal.Baseline.Properties[h.id][v.hash(h.holderID)]
		switch wasRead := h.model != nil || h.isGone; {
		case !wasSeen:
		case !wasRead:
			v.Note(runbook.Verify, "The %s of %s could not be read, so it was not compared", h.holder.Kind, h.id)
		case h.live() == nil:
			v.differs("%s no longer has that policy", h)
		case before != v.hashOfPolicy(h) && !v.acknowledges(h.id, policyDocument):
			v.differs("what %s holds has changed", h)
		}
		if name := v.Plan.StandInName(h.id); h.documentNamed(name) != nil {
			v.differs("%s still has its stand-in, %s: delete that in IAM", h, name)
		}
	}
	return err
}

// withoutPoliciesToBeReset drops from a role's live model the policies whose edits by hand the layout gives up.
func (r *run) withoutPoliciesToBeReset(typeName string, live *cfn.Node) *cfn.Node {
	if _, isHolder := catalog.AsHolder(typeName); !isHolder {
		return live
	}
	for id := range r.movesWithNoGap() {
		if declared, err := r.declarations(); err == nil && declared.byID[id] != nil && r.acknowledges(id, policyDocument) {
			name := declared.byID[id].properties.Get("PolicyName")
			isIt := func(policy *cfn.Node) bool { return policy.Get("PolicyName").Equal(name) }
			live = live.With("Policies", cfn.NewList(slices.DeleteFunc(slices.Clone(live.Get("Policies").Elements()), isIt)...))
		}
	}
	return live
}

// movesWithNoGap names the policies that the run makes anew while one copy stays in force.
func (r *run) movesWithNoGap() map[string]bool {
	ids := map[string]bool{}
	for _, resource := range r.Plan.Resources {
		// In the part of a plan that comes before recreation, only the baseline shows them.
		isToCome := catalog.FollowsWithNoGap(resource.Type) && r.Journal.Baseline.Properties[resource.ID] != nil
		if isToCome || resource.Recreate == plan.StandIn || resource.Recreate == plan.Overwrite {
			ids[resource.ID] = true
		}
	}
	return ids
}

// readPolicies reads each holder of each such policy, from whichever stack has the policy now.
func (r *run) readPolicies(ctx context.Context, observed runbook.Observation) ([]heldPolicy, error) {
	ids := r.movesWithNoGap()
	var held []heldPolicy
	for _, s := range observed {
		if len(ids) == 0 || s.Description == nil || s.Foreign != "" || s.State.Template == "" {
			continue
		}
		found, err := r.findHolders(ctx, s, ids)
		if err != nil {
			return nil, err
		}
		held = append(held, found...)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(session.ConcurrentReads)
	for i := range held {
		group.Go(func() error {
			h := &held[i]
			if !cfn.IsKnown(cfn.NewString(h.holderID)) {
				return nil
			}
			var err error
			h.model, err = r.ReadLive(ctx, h.holder.ReadAs, stack.Identifier{{Key: h.holder.Key, Value: h.holderID}})
			h.isGone = errors.Is(err, stack.ErrNotFound)
			if h.isGone || stack.WillNotAnswer(err) {
				return nil
			}
			return err
		})
	}
	return held, group.Wait()
}

// findHolders works out what a stack's policies name, from its parameters and the physical ids of its resources.
func (r *run) findHolders(ctx context.Context, s runbook.ObservedStack, ids map[string]bool) ([]heldPolicy, error) {
	t, err := r.Current().Declared(s.State)
	if err != nil {
		return nil, err
	}
	policies := slices.DeleteFunc(slices.Clone(t.Resources()), func(p cfn.Resource) bool { return !ids[p.ID] || plan.IsTombstone(p) })
	if len(policies) == 0 {
		return nil, nil
	}
	listed, err := r.Cloud.Resources(ctx, s.Description.ID)
	if err != nil {
		return nil, err
	}
	env := r.Plan.Environment()
	for name, parameter := range s.Description.Parameters {
		if _, isLink := plan.LinkRead(name); isLink {
			env.Parameters[name] = parameter.Effective()
		}
	}
	env.Resolve = func(id, attribute string) (*cfn.Node, error) {
		at := slices.IndexFunc(listed, func(resource stack.Resource) bool { return resource.LogicalID == id })
		if at >= 0 && catalog.NamesHolder(listed[at].Type, attribute) {
			return cfn.NewString(listed[at].PhysicalID), nil
		}
		return cfn.Unknown(cfn.Reference{Name: id, Attribute: attribute}.String()), nil
	}
	eval := cfn.NewEvaluator(t, env)
	var held []heldPolicy
	for _, policy := range policies {
		properties := evaluateProperties(policy, eval)
		for _, f := range properties.Entries() {
			kind, namesHolders := catalog.HolderIn(policy.Type, f.Key)
			for _, id := range f.Value.Strings() {
				if namesHolders {
					held = append(held, heldPolicy{id: policy.ID, holder: kind, holderID: id, properties: properties})
				}
			}
		}
	}
	return held, nil
}
