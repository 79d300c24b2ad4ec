package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"splitter/internal/catalog"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/stack"
	"splitter/plan"
)

// maxRepeats is how often one stack may be sent the very same request, before something else must be undoing it.
const maxRepeats = 3

// each works on every item side by side. One failure does not cut the others short.
func each[T any](items []T, work func(T) error) error {
	failures := make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { failures[i] = work(item) })
	}
	group.Wait()
	// A stack's preview and its first change set can find the same fault.
	return errors.Join(slices.CompactFunc(failures, func(a, b error) bool { return a != nil && b != nil && a.Error() == b.Error() })...)
}

// converge runs waves until every stack is as it is wanted. After each it plans again, since only
// then is it known which links have changed.
func (d *deployment) converge(ctx context.Context, p *passes.Plan) error {
	sent := map[string]int{}
	for {
		if err := d.protect(ctx); err != nil {
			return err
		}
		wave := p.Next()
		if len(wave) == 0 {
			return d.finish(ctx)
		}
		for _, pass := range wave {
			if sent[pass.Fingerprint()]++; sent[pass.Fingerprint()] > maxRepeats {
				return fmt.Errorf("%s does not settle; is something else changing it, or its links?", pass.Stack.Name)
			}
		}
		if err := d.CheckLock(ctx); err != nil {
			return stopError{err}
		}
		if err := d.runWave(ctx, p, wave); err != nil {
			return err
		}
		var err error
		if p, err = d.replan(ctx); err != nil {
			return err
		}
		if err := d.losses(p).Err(); err != nil {
			return err
		}
	}
}

// replan plans, and again whenever AWS could tell more about what the plan stands on.
func (d *deployment) replan(ctx context.Context) (*passes.Plan, error) {
	for {
		p, noOrder := passes.NewPlan(d.world)
		d.noteSecretIDs(p)
		knowsMore, err := d.findMovedReferences(ctx, p)
		if err != nil {
			return nil, err
		}
		if knowsMore = d.readLive(ctx, p) || knowsMore; d.world.Truths != nil && !knowsMore {
			if knowsMore, err = d.decideConditions(ctx, p.ConditionTrials(noOrder != nil)); err != nil {
				return nil, err
			}
		}
		if !knowsMore {
			return p, cmp.Or(noOrder, ctx.Err())
		}
	}
}

// readLive reads each original that the plan imports or passes over, and each resource whose live values would
// settle whether it changes. It reports whether that calls for another plan.
func (d *deployment) readLive(ctx context.Context, p *passes.Plan) bool {
	unread := p.Impact.Unread(nil)
	for _, resource := range unread {
		// One that cannot be read counts as changed.
		d.world.Live[resource.Place], _ = d.ReadLive(ctx, resource.Type, resource.Identifier)
	}
	knowsMore := len(unread) > 0
	originals := p.OriginalsToImport()
	for _, store := range p.PassedOver() {
		originals = append(originals, store.Original)
	}
	for _, original := range originals {
		if _, isRead := d.world.LiveOriginals[original.Key()]; !isRead && d.readOriginal(ctx, original) {
			knowsMore = true
		}
	}
	return knowsMore
}

// readOriginal reports whether it is gone. If it cannot be read for another reason, its import will tell.
func (d *deployment) readOriginal(ctx context.Context, original impact.Original) (isGone bool) {
	live, err := d.ReadLive(ctx, original.Type, original.Identifier)
	if d.world.LiveOriginals[original.Key()] = live; errors.Is(err, stack.ErrNotFound) {
		d.world.Unusable[original.Key()] = true
		return true
	}
	return false
}

func (d *deployment) noteSecretIDs(p *passes.Plan) {
	for _, place := range p.Impact.Before.Places() {
		id := d.world.Stack(place.Stack).Deployed.Resources[place.LogicalID].PhysicalID
		if p.Impact.IsSecret(place, "") && !slices.Contains(d.secretIDs, id) {
			d.secretIDs = append(d.secretIDs, id)
		}
	}
}

