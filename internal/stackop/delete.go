package stackop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"splitter/internal/phrase"
	"splitter/internal/stack"
)

// DeleteOptions say what Delete may do. With none set, it deletes only a stack that holds nothing.
type DeleteOptions struct {
	// MayHold picks the resources that may go with the stack.
	MayHold func(stack.Resource) bool
	// LiftProtection turns termination protection off. Without it, AWS refuses to delete a protected stack.
	LiftProtection bool
	OnEvent        func(stack.Event)
}

// NotEmptyError is a stack that was left as it is, because it holds more than was allowed.
type NotEmptyError struct {
	// Holds names the resources that were not allowed.
	Holds []string
}

func (e *NotEmptyError) Error() string {
	return "the stack was not deleted, because it still holds " + phrase.List(e.Holds)
}

// Delete deletes a stack, given by name or id, and waits for the end. One that is gone already is fine.
// There is no change set to gate, so the gate is the stack's list of resources, read at the last moment.
func Delete(ctx context.Context, cloud Cloud, name string, o DeleteOptions) error {
	d, err := cloud.AwaitStack(ctx, name, nil)
	if isGone(d, err) {
		return nil
	} else if err != nil {
		return err
	}
	if err := checkHoldings(ctx, cloud, d, o.MayHold); err != nil {
		return err
	}
	if !o.LiftProtection || !d.Settings.TerminationProtection {
		_, err := deleteAndWait(ctx, cloud, d.ID, o.OnEvent)
		return err
	}
	if err := cloud.SetTerminationProtection(ctx, d.ID, false); err != nil {
		return err
	}
	isIntact, failure := deleteAndWait(ctx, cloud, d.ID, o.OnEvent)
	if !isIntact {
		return failure
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	if err := cloud.SetTerminationProtection(ctx, d.ID, true); err != nil {
		return errors.Join(failure, fmt.Errorf("the termination protection of %s is still off: %w", d.Name, err))
	}
	return failure
}

// deleteAndWait reports the stack intact if AWS refuses the deletion, or cancels it for an export in use (F14).
func deleteAndWait(ctx context.Context, cloud Cloud, id string, onEvent func(stack.Event)) (isIntact bool, err error) {
	if err := cloud.DeleteStack(ctx, id); err != nil {
		return true, err
	}
	d, err := cloud.AwaitStack(ctx, id, onEvent)
	if isGone(d, err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return d.Status != stack.DeleteFailed, explainFailure(ctx, cloud, d)
}

func isGone(d *stack.Description, err error) bool {
	if err != nil {
		return errors.Is(err, stack.ErrNotFound)
	}
	return d.Status == stack.DeleteComplete
}

func checkHoldings(ctx context.Context, cloud Cloud, d *stack.Description, mayHold func(stack.Resource) bool) error {
	// Even a shell is listed, since its status may be a stale one of a stack that has been created (F94).
	resources, err := cloud.Resources(ctx, d.ID)
	if d.Status == stack.ReviewInProgress && errors.Is(err, stack.ErrRejected) {
		return nil
	} else if err != nil {
		return err
	}
	var unexpected []string
	for _, r := range resources {
		neverMade := r.Status == "CREATE_FAILED" && r.PhysicalID == ""
		allowed := mayHold != nil && mayHold(r)
		if r.IsHeld() && !neverMade && !allowed {
			unexpected = append(unexpected, r.LogicalID)
		}
	}
	if len(unexpected) > 0 {
		slices.Sort(unexpected)
		return &NotEmptyError{Holds: unexpected}
	}
	return nil
}
