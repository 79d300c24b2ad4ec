package migrate

import (
	"context"
	"errors"
	"fmt"

	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/runbook"
)

// MaxStandardParameters is Parameter Store's quota for one region (F55).
const MaxStandardParameters = 10_000

const quotaRemedy = "Ask for more in Service Quotas, or delete what is not used."

// CheckAccount refuses a plan that the account's quotas have no room for (F54, F55). It only reads.
func CheckAccount(ctx context.Context, s *session.Session, p *runbook.Plan) error {
	f := newCheckResults()
	if err := checkAccount(ctx, s, p, f); err != nil {
		return err
	}
	return f.problems.Err()
}

// checkAccount goes on if AWS will not say what the quotas are: the stacks and links that could pass
// one are made before anything is orphaned.
func checkAccount(ctx context.Context, s *session.Session, p *runbook.Plan, f *checkResults) error {
	err := errors.Join(checkStackRoom(ctx, s, p, f), checkLinkRoom(ctx, s, p, f))
	if stack.WillNotAnswer(err) {
		s.Note(runbook.Preflight, "The account's quotas were not checked: %v", err)
	} else if err != nil {
		return fmt.Errorf("check the account's quotas: %w", err)
	}
	return nil
}

func checkStackRoom(ctx context.Context, s *session.Session, p *runbook.Plan, f *checkResults) error {
	limits, err := s.Cloud.Limits(ctx)
	if err != nil {
		return err
	}
	if busiest := BusiestWave(p); limits.ConcurrentResources > 0 && busiest > limits.ConcurrentResources {
		f.add("Ask for more in Service Quotas.",
			"one wave of the run operates on %d resources at once; the quota is %d", busiest, limits.ConcurrentResources)
	}
	added := len(p.StackNames()) - len(p.From.Stacks)
	if limits.Stacks == 0 || added == 0 {
		return nil
	}
	stacks, err := s.Cloud.ListStacks(ctx)
	if err == nil && len(stacks)+added > limits.Stacks {
		f.add(quotaRemedy, "the region has %d stacks and the split adds %d; the quota is %d", len(stacks), added, limits.Stacks)
	}
	return err
}

// BusiestWave counts the resources in the stacks that one wave changes side by side, at the most.
func BusiestWave(p *runbook.Plan) int {
	type turn struct {
		wave  int
		stack string
	}
	largest, waves, busiest := map[turn]int{}, map[int]int{}, 0
	for _, step := range p.Steps {
		if t, err := p.Template(step.After.Template); err == nil && step.Advances() {
			at := turn{step.Wave, step.Stack}
			largest[at] = max(largest[at], len(t.Resources()))
		}
	}
	for at, resources := range largest {
		waves[at.wave] += resources
		busiest = max(busiest, waves[at.wave])
	}
	return busiest
}

func checkLinkRoom(ctx context.Context, s *session.Session, p *runbook.Plan, f *checkResults) error {
	added := len(p.To.Links) - len(p.From.Links)
	if added <= 0 {
		return nil
	}
	count, err := s.Cloud.ParameterCount(ctx)
	if err == nil && count+added > MaxStandardParameters {
		f.add(quotaRemedy, "Parameter Store has %d parameters and the split adds %d; the quota is %d", count, added, MaxStandardParameters)
	}
	return err
}
