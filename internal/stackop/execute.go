package stackop

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitter/internal/stack"
)

// Outcome is what an operation that succeeded has left.
type Outcome struct {
	Stack *stack.Description
	// Undeleted names the resources that the cleanup gave up on. They still exist, in no stack (F9).
	Undeleted []string
}

// NotStartedError means that AWS refused to execute a change set. The stack is as it was, and the
// change set is still the caller's to discard.
type NotStartedError struct{ Cause error }

func (e *NotStartedError) Error() string { return e.Cause.Error() }
func (e *NotStartedError) Unwrap() error { return e.Cause }

// FailedError is an operation that ran to its end and did not succeed.
type FailedError struct {
	// Stack is as the operation left it, usually rolled back.
	Stack *stack.Description
	// First is the event that began the failure, or nil if the events do not show one.
	First *stack.Event
}

func (e *FailedError) Error() string {
	ended := fmt.Sprintf("%s ended in %s.", e.Stack.Name, e.Stack.Status)
	if e.First == nil {
		return strings.TrimSpace(ended + " " + e.Stack.StatusReason)
	}
	return fmt.Sprintf("%s CloudFormation's first failure: %s %s: %s", ended, e.First.LogicalID, e.First.Status, e.First.Reason)
}

// Execute executes a change set and waits for the end. onEvent may be nil, which saves calls. After
// an error other than *NotStartedError or *FailedError, the operation may still be going on.
func Execute(ctx context.Context, cloud Cloud, cs *ChangeSet, onEvent func(stack.Event)) (*Outcome, error) {
	if err := cloud.ExecuteChangeSet(ctx, cs.ChangeSet); errors.Is(err, stack.ErrRejected) {
		return nil, &NotStartedError{err}
	} else if err != nil {
		return nil, err
	}
	description, err := cloud.AwaitStack(ctx, cs.StackID, onEvent)
	if err != nil {
		return nil, err
	}
	if !description.Status.Succeeded() {
		return nil, explainFailure(ctx, cloud, description)
	}
	outcome := &Outcome{Stack: description}
	if slices.ContainsFunc(cs.Changes, mayDelete) {
		// The operation has succeeded, whether or not its events can be read.
		events, _ := cloud.Events(ctx, cs.StackID)
		outcome.Undeleted = undeleted(events)
	}
	return outcome, nil
}

// undeleted names the resources that a cleanup gave up on. It tries three times, so only its last word on each counts.
func undeleted(events []stack.Event) []string {
	failed := map[string]bool{}
	for _, event := range events {
		switch event.Status {
		case "DELETE_FAILED":
			failed[event.LogicalID] = true
		case "DELETE_COMPLETE":
			delete(failed, event.LogicalID)
		}
	}
	return slices.Sorted(maps.Keys(failed))
}

// mayDelete reports whether a change can leave the cleanup a resource to delete.
func mayDelete(c stack.Change) bool {
	if c.Action == "Remove" {
		// A wait condition handle stands for nothing that could be left behind.
		return c.PolicyAction != "Retain" && c.Type != "AWS::CloudFormation::WaitConditionHandle"
	}
	return c.Replacement == "True" || c.Replacement == "Conditional"
}

func explainFailure(ctx context.Context, cloud Cloud, d *stack.Description) error {
	// The failure matters more than a failure to read its events.
	events, _ := cloud.Events(ctx, d.ID)
	beganRollback := func(e stack.Event) bool { return strings.Contains(e.Status, "ROLLBACK") && e.Reason != "" }
	for _, isCause := range []func(stack.Event) bool{stack.Event.Failed, beganRollback} {
		if i := slices.IndexFunc(events, isCause); i >= 0 {
			return &FailedError{Stack: d, First: &events[i]}
		}
	}
	return &FailedError{Stack: d}
}
