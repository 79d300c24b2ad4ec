package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
	"splitter/runbook/route"
)

func newPlan(s *session.Session, source session.Deployed) *runbook.Plan {
	parameters := maps.Clone(source.Parameters)
	maps.DeleteFunc(parameters, func(name string, _ stack.Parameter) bool { return runbook.IsReserved(name) })
	for _, p := range source.Template.Parameters() {
		if p.NoEcho {
			parameters[p.Name] = stack.Parameter{Value: stack.Masked}
		}
	}
	return &runbook.Plan{
		Source: s.Source, SourceID: source.ID, Parameters: parameters,
		Account: s.Caller.Account, Region: s.Caller.Region, Partition: s.Caller.Partition,
	}
}

// Proposal is a layout applied to the surveyed stacks.
type Proposal struct {
	// Plan has no steps if nothing moves.
	Plan *runbook.Plan
	// Result holds the placement and the final templates.
	Result *plan.Result
	// Notes are about the live resources, and no part of the plan.
	Notes []string
}

// Propose works out every template and step that take the surveyed stacks to a layout, proves the
// result equal, checks it against a stack's quotas, and looks for settings that it would reset. It only reads.
func Propose(ctx context.Context, s *session.Session, survey *Survey, layout *plan.Layout) (Proposal, error) {
	placement, err := Place(ctx, s, survey, layout)
	if err != nil {
		return Proposal{}, err
	}
	result := plan.Split(placement)
	p, err := makePlan(s, survey, result)
	proposal := Proposal{Plan: p, Result: result}
	problems, refused := errors.AsType[plan.Problems](err)
	if failed := err != nil && !refused; failed || p == nil || len(p.Steps) == 0 {
		return proposal, err
	}
	proposal.Notes, err = findResets(ctx, s, p)
	resets, refused := errors.AsType[plan.Problems](err)
	if err != nil && !refused {
		return proposal, err
	}
	return proposal, append(problems, resets...).Err()
}

// SavePlan makes p the stack's plan, if the account has room for it. keepLayout, unless nil, is called
// just before: a plan must not be saved that the committed layout does not describe.
func SavePlan(ctx context.Context, s *session.Session, p *runbook.Plan, keepLayout func() error) error {
	if err := CheckAccount(ctx, s, p); err != nil {
		return err
	}
	if keepLayout != nil {
		if err := keepLayout(); err != nil {
			return err
		}
	}
	return s.Save(ctx, p)
}

func makePlan(s *session.Session, survey *Survey, result *plan.Result) (*runbook.Plan, error) {
	m, placement := survey.Monolith, result.Placement
	p := newPlan(s, survey.Stacks[0])
	p.Generated = m.Generated()
	p.Held, p.Acknowledge = slices.Sorted(maps.Keys(survey.Stale)), placement.Layout.Acknowledge
	var err error
	if p.Proof, err = plan.Prove(result); err != nil {
		return nil, err
	}
	if p.From, err = survey.worldBefore(p, placement.Layout); err != nil {
		return nil, err
	}
	survey.noteExpansion(p)
	p.To = survey.worldAfter(p, result)
	if p.Resources, err = survey.resources(placement); err != nil {
		return nil, err
	}
	recreated := map[string]string{}
	for _, r := range p.Resources {
		if from, _ := p.From.Stack(r.From); r.Recreate != "" {
			recreated[r.ID] = from.Layer
		}
	}
	if len(recreated) > 0 {
		if err := m.CheckPolicyMoves(slices.Collect(maps.Keys(recreated))).Err(); err != nil {
			return nil, err
		}
		between := plan.Split(placement.Keeping(recreated))
		if _, err := plan.Prove(between); err != nil {
			return nil, fmt.Errorf("what is to be recreated cannot stay where it is until the rest has moved; "+
				"move it in a run of its own: %w", err)
		}
		p.Between = new(survey.worldAfter(p, between))
	}
	changesForm := survey.expansion != nil && len(survey.Stacks) > 1
	if !changesForm && !slices.ContainsFunc(p.Resources, func(r runbook.Resource) bool { return r.From != r.To }) {
		return p, nil
	}
	if err := route.Steps(p); err != nil {
		return nil, err
	}
	p.Handlers = handlersOf(m, p)
	p.Risks = slices.Concat(result.Risks, survey.risks(p), survey.samRisks())
	problems := result.CheckQuotas()
	if len(problems) == 0 {
		problems = checkStepQuotas(m, p)
	}
	for _, deployed := range survey.Stacks {
		denied := route.Denied(p, deployed.Name, deployed.Settings.Policy, p.Steps)
		if len(denied) > 0 && !placement.Layout.LiftStackPolicy {
			problems.Add("Add \"lift-stack-policy: true\" to the layout. "+
				"The run then sets the policy aside, and puts it back on each stack at the end.",
				"the stack policy of %s would deny the run's updates to %s", deployed.Name, phrase.List(denied))
		}
	}
	return p, problems.Err()
}

// handlersOf keeps what AWS said of the permissions of each type that changes its stack, for a review that has no account.
func handlersOf(m *plan.Monolith, p *runbook.Plan) map[string]stack.HandlerActions {
	handlers := map[string]stack.HandlerActions{}
	for _, r := range p.Resources {
		actions := m.Types[r.Type].Actions
		if r.From == r.To || r.Absent || len(actions.Read) == 0 {
			continue
		}
		if r.Recreate == "" {
			actions.Create, actions.Delete = handlers[r.Type].Create, handlers[r.Type].Delete
		}
		handlers[r.Type] = actions
	}
	return handlers
}

// checkStepQuotas measures the templates on the way, which hold more parameters and outputs.
func checkStepQuotas(m *plan.Monolith, p *runbook.Plan) plan.Problems {
	for _, step := range p.Steps {
		if step.After.Template == "" {
			continue
		}
		t, _ := p.Template(step.After.Template)
		if problems := m.CheckQuotas(step.Stack, t); len(problems) > 0 {
			for i := range problems {
				problems[i].What = fmt.Sprintf("in the %s phase, %s", step.Phase, problems[i].What)
			}
			return problems
		}
	}
	return nil
}