// runWave makes every change set of a wave, and executes them only if all pass and are agreed to.
// Before the first change, CloudFormation checks the stacks of the later waves too.
func (d *deployment) runWave(ctx context.Context, p *passes.Plan, wave []*passes.Pass) error {
	if err := checkRoom(wave); err != nil {
		return err
	}
	var operations []*operation
	for _, pass := range wave {
		if err := d.clearRemains(ctx, pass.Stack.Name, false); err != nil {
			return err
		}
		d.keepProtectionNote(pass)
		operations = append(operations, &operation{Pass: pass})
	}
	steps := []func() error{func() error { return each(operations, func(o *operation) error { return d.prepare(ctx, o) }) }}
	if !d.checked {
		checks := d.planPreflight(p, wave)
		steps, d.checked = append(steps, func() error { return d.runPreflight(ctx, checks) }), true
	}
	err := each(steps, func(step func() error) error { return step() })
	isOutdated := false
	if err == nil {
		isOutdated, err = d.learnFrom(operations)
	}
	if err == nil && !isOutdated {
		operations = slices.DeleteFunc(operations, d.takeIfEmpty)
		err = d.review(ctx, p, operations)
	}
	if err != nil || isOutdated {
		return errors.Join(err, each(operations, func(o *operation) error { return d.discard(ctx, o) }))
	}
	for _, o := range operations {
		o.noteNestedAsFound()
	}
	return d.executeAll(ctx, operations)
}

// learnFrom takes in what the change sets showed to be otherwise than planned for, and reports whether there was any.
func (d *deployment) learnFrom(operations []*operation) (isOutdated bool, err error) {
	var problems plan.Problems
	for _, o := range operations {
		for key, value := range o.moved {
			if d.world.Store[key], isOutdated = value, true; strings.HasPrefix(key, plan.LinkRoot(d.Source)) {
				delete(d.world.Store, key)
			}
		}
		if o.refused == "" {
			continue
		}
		isOutdated = true
		// CloudFormation names one of them at most (F17).
		refused := slices.DeleteFunc(slices.Clone(o.Originals), func(original impact.Original) bool {
			return !strings.Contains(o.refused, original.Identifier.String())
		})
		if d.world.Ending != nil && len(refused) > 0 && strings.Contains(o.refused, "already exists in stack") {
			for _, original := range refused {
				d.world.Ending.Disown(original)
				d.Note(Phase, "%s: the old %s belongs to another stack by now, and stays", o.Stack.Name, original.LogicalID)
			}
			continue
		}
		if len(refused) == 0 {
			refused = o.Originals
		}
		for _, original := range refused {
			d.world.Unusable[original.Key()] = true
			d.Note(Phase, "%s: %s cannot be imported", o.Stack.Name, original.LogicalID)
			if o.Template.Has(original.LogicalID) && !o.Held[original.LogicalID] &&
				catalog.HoldsData(original.Type) && !d.allows(original.LogicalID) {
				problems.Add("Mend the cause and deploy again. To start with an empty one instead, add: --allow-delete "+original.LogicalID,
					"%s cannot be taken back into %s: %s", original.PhysicalID, o.Stack.Name, o.refused)
			}
		}
	}
	return isOutdated, problems.Err()
}

// takeIfEmpty takes a request in which CloudFormation found nothing to change as deployed.
func (d *deployment) takeIfEmpty(o *operation) bool {
	if o.changeSet != nil || o.Operation == DeleteStack {
		return false
	}
	description := *o.Stack.Deployed.Description
	description.Parameters = map[string]stack.Parameter{}
	for _, parameter := range o.Template.Parameters() {
		has := stack.Parameter{Value: o.Arguments[parameter.Name].Text}
		if parameter.NoEcho {
			has.Value = stack.Masked
		} else if parameter.IsStored() {
			has.Resolved = o.Arguments[parameter.Name].Seen
		}
		description.Parameters[parameter.Name] = has
	}
	d.world.Apply(o.Pass, &description, o.Stack.Deployed.Resources)
	return true
}

func (d *deployment) review(ctx context.Context, p *passes.Plan, operations []*operation) error {
	if len(operations) == 0 {
		return nil
	}
	var review Review
	for _, o := range operations {
		review.Passes = append(review.Passes, d.shownPass(o))
	}
	if !d.reviewed && len(p.Waves()) > 1 {
		review.Whole = d.forecast(p)
	}
	return d.ask(ctx, review)
}

func (d *deployment) shownPass(o *operation) Pass {
	return Pass{
		Stack: o.Stack.Name, Operation: o.Operation, Purpose: o.Purpose, Changes: shownAll(o.Stack, o.changes),
		Partial: o.IsPartial(), GoingBack: d.world.Undone != nil,
	}
}
