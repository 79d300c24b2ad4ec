package awsclient

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/stack"
)

const (
	// mostEvents is more than any one operation on 500 resources makes, its rollback included.
	mostEvents = 5000
	// eventInterval, counted in Options.Poll, keeps progress to a fraction of the calls that a wait costs.
	eventInterval    = 75
	eventReadTimeout = 20 * time.Second
)

// AwaitStack waits until no operation is running on the stack, and describes it.
// Unless onEvent is nil, it gets the events of an operation that takes a while, and all those of one that fails: each once, oldest first.
// Events are a courtesy: a failure to read them is not reported.
func (c *Client) AwaitStack(ctx context.Context, name string, onEvent func(stack.Event)) (*stack.Description, error) {
	var described *stack.Description
	var eventsRead time.Duration
	seen := map[string]bool{}
	err := c.poll(ctx, "wait for stack "+name, c.operationOn(name), func(waited time.Duration) (done bool, err error) {
		if described, err = c.describe(ctx, name, true); err != nil {
			return false, err
		}
		done = !described.Status.InFlight()
		failed := done && !described.Status.Succeeded() && described.Status != stack.DeleteComplete
		progressIsDue := !done && waited-eventsRead >= max(eventInterval*c.options.Poll, waited/10)
		if onEvent != nil && (failed || progressIsDue) {
			eventsRead = waited
			c.reportEvents(ctx, cmp.Or(described.ID, name), seen, onEvent)
		}
		return done, nil
	})
	if err != nil {
		return nil, err
	}
	return described, nil
}

// operationOn gives the job that this client has started on a stack. Of any other, it is not known how long it has run.
func (c *Client) operationOn(id string) job {
	switch known := c.history.of(id); {
	case known.started == nil || !known.started.accepted:
		return job{}
	case known.started.changeSet == nil:
		return job{kind: &c.options.Pace.deletions, size: known.size}
	default:
		return job{kind: &c.options.Pace.operations, size: known.size, isSlower: known.started.changeSet.Type == stack.Import}
	}
}

func (c *Client) reportEvents(ctx context.Context, name string, seen map[string]bool, onEvent func(stack.Event)) {
	ctx, cancel := context.WithTimeout(ctx, eventReadTimeout)
	defer cancel()
	events, err := c.eventsSince(ctx, request{action: "follow stack " + name, poll: true, once: true}, name, seen)
	if err != nil {
		return
	}
	for _, event := range events {
		if !seen[event.ID] {
			seen[event.ID] = true
			onEvent(event)
		}
	}
}

// Events gives the events of a stack's latest operation, oldest first.
func (c *Client) Events(ctx context.Context, name string) ([]stack.Event, error) {
	return c.eventsSince(ctx, request{action: "read the events of stack " + name}, name, nil)
}

// eventsSince reads backwards until it meets an event already seen or the start of the latest operation.
func (c *Client) eventsSince(ctx context.Context, r request, name string, seen map[string]bool) ([]stack.Event, error) {
	var events []stack.Event
	err := pages(r.action, func(token *string) (*string, error) {
		out, err := call(ctx, c, r, c.cfn.DescribeStackEvents,
			&cloudformation.DescribeStackEventsInput{StackName: &name, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, e := range out.StackEvents {
			if seen[aws.ToString(e.EventId)] {
				return nil, nil
			}
			events = append(events, stack.Event{
				ID:        aws.ToString(e.EventId),
				Time:      aws.ToTime(e.Timestamp),
				LogicalID: aws.ToString(e.LogicalResourceId),
				Type:      aws.ToString(e.ResourceType),
				Status:    string(e.ResourceStatus),
				Reason:    aws.ToString(e.ResourceStatusReason),
				Token:     aws.ToString(e.ClientRequestToken),
			})
			if startsOperation(e) || len(events) == mostEvents {
				return nil, nil
			}
		}
		return out.NextToken, nil
	})
	slices.Reverse(events)
	return events, err
}

func startsOperation(e types.StackEvent) bool {
	// A nested stack can have its parent's name as its logical id, but never its parent's id.
	own := aws.ToString(e.ResourceType) == "AWS::CloudFormation::Stack" &&
		aws.ToString(e.LogicalResourceId) == aws.ToString(e.StackName) &&
		(e.PhysicalResourceId == nil || *e.PhysicalResourceId == aws.ToString(e.StackId))
	// Detailed statuses and hooks repeat the stack's status in the middle of an operation.
	if !own || e.DetailedStatus != "" || e.HookType != nil {
		return false
	}
	switch e.ResourceStatus {
	case "CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "IMPORT_IN_PROGRESS", "DELETE_IN_PROGRESS", "REVIEW_IN_PROGRESS":
		return true
	default:
		return false
	}
}
