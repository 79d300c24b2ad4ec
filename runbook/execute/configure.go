package execute

import (
	"context"

	"splitter/internal/stackconfig"
	"splitter/runbook"
)

// configure changes only the settings that are not yet as the step wants them.
func (e *Executor) configure(ctx context.Context, step runbook.Step, s runbook.ObservedStack) error {
	if s.Description == nil {
		return nil
	}
	want, id := step.Settings, s.Description.ID
	protected := s.Description.Settings.TerminationProtection
	if protected == want.TerminationProtection {
		// Protection changes with no operation, so a remembered description is no reason to leave it alone.
		now, err := e.Cloud.Describe(ctx, id)
		if err != nil {
			return err
		}
		protected = now.Settings.TerminationProtection
	}
	if protected != want.TerminationProtection {
		if err := e.record(ctx, runbook.Intent, step, step.Purpose); err != nil {
			return err
		}
		if err := e.Cloud.SetTerminationProtection(ctx, id, want.TerminationProtection); err != nil {
			return err
		}
	}
	if want.Policy == "" {
		return nil
	}
	if policy, err := e.Cloud.StackPolicy(ctx, id); err != nil || stackconfig.SamePolicy(policy, want.Policy) {
		return err
	}
	if err := e.record(ctx, runbook.Intent, step, step.Purpose); err != nil {
		return err
	}
	return e.Cloud.SetStackPolicy(ctx, id, want.Policy)
}
