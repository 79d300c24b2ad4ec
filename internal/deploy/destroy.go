package deploy

import (
	"context"
	"fmt"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/internal/stackconfig"
)

// Destroy deletes the session's stacks as their one stack would be deleted: in the reverse of the template's
// order, and by its policies. It is a deploy in which no stack is wanted, so running it again carries on.
// Confirm is asked once. With an error, the outcome says what was done.
func Destroy(ctx context.Context, s *session.Session, o Options) (*Outcome, error) {
	d := newDeployment(s, o)
	return d.outcome, d.underLock(ctx, "destroy", d.destroy)
}

func (d *deployment) destroy(ctx context.Context) error {
	p, err := d.planEnding(ctx)
	if err != nil {
		return err
	}
	forecast := d.forecastEnding(p)
	d.noteSnapshots(p)
	if d.DryRun {
		d.outcome.Passes, d.outcome.Waves = append(d.outcome.Passes, forecast...), p.Waves()
		return nil
	}
	if len(forecast) > 0 {
		if err := d.ask(ctx, Review{Passes: forecast}); err != nil {
			return err
		}
	}
	// That one answer is for every wave.
	d.Confirm, d.checked = nil, true
	if err = d.emptyFoundation(ctx, p); err == nil {
		err = d.converge(ctx, p)
	}
	if ctx.Err() != nil {
		err = interrupted(ctx)
	}
	switch {
	case err != nil && d.begun:
		return fmt.Errorf("%w\n  The destroy stopped partway. Run it again to finish it, once any cause is mended", err)
	case err != nil:
		return err
	}
	return d.checkNothingSurvives()
}

// planEnding refuses whatever would stop the destroy halfway, or lose data without the operator's word.
func (d *deployment) planEnding(ctx context.Context) (*passes.Plan, error) {
	if err := d.Delivery.ForAnotherStack; err != nil {
		return nil, err
	}
	problems, err := d.readForEnding(ctx)
	if err != nil {
		return nil, err
	}
	// The order does not matter yet.
	p, _ := passes.NewPlan(d.world)
	d.world.Ending = p.EndingBy(d.whole())
	if p, err = d.replan(ctx); err != nil {
		return nil, err
	}
	inUse, err := d.checkExports(ctx)
	if err != nil {
		return nil, err
	}
	return p, slices.Concat(problems, inUse, d.checkTemplate(), d.checkProtection(), d.checkStuck(p), d.checkConsent(p)).Err()
}

// ends gives what becomes of all that a stack has, at any depth.
func (d *deployment) ends(p *passes.Plan, s *passes.Stack) []impact.Change {
	ends := p.Ends(s.Name)
	for _, inner := range d.inner[s.Name] {
		staysWithItsParent := slices.ContainsFunc(ends, func(c impact.Change) bool {
			return c.LogicalID == rootOf(inner.LogicalID) && c.Retained
		})
		inner.Retained = inner.Retained || staysWithItsParent
		ends = append(ends, inner.Change)
	}
	return ends
}

func (d *deployment) forecastEnding(p *passes.Plan) []Pass {
	var all []Pass
	for _, s := range d.world.Stacks {
		if _, hasRemains := d.remains[s.Name]; hasRemains || s.Deployed != nil {
			all = append(all, Pass{Stack: s.Name, Operation: DeleteStack, Changes: shownAll(s, d.ends(p, s))})
		}
	}
	return all
}

func (d *deployment) noteSnapshots(p *passes.Plan) {
	var ids []string
	for _, s := range d.deployedStacks() {
		ids = append(ids, p.Snapshotted(s.Name)...)
	}
	if len(ids) > 0 {
		d.addNote("CloudFormation first takes a snapshot of %s. Snapshots stay, and are billed, until you delete them.", phrase.List(ids))
	}
}

// prepareDeletion is for an operation that has no change set to say what it does.
func (d *deployment) prepareDeletion(o *operation) {
	for _, id := range sortedKeys(o.Changes) {
		o.changes = append(o.changes, o.Changes[id])
	}
	for _, inner := range d.inner[o.Stack.Name] {
		if _, isStillThere := o.Stack.Deployed.Resources[rootOf(inner.LogicalID)]; !isStillThere {
			continue
		}
		inner.Retained = inner.Retained || o.Changes[rootOf(inner.LogicalID)].Retained
		if o.Changes[inner.LogicalID], o.changes = inner.Change, append(o.changes, inner.Change); inner.Retained {
			original := impact.Original{Place: inner.Place, Type: inner.Type, PhysicalID: inner.physicalID}
			o.LeftBehind = append(o.LeftBehind, passes.Leftover{Original: original, Why: passes.WhyRetained})
		}
	}
}

// setPolicyAside lets a destroy update a stack. Deleting one stack would not have asked its stack policy (F107).
func (d *deployment) setPolicyAside(ctx context.Context, s *passes.Stack) error {
	policy := stackconfig.ParsePolicy(s.Deployed.Settings.Policy)
	isInTheWay := s.Deployed.Settings.Policy != "" && slices.ContainsFunc(s.Deployed.Template.Resources(), func(r cfn.Resource) bool {
		return !policy.Permits("Update:Modify", r) || !policy.Permits("Update:Delete", r)
	})
	if !isInTheWay {
		return nil
	}
	s.Deployed.Settings.Policy = stackconfig.OpenPolicy
	return d.Cloud.SetStackPolicy(ctx, s.Deployed.ID, stackconfig.OpenPolicy)
}

// checkPoliciesStored does not take success on trust: an edit can be accepted and not stored (F1).
func (d *deployment) checkPoliciesStored(ctx context.Context, e *execution) error {
	text, err := d.Cloud.Template(ctx, e.description.ID, stack.Original)
	if err != nil {
		return err
	}
	stored, err := cfn.Parse(cfn.RestoreText(text))
	if err == nil {
		stored, err = impact.Expanded(e.description, stored, d.Caller)
	}
	if err != nil {
		return cfn.InFile("the template of "+e.Stack.Name, err)
	}
	var unstored []string
	for _, r := range e.Template.Resources() {
		if kept, _ := stored.Resource(r.ID); !kept.Node.Get("DeletionPolicy").Equal(r.Node.Get("DeletionPolicy")) {
			unstored = append(unstored, r.ID)
		}
	}
	if len(unstored) > 0 {
		return fmt.Errorf("CloudFormation accepted the DeletionPolicy of %s in %s, and did not store it",
			phrase.List(unstored), e.Stack.Name)
	}
	return nil
}

// checkNothingSurvives fails for what was to be deleted, and is now in no stack.
func (d *deployment) checkNothingSurvives() error {
	var survivors []string
	for _, left := range d.outcome.LeftBehind {
		if left.Why == whyUndeleted || left.Why == passes.WhyUnimportable {
			survivors = append(survivors, left.ID)
		}
	}
	if len(survivors) == 0 {
		return nil
	}
	return fmt.Errorf("the stacks are gone, but %s could not be deleted\n  Delete each yourself, by the physical id that is listed",
		phrase.List(survivors))
}
