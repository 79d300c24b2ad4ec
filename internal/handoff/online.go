package handoff

import (
	"context"
	"fmt"

	"splitter/internal/cdk"
	"splitter/internal/cfn"
	"splitter/internal/deploy"
	"splitter/internal/session"
	"splitter/plan"
)

const otherwise = "To leave that stack alone, name the others with --stack. To go by the layout alone, add --offline"

// online asks AWS what form the stack has in its own environment, and gives it the same.
func (o Options) online(ctx context.Context, s cdk.Stack, t *cfn.Template, fit fit) outcome {
	opened, system, err := o.ask(ctx, s)
	if err != nil {
		return outcome{err: fmt.Errorf("cannot tell whether %s has been split: %w\n  %s", s.Name, err, otherwise)}
	}
	switch {
	case system.Shape == session.MidRun:
		return outcome{err: fmt.Errorf("a run is under way on %s, and a deploy now would wreck it\n"+
			"  Finish it with: %s\n  Or undo it with: %s",
			s.Name, opened.Command("resume"), opened.Command("rollback"))}
	case system.Shape == session.OneStack && len(t.Resources()) > plan.MaxResources:
		return outcome{err: fmt.Errorf("%s, and it is still one stack in %s\n  Split it first, with: %s --next %s\n"+
			"  To work on other environments meanwhile, name them with --stack",
			overLimit(s, t), placeOf(opened.Caller), opened.Command("plan"), s.WholeTemplatePath())}
	case system.Shape == session.OneStack:
		return outcome{}
	case len(system.Stacks()) == 0 && fit == doubtful:
		return doubt(s)
	}
	result, err := o.follow(ctx, opened, system, s, t)
	if err != nil {
		return outcome{err: fmt.Errorf("split %s: %w", s.Name, err)}
	}
	return result
}

func (o Options) ask(ctx context.Context, s cdk.Stack) (*session.Session, *session.System, error) {
	opened, err := o.Open(ctx, environmentOf(s))
	if err != nil {
		return nil, nil, err
	}
	system, err := opened.Discover(ctx, o.Layout)
	return opened, system, err
}

// follow splits the template by the owners that AWS reports.
func (o Options) follow(
	ctx context.Context, opened *session.Session, system *session.System, s cdk.Stack, t *cfn.Template,
) (outcome, error) {
	forecast, err := deploy.Foresee(ctx, opened, system, t, o.Layout)
	if err != nil {
		return outcome{}, err
	}
	found, hasNote := map[string]string{}, map[string]bool{}
	for _, d := range system.Stacks() {
		if hasNote[d.Name] = d.Template.Root.Get("Metadata", cfn.TextNote) != nil; wasCreated(d.Description) {
			found[d.Name] = fingerprint(d.Template)
		}
	}
	steps := forecast.Steps
	for i, step := range steps {
		needsSourceID := step.Template.Root.Get("Parameters", plan.SourceIDParameter) != nil
		if forecast.Obstacle == nil && system.Source == nil && needsSourceID {
			forecast.Obstacle = fmt.Errorf("%s needs the stack id of %s, which does not exist yet", step.Name, s.Name)
		}
		// A stack that stays as it is gets no note of its non-ASCII characters, so that cdk diff shows nothing.
		if steps[i].Template = withInherited(step.Stack, system); step.HasWork || hasNote[step.Name] {
			if steps[i].Template, err = cfn.Parse(steps[i].Template.PreservedText()); err != nil {
				return outcome{}, err
			}
		}
	}
	if forecast.Obstacle != nil {
		return o.held(s, steps, opened.Command("deploy"), forecast.Obstacle), nil
	}
	result := outcome{parts: o.checkedParts(s, steps, Check{AskedIn: placeOf(opened.Caller)}, found)}
	if len(found) == 0 {
		result.notes = append(result.notes, fmt.Sprintf("%s does not exist in %s, and would be created as %d stacks",
			s.Name, placeOf(opened.Caller), len(steps)))
	}
	if !s.CanBeChecked() {
		result.notes = append(result.notes,
			"the synthesizer of "+s.Name+" leaves no way to check it later. Deploy all of its stacks, and now")
	}
	return result, nil
}
