package runbook

import (
	"context"
	"errors"
	"fmt"

	"splitter/internal/stack"
	"splitter/plan"
)

// configure changes only the settings that are not yet as the step wants them.
func (e *Executor) configure(ctx context.Context, step Step, s Sighting) error {
	if s.Description == nil {
		return nil
	}
	want, id := step.Settings, s.Description.ID
	if s.Description.Settings.TerminationProtection != want.TerminationProtection {
		if err := e.record(ctx, Intent, step, step.Purpose); err != nil {
			return err
		}
		if err := e.Cloud.SetTerminationProtection(ctx, id, want.TerminationProtection); err != nil {
			return err
		}
	}
	if want.Policy == "" {
		return nil
	}
	if policy, err := e.Cloud.StackPolicy(ctx, id); err != nil || samePolicy(policy, want.Policy) {
		return err
	}
	if err := e.record(ctx, Intent, step, step.Purpose); err != nil {
		return err
	}
	return e.Cloud.SetStackPolicy(ctx, id, want.Policy)
}

func (e *Executor) delete(ctx context.Context, step Step, s Sighting) error {
	if err := e.record(ctx, Intent, step, step.Purpose); err != nil {
		return err
	}
	return e.deleteStack(ctx, step, s)
}

// deleteStack has no change set to gate, so its gate is the stack's own list of resources.
func (e *Executor) deleteStack(ctx context.Context, step Step, s Sighting) error {
	if s.Description.Status != stack.ReviewInProgress {
		resources, err := e.Cloud.Resources(ctx, s.Description.ID)
		if err != nil {
			return err
		}
		for _, r := range resources {
			if !plan.IsLink(r.LogicalID) && r.LogicalID != placeholder {
				return fmt.Errorf("the stack was not deleted, because it still holds %s", r.LogicalID)
			}
		}
	}
	if err := e.Cloud.DeleteStack(ctx, s.Description.ID); err != nil {
		return err
	}
	description, err := e.Cloud.AwaitStack(ctx, s.Description.ID, e.follower(step))
	if errors.Is(err, stack.ErrNotFound) || err == nil && description.Status == stack.DeleteComplete {
		return nil
	} else if err != nil {
		return err
	}
	return OperationFailure(ctx, e.Cloud, description)
}
