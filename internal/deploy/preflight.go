package deploy

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"splitter/internal/catalog"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
)

// preflight is what CloudFormation is asked before the first change, about the stacks whose turn comes later.
type preflight struct {
	previews []*operation
	// named are new resources with names of their own, in stacks that can have no preview.
	named []stack.ResourceImport
}

// planPreflight leaves out the stacks whose final change sets are about to be made in any case.
func (d *deployment) planPreflight(p *passes.Plan, first []*passes.Pass) *preflight {
	checks := &preflight{}
	for _, s := range d.world.Stacks {
		isCovered := slices.ContainsFunc(first, func(pass *passes.Pass) bool { return pass.Stack == s && !pass.IsPartial() })
		if !p.HasWork(s.Name) || s.Wanted == nil || isCovered {
			continue
		}
		if preview, exact := p.Preview(s.Name); preview != nil {
			checks.previews = append(checks.previews, &operation{Pass: preview, isPreview: true, isExact: exact})
			continue
		}
		for _, c := range p.Impact.Changes {
			// In a new environment, a taken name fails the deploy with nothing at stake, unless data has it.
			matters := !d.outcome.NewEnvironment || catalog.HoldsData(c.Type)
			if c.Stack != s.Name || c.Action != impact.Create || c.TakesBack != nil || s.IsOwn(c.LogicalID) || !matters {
				continue
			}
			if identifier := p.Impact.Name(c.Place); identifier != nil {
				checks.named = append(checks.named, stack.ResourceImport{LogicalID: c.LogicalID, Type: c.Type, Identifier: identifier})
			}
		}
	}
	return checks
}

func (d *deployment) runPreflight(ctx context.Context, checks *preflight) error {
	return errors.Join(
		each(checks.previews, func(o *operation) error { return errors.Join(d.prepare(ctx, o), d.discard(ctx, o)) }),
		d.checkNames(ctx, checks.named))
}

// checkNames stands in for the check that a change set makes (F48). A name that cannot be looked up is left to that.
func (d *deployment) checkNames(ctx context.Context, named []stack.ResourceImport) error {
	taken := make([]bool, len(named))
	var group errgroup.Group
	group.SetLimit(session.ConcurrentReads)
	for i, r := range named {
		group.Go(func() error {
			_, err := d.Cloud.ReadResource(ctx, r.Type, r.Identifier)
			taken[i] = err == nil
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var problems plan.Problems
	for i, r := range named {
		if taken[i] {
			problems.Add("Give it another name, or delete or import the one that exists.",
				"%s cannot be created: the %s %s already exists", r.LogicalID, r.Type, r.Identifier)
		}
	}
	return problems.Err()
}

// dryRun makes the checks of a deploy, and gives each stack's whole change: from a change set where
// its links hold their final values already, and otherwise from the templates.
func (d *deployment) dryRun(ctx context.Context, p *passes.Plan) error {
	if err := d.publish(ctx, p); err != nil {
		return err
	}
	checks := d.planPreflight(p, nil)
	err := errors.Join(checkRoom(p.Next()), d.runPreflight(ctx, checks))
	d.outcome.Passes, d.outcome.Waves = append(d.outcome.Passes, d.forecast(p)...), p.Waves()
	for _, o := range checks.previews {
		pass := &d.outcome.Passes[slices.IndexFunc(d.outcome.Passes, func(pass Pass) bool { return pass.Stack == o.Stack.Name })]
		if o.isConfirmed {
			pass.Changes, pass.Forecast = shownAll(o.Stack, o.changes), !o.isExact
		}
	}
	return err
}
