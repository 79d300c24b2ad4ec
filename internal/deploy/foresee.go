package deploy

import (
	"context"
	"errors"
	"maps"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/deploy/passes"
	"splitter/internal/impact"
	"splitter/internal/session"
	"splitter/plan"
)

// Forecast is what a version would take, for a tool that sends each stack its final template once
// and keeps the stack's previous parameter values, as the CDK CLI does.
type Forecast struct {
	// Steps has every stack of the version, each after those that it must follow.
	Steps []Step
	// Obstacle says why such a tool would lose data, or not do what one stack would. It is nil if it may go ahead.
	Obstacle error
}

// Step is one stack's final template, with what deploys have noted in the deployed one.
type Step struct {
	plan.Stack
	HasWork bool
	// After names the stacks that must have taken the version first.
	After []string
}

// Foresee works out a version as Run would, with no change set and no given value. It only reads.
// It fails only if AWS does, or if the version cannot be divided.
func Foresee(ctx context.Context, s *session.Session, system *session.System, t *cfn.Template, layout *plan.Layout) (*Forecast, error) {
	o := Options{Template: t, Layout: layout, Parameters: unknownValues(s.Source, system, t), Secrets: emptySecrets}
	d := newDeployment(s, o)
	err := d.readSystem(ctx, system)
	problems, isRefused := errors.AsType[plan.Problems](err)
	switch {
	case isRefused && d.world == nil:
		// The stacks disagree on a value. Any of theirs will do for showing the version.
		d.world = &passes.World{}
		if err := d.divide(system.Stacks()); err != nil {
			return nil, err
		}
		return &Forecast{Steps: d.steps(nil), Obstacle: problems}, nil
	case isRefused && len(d.world.Stacks) > 0:
		return &Forecast{Steps: d.steps(nil), Obstacle: problems}, nil
	case err != nil:
		return nil, err
	}
	if err := d.trustUnreadLinks(ctx); err != nil {
		return nil, err
	}
	p, err := d.replan(ctx)
	if err != nil {
		return nil, err
	}
	if problems, err = d.checkUngated(ctx, p); err != nil {
		return nil, err
	}
	waves, takesOneEach := d.wavesOfOneEach(p)
	if !takesOneEach && len(problems) == 0 {
		problems.Add("", "for it to go as it would in one stack, %s", whyMoreThanOne(p))
	}
	return &Forecast{Steps: d.steps(waves), Obstacle: problems.Err()}, nil
}

// unknownValues stand for those that only the other tool's command line can have.
func unknownValues(source string, system *session.System, t *cfn.Template) map[string]string {
	values := map[string]string{}
	for _, p := range t.Parameters() {
		isDeployed := slices.ContainsFunc(system.Stacks(), func(s session.Deployed) bool {
			return s.Template.Root.Get("Parameters", p.Name) != nil
		})
		switch {
		case isDeployed || p.HasDefault || p.NoEcho:
		case p.IsStored():
			values[p.Name] = plan.LinkRoot(source) + "unknown"
		default:
			values[p.Name] = cfn.Unknown(p.Name).Text
		}
	}
	return values
}

func emptySecrets(names []string) (map[string]string, error) {
	answers := map[string]string{}
	for _, name := range names {
		answers[name] = ""
	}
	return answers, nil
}

// trustUnreadLinks takes back the doubt about a link that no stack reads yet, unless it is surely wrong.
// The other tool leaves one whenever it has deployed a producer, and has yet to come to the reader.
func (d *deployment) trustUnreadLinks(ctx context.Context) error {
	var published, read []string
	for _, s := range d.deployedStacks() {
		read = slices.AppendSeq(read, maps.Values(s.Deployed.Described().Keys))
		for _, r := range s.Deployed.Template.Resources() {
			if _, isTrusted := d.world.Store[plan.LinkPath(r)]; plan.IsLink(r.ID) && !isTrusted {
				published = append(published, plan.LinkPath(r))
			}
		}
	}
	stored, err := d.Cloud.Parameters(ctx, slices.DeleteFunc(published, func(path string) bool { return slices.Contains(read, path) }))
	if err != nil || len(stored) == 0 {
		return err
	}
	for _, link := range impact.BrokenLinks(d.Caller, d.described(), stored) {
		if link.Wrong {
			delete(stored, link.Path)
		}
	}
	maps.Copy(d.world.Store, stored)
	return nil
}
